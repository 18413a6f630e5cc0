"""Score a run's policy in simulation, on fresh starts."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rl_control.cli.common import output_path, overrides, say
from rl_control.core.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument("--starts", type=int, default=50, metavar="N", help="how many tests (default: %(default)s)")


def execute(options: Namespace) -> int:
    from rl_control.core.files import write_atomically
    from rl_control.experiment.procedures import evaluate
    from rl_control.experiment.run_folder import RunFolder

    if not 1 <= options.starts <= 10_000:
        raise InputError(f"--starts must be from 1 to 10000, not {options.starts}")
    folder = RunFolder(options.run)
    scenario = folder.scenario(overrides(options))
    score = evaluate(folder, scenario, options.starts)
    result = vars(score) | {"good": score.good, "seed": scenario.experiment.seed, "overrides": list(options.set)}
    write_atomically(output_path(options, "evaluation.json"), json.dumps(result, indent=2).encode() + b"\n")
    say(str(score))
    return int(not score.good)
