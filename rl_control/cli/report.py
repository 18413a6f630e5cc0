"""Draw a run's report again."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from rl_control.cli.common import output_path, overrides, say
from rl_control.core.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument("--gif", action="store_true", help="also write replay.gif, an animation of the trials")


def execute(options: Namespace) -> int:
    from rl_control.experiment.run_folder import RunFolder
    from rl_control.experiment.scenario import Scenario
    from rl_control.recordings.bag_writer import seal
    from rl_control.report.page import scenario_of, write_report

    folder = RunFolder(options.run)
    if folder.summary()["mode"] == "tune" and not options.gif:
        from rl_control.report.study import write_study_report

        write_study_report(folder, path := output_path(options, "report.html"))
        say(str(path))
        return 0
    scenario = scenario_of(folder, overrides(options))
    if options.gif and (not isinstance(scenario, Scenario) or folder.summary()["mode"] == "fit"):
        raise InputError("--gif animates trials, and this run has none")
    if folder.summary()["status"] == "running":  # it was killed, unless it is still going and holds the lock
        with suppress(InputError), folder.lock():
            for repair in seal(folder.bag):
                say(repair)
    write_report(folder, path := output_path(options, "report.html"), scenario)
    say(str(path))
    if options.gif and isinstance(scenario, Scenario):
        from rl_control.report.animation import write_gif

        write_gif(scenario, folder.trials(), path := output_path(options, "replay.gif"))
        say(str(path))
    return 0
