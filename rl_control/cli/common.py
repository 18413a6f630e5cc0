"""What the commands share. Imports are late throughout this package, so that `--help` answers at once."""

import shlex
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rl_control.core.errors import InputError, RunError, plain_interrupts

if TYPE_CHECKING:
    from rl_control.experiment.run_folder import RunFolder
    from rl_control.experiment.scenario import Fittable, Runnable


def say(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not stop a run from ending properly
        print(text, flush=True)


def on_signals(handler: "signal._HANDLER") -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def stop_once(*_: object) -> None:
    """A handler, for a command with workers: a second Ctrl-C must not cut their tidying short."""
    on_signals(signal.SIG_IGN)
    raise KeyboardInterrupt


def say_where(folder: "RunFolder", command: str) -> None:
    """The last words of a command that has made many runs."""
    if folder.summary()["status"] == "stopped":
        say(f"to carry on: rl-control {command} --resume {shlex.quote(str(folder.path))}")
    say(f"report: {folder.report}")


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


def destination(options: Namespace) -> Path | None:
    if options.resume and options.out and options.out.resolve() != options.resume.resolve():
        raise InputError("--resume writes to the folder that it is given: leave out --out")
    return options.resume or options.out


def chosen_scenario(options: Namespace, mode: str) -> "Runnable":
    """The validated scenario of a new run, or of the one to resume."""
    from rl_control.experiment import scenario
    from rl_control.experiment.catalogue import shipped
    from rl_control.experiment.checks import check_plant
    from rl_control.experiment.run_folder import BATCH, RunFolder

    if (path := destination(options)) and options.resume:
        from rl_control.experiment.resuming import check_resumable

        resumed = RunFolder(path).resumed_scenario(options.scenario, overrides(options), mode)
        if mode != BATCH:  # where one damaged run must not hold up the others
            check_resumable(RunFolder(path), resumed)
        return resumed
    if options.scenario is None:
        raise InputError(f"name a scenario: a YAML file, or one of {', '.join(shipped())}")
    chosen = scenario.load(options.scenario, overrides(options))
    check_plant(chosen, simulated=mode != "robot")
    return chosen


@contextmanager
def opened(
    options: Namespace, scenario: "Runnable | Fittable", new: Callable[[], "RunFolder"]
) -> Iterator["RunFolder"]:
    """The folder to resume, or else a `new` one; locked, and with a copy of the scenario's file."""
    from rl_control.core.files import write_atomically
    from rl_control.experiment.run_folder import RunFolder
    from rl_control.experiment.scenario import locate
    from rl_control.tuning.urls import without_urls

    folder = RunFolder(options.resume) if options.resume else new()
    with folder.lock():
        if options.resume:
            folder.reopen(scenario)
        if options.scenario and (source := locate(options.scenario)).is_file():
            text = without_urls(source.read_bytes().decode(errors="surrogateescape"), "postgres")
            write_atomically(folder.source, text.encode(errors="surrogateescape"))
        say(f"{'resuming' if options.resume else 'run folder:'} {folder.path}")
        yield folder


def conduct(folder: "RunFolder", work: Callable[[], None]) -> int:
    """However `work` ends, leave its folder whole. Returns the exit status, or raises RunError after a fault."""
    ending = {"status": "stopped", "reason": "stopped by the user"}
    try:
        on_signals(signal.default_int_handler)
        with plain_interrupts():
            work()
    except KeyboardInterrupt:
        pass
    except (RunError, InputError) as error:
        ending = {"status": "faulted", "reason": str(error)}
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if ending["status"] == "faulted":
        with suppress(RunError):  # the same full disk again, of which the first message says more
            _wrap_up(folder, ending)
        raise RunError(ending["reason"])
    _wrap_up(folder, ending if folder.summary()["status"] == "running" else {})
    summary = folder.summary()
    say(
        f"{summary['status']}: {summary['reason']}; {summary['experience_s']:.2f} s of experience, "
        f"{summary['compute_s']:.1f} s of computing\nreport: {folder.report}"
    )
    return int(summary["status"] == "unsolved")


def _wrap_up(folder: "RunFolder", ending: dict[str, str]) -> None:
    from rl_control.report.page import write_report

    if ending:
        folder.update_summary(**ending)
    seal_bag(folder)
    write_report(folder, folder.report)


def seal_bag(folder: "RunFolder") -> None:
    from rl_control.recordings.bag_writer import seal

    for repair in seal(folder.bag):
        say(repair)


def output_path(options: Namespace, name: str) -> Path:
    """Where `evaluate` and `report` write: in the run folder, unless --out names another."""
    folder: Path = options.out or options.run
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from None
    return folder / name
