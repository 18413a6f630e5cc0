"""Draw a run's report again."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from rl_control.cli.common import output_path, overrides, say, seal_bag
from rl_control.core.errors import InputError, blaming


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument("--gif", action="store_true", help="also write replay.gif, an animation of the trials")


def execute(options: Namespace) -> int:
    from rl_control.experiment.run_folder import RunFolder
    from rl_control.experiment.scenario import Scenario
    from rl_control.report.page import write_report

    folder, changes = RunFolder(options.run), overrides(options)
    animated = folder.scenario(changes) if options.gif else None
    if animated and not isinstance(animated, Scenario):
        raise InputError("--gif animates trials, and this run has none")
    if folder.summary()["status"] == "running":  # it was killed, unless it is still going and holds the lock
        with suppress(InputError), folder.lock():
            seal_bag(folder)
    # Of summary.json, which has no checksum, only the keys that every run has were checked.
    with blaming(f"cannot draw {options.run} (has summary.json been edited?)"):
        write_report(folder, path := output_path(options, "report.html"), changes)
    say(str(path))
    if isinstance(animated, Scenario):
        from rl_control.report.animation import write_gif

        write_gif(animated, folder.trials(), path := output_path(options, "replay.gif"))
        say(str(path))
    return 0
