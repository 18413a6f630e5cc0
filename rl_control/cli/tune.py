"""Search over a scenario's settings, and write the best as a scenario file."""

import signal
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rl_control.cli.common import destination, on_signals, overrides, say, say_where, stop_once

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
    from rl_control.tuning.study import tune
    from rl_control.tuning.urls import quoting_no_url

    out = destination(options)
    with quoting_no_url():
        changes = overrides(options)
    on_signals(stop_once)
    tune(options.scenario, changes, out, resume=bool(options.resume), say=say, wrap_up=_tell)
    return 0


def _tell(folder: "RunFolder") -> None:
    on_signals(signal.SIG_IGN)
    from rl_control.report.page import write_report
    from rl_control.tuning.results import describe, winner_path

    write_report(folder, folder.report)
    if (summary := folder.summary())["status"] != "faulted":
        say(f"{summary['status']}: {summary['reason']}; {summary['cpu_s']:.1f} s of CPU time")
    if best := summary["best"]:
        say(f"best: trial {best['number']}, {describe(best)}\nscenario: {winner_path(folder)}")
    say_where(folder, "tune")
