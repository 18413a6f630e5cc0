"""The `rl-control` command. Each module here has `arguments(parser)` and `execute(options)`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from rl_control.core.errors import InputError, RunError
from rl_control.core.garbage import collect_seldom
from rl_control.core.threads import ONE_THREAD

COMMANDS = "run", "train", "tune", "fit", "evaluate", "report", "list", "check"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "rl-control", description="A robot learns to control itself from seconds of experience."
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"rl_control.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.arguments(command)
        command.add_argument("--seed", type=int, metavar="N", help="the same as --set experiment.seed=N")
        command.add_argument("--out", type=Path, metavar="DIR", help="the folder to write to")
        command.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="override a setting with a YAML value"
        )
        command.set_defaults(execute=module.execute)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 when done or stopped by the user, 1 when unsolved or faulted, and 2 for bad input."""
    os.environ.update(ONE_THREAD)  # for torch and the nodes
    collect_seldom()
    try:
        options = parser().parse_args(argv)
        return int(options.execute(options))
    except (InputError, RunError) as error:
        print(f"rl-control: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 0
