"""What the commands share. Imports are late throughout this package, so that `--help` answers at once."""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rl_control.core.errors import InputError, RunError, plain_interrupts

if TYPE_CHECKING:
    from rl_control.experiment.run_folder import RunFolder
    from rl_control.experiment.scenario import Fittable, Runnable

_DATABASE_URL = re.compile(rb"""postgres[\w+]*://\S*[^\s"',}]""")  # `tune.storage` may hold a password


def say(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not stop a run from ending properly
        print(text, flush=True)


def experiment_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", nargs="?", metavar="SCENARIO", help="a shipped name or a YAML file")
    parser.add_argument("--resume", type=Path, metavar="RUN", help="carry on with a run that was stopped or killed")
    parser.add_argument(
        "--data",
        nargs="+",
        action="extend",
        dest="recordings",
        metavar="DATA",
        help="bags or CSV files to learn from first",
    )


def overrides(options: Namespace) -> dict[str, Any]:
    from rl_control.experiment.parameter_file import assignment

    values = {key: value for text in options.set for key, value in assignment(text).items()}
    if getattr(options, "recordings", None):
        values["experiment.recordings"] = options.recordings
    return values if options.seed is None else values | {"experiment.seed": options.seed}


def chosen_scenario(options: Namespace, mode: str) -> "Runnable":
    """The validated scenario of a new run, or of the one to resume."""
    from rl_control.experiment import scenario
    from rl_control.experiment.catalogue import shipped
    from rl_control.experiment.checks import check_plant
    from rl_control.experiment.resuming import check_resumable
    from rl_control.experiment.run_folder import RunFolder

    if options.resume:
        if options.out and options.out.resolve() != options.resume.resolve():
            raise InputError("--resume writes to the folder that it is given: leave out --out")
        folder = RunFolder(options.resume)
        check_resumable(folder, resumed := folder.resumed_scenario(options.scenario, overrides(options), mode))
        return resumed
    if options.scenario is None:
        raise InputError(f"name a scenario: a YAML file, or one of {', '.join(shipped())}")
    chosen = scenario.load(options.scenario, overrides(options))
    check_plant(chosen, simulated=mode != "robot")
    return chosen


def conduct(options: Namespace, scenario: "Runnable | Fittable", mode: str, work: Callable[["RunFolder"], None]) -> int:
    """Do `work` in a run folder. However it ends, leave the folder whole, and return the exit status."""
    from rl_control.core.files import write_atomically
    from rl_control.experiment.run_folder import RunFolder
    from rl_control.experiment.scenario import Scenario, locate

    fresh = not (options.resume or mode == "fit" or getattr(options, "policy", None))
    seeds = []
    if fresh and isinstance(scenario, Scenario) and scenario.experiment.recordings:
        from rl_control.experiment import recorded

        seeds = recorded.seeds_of(scenario, mode == "robot", say)
    folder = RunFolder(options.resume) if options.resume else RunFolder.create(options.out, scenario, mode)
    with folder.lock():
        if seeds and isinstance(scenario, Scenario):
            recorded.seed(folder, scenario, seeds)
        if options.resume:
            folder.reopen(scenario)
        if options.scenario and (source := locate(options.scenario)).is_file():
            write_atomically(folder.source, _DATABASE_URL.sub(b"postgresql://...", source.read_bytes()))
        say(f"{'resuming' if options.resume else 'run folder:'} {folder.path}")
        ending = {"status": "stopped", "reason": "stopped by the user"}
        try:
            with plain_interrupts():
                work(folder)
        except KeyboardInterrupt:
            pass
        except (RunError, InputError) as error:
            ending = {"status": "faulted", "reason": str(error)}
        return _wrap_up(folder, ending)


def _wrap_up(folder: "RunFolder", ending: dict[str, str]) -> int:
    import signal

    from rl_control.recordings.bag_writer import seal
    from rl_control.report.page import write_report

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulted = ending["status"] == "faulted"
    try:
        if faulted or folder.summary()["status"] == "running":
            folder.update_summary(**ending)
        for repair in seal(folder.bag):
            say(repair)
        write_report(folder, folder.report)
    except RunError:
        if not faulted:  # otherwise it is the same full disk again, and the first message says more
            raise
    if faulted:
        print(f"rl-control: {ending['reason']}", file=sys.stderr)
        return 1
    summary = folder.summary()
    say(
        f"{summary['status']}: {summary['reason']}; {summary['experience_s']:.2f} s of experience, "
        f"{summary['compute_s']:.1f} s of computing\nreport: {folder.report}"
    )
    return int(summary["status"] == "unsolved")


def output_path(options: Namespace, name: str) -> Path:
    """Where `evaluate` and `report` write: in the run folder, unless --out names another."""
    folder: Path = options.out or options.run
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from None
    return folder / name
