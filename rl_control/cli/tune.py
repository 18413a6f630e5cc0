"""Search over a scenario's settings, and write the best as a scenario file."""

import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rl_control.cli.common import overrides, say
from rl_control.core.errors import InputError

if TYPE_CHECKING:
    from rl_control.experiment.run_folder import RunFolder


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenario",
        nargs="?",
        metavar="SCENARIO",
        help="a shipped name or a YAML file; its `tune` section is the search",
    )
    parser.add_argument("--resume", type=Path, metavar="DIR", help="carry on with a study that was stopped or killed")
    parser.epilog = (
        "example: rl-control tune cartpole --set tune.trials=20 "
        "--set 'tune.space.learner.learning_rate={low: 0.003, high: 0.3, log: true}'"
    )


def execute(options: Namespace) -> int:
    from rl_control.tuning.study import quoting_no_url, tune

    if options.resume and options.out and options.out.resolve() != options.resume.resolve():
        raise InputError("--resume writes to the folder that it is given: leave out --out")
    with quoting_no_url():
        changes = overrides(options)
    _on_signals(_stop)
    tune(options.scenario, changes, options.resume or options.out, resume=bool(options.resume), say=say, wrap_up=_tell)
    return 0


def _on_signals(handler: "signal._HANDLER") -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _stop(*_: object) -> None:
    _on_signals(signal.SIG_IGN)  # a second Ctrl-C must not cut the tidying short
    raise KeyboardInterrupt


def _tell(folder: "RunFolder") -> None:
    _on_signals(signal.SIG_IGN)
    from rl_control.report.study import write_study_report
    from rl_control.tuning.results import describe, winner_path

    write_study_report(folder, folder.report)
    if (summary := folder.summary())["status"] != "faulted":
        say(f"{summary['status']}: {summary['reason']}; {summary['cpu_s']:.1f} s of CPU time")
    if best := summary["best"]:
        say(f"best: trial {best['number']}, {describe(best)}\nscenario: {winner_path(folder)}")
    if summary["status"] == "stopped":
        say(f"to carry on: rl-control tune --resume {folder.path}")
    say(f"report: {folder.report}")
