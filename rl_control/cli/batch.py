"""`train --seeds`: a lone run for each seed, in worker processes, and a table of them as they end."""

import re
import shutil
import signal
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from rl_control.cli.common import chosen_scenario, conduct, on_signals, opened, overrides, say, say_where, stop_once
from rl_control.core.errors import InputError, RunError
from rl_control.core.files import write_atomically
from rl_control.core.pool import Answer, Pool, reason_for
from rl_control.experiment import procedures
from rl_control.experiment.batch import ENDED, Batch, Row, run_of, seeds_of, shown
from rl_control.experiment.run_folder import BATCH, Resumable, RunFolder
from rl_control.experiment.scenario import Runnable
from rl_control.report.page import write_report

MOST_SEEDS = 1000
_PATIENCE = 30.0  # s that a stopped run may take to save itself and draw its report


def train(options: Namespace) -> int:
    if options.workers is not None and options.workers < 1:
        raise InputError(f"--workers must be at least 1, not {options.workers}")
    count = _count(options)
    scenario = chosen_scenario(options, BATCH)
    earlier = len(seeds_of(RunFolder(options.resume))) if options.resume else 0
    if count and count < earlier:
        raise InputError(f"{options.resume} has {earlier} seeds: --seeds can add to them, but drops none")
    seeds = [scenario.experiment.seed + index for index in range(count or earlier)]
    scenario.changed({"experiment.seed": seeds[-1]})  # which refuses a last seed that is too large

    def new() -> RunFolder:
        procedures.recordings(scenario, "train", say)  # bad ones are refused once, and not by every seed
        return RunFolder.create(options.out, scenario, BATCH, seeds=seeds, runs=[])

    with opened(options, scenario, new) as folder:
        folder.update_summary(seeds=seeds, runs=[])
        batch, pending = Batch(folder, scenario), set(seeds)
        with closing(Pool[int](options.workers or 0, _PATIENCE)) as pool, suppress(KeyboardInterrupt):
            on_signals(stop_once)
            for seed in _run_all(batch, pool):
                pending.remove(seed)
            on_signals(signal.SIG_IGN)
        for seed in pending:
            batch.read(seed)
        return _conclude(batch, stopped=bool(pending))


def _count(options: Namespace) -> int:
    """How many seeds --seeds asks for; 0 if it is left out. A range also sets --seed."""
    if options.seeds is None:
        return 0
    if not (found := re.fullmatch(r"(?:([0-9]{1,20})-)?([0-9]{1,20})", options.seeds.strip())):
        raise InputError(f"--seeds takes a count such as 10, or a range such as 100-109, not {options.seeds!r:.80}")
    count = int(found[2]) - (int(found[1]) - 1 if found[1] else 0)
    if not 1 <= count <= MOST_SEEDS:
        raise InputError(f"--seeds must give from 1 to {MOST_SEEDS} seeds, and {options.seeds} gives {max(count, 0)}")
    if found[1]:
        if overrides(options).get("experiment.seed", int(found[1])) != int(found[1]):
            raise InputError(f"--seeds {options.seeds} names its own first seed: leave out --seed")
        options.seed = int(found[1])
    return count


def _run_all(batch: Batch, pool: Pool[int]) -> Iterator[int]:
    """Yields each seed as its row is filled in."""
    say(f"{len(batch.rows)} seeds, up to {pool.size} at once")
    say(_line(batch, "seed", "status", batch.columns))
    for seed in batch.rows:
        pool.submit(seed, carry_out, str(batch.folder.path), seed)
    while pool.load:
        for seed, answer in pool.collect():
            row = batch.read(seed, answer.get("reason", ""))
            batch.folder.update_summary(**batch.table())
            reason = "" if row["status"] == "solved" else row["reason"]
            say(_line(batch, str(seed), row["status"], _figures(batch, row), reason))
            yield seed


def _conclude(batch: Batch, stopped: bool) -> int:
    folder, table, ending = batch.folder, batch.table(), batch.ending(stopped)
    folder.update_summary(**table, **ending)
    write_report(folder, folder.report)
    if batch.ended:
        say(_line(batch, "median", f"of {len(batch.ended)}", _figures(batch, table["medians"])))
    say(f"{ending['status']}: {ending['reason']}")
    say_where(folder, "train")
    if ending["status"] == "faulted":
        first = next(row for row in table["runs"] if row["status"] == "faulted")
        raise RunError(f"seed {first['seed']}: {first['reason']}")
    return int(ending["status"] == "unsolved")


def _figures(batch: Batch, row: Row) -> list[str]:
    return [shown(row[name]) for name in batch.columns]


def _line(batch: Batch, seed: str, status: str, cells: Iterable[str], reason: str = "") -> str:
    width = max(len("median"), len(str(max(batch.rows))))
    figures = "  ".join(cell.rjust(len(name)) for cell, name in zip(cells, batch.columns, strict=True))
    return f"{seed:>{width}}  {status:8}  {figures}  {reason}".rstrip()


def carry_out(path: str, seed: int) -> Answer:
    """In a worker: take one seed's run to its end, from wherever it stands."""
    from rl_control.experiment.resuming import check_resumable

    folder = RunFolder(Path(path))
    try:
        scenario, run = folder.saved_scenario({"experiment.seed": seed}), run_of(folder, seed)
        if run.exists():
            with run.lock(_PATIENCE):  # the worker of a command that was killed may still be saving it
                if _has_ended(run, scenario):
                    if not run.report.exists():
                        write_report(run, run.report)
                    return {}
                if isinstance(scenario, Resumable) and run.summary()["env_steps"]:
                    check_resumable(run, scenario)
                    run.reopen(scenario)
                    return _see_through(folder, run, scenario)
        shutil.rmtree(run.path, ignore_errors=True)  # it had not begun, or is of a kind that can only start again
        with procedures.begin(run.path, scenario, "train", say).lock():
            return _see_through(folder, run, scenario)
    except Exception as error:  # a user's class can fail in any way, and perhaps on this seed alone
        return {"reason": reason_for(error)}


def _has_ended(run: RunFolder, scenario: Runnable) -> bool:
    changed = isinstance(scenario, Resumable) and run.scenario().values() != scenario.values()
    return run.summary()["status"] in ENDED and not changed


def _see_through(folder: RunFolder, run: RunFolder, scenario: Runnable) -> Answer:
    if folder.source.exists():
        write_atomically(run.source, folder.source.read_bytes())
    conduct(run, lambda: procedures.train(run, scenario, say))
    return {}
