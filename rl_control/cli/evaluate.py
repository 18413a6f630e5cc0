"""Score a run's policy in simulation, on fresh starts."""

import json
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from rl_control.cli.common import output_path, overrides, say
from rl_control.core.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run folder, or one of many seeds")
    parser.add_argument("--starts", type=int, default=50, metavar="N", help="how many tests (default: %(default)s)")


def execute(options: Namespace) -> int:
    from rl_control.core.files import write_atomically
    from rl_control.experiment.run_folder import BATCH, RunFolder

    if not 1 <= options.starts <= 10_000:
        raise InputError(f"--starts must be from 1 to 10000, not {options.starts}")
    many = RunFolder(options.run).summary()["mode"] == BATCH
    result = _score_all(options) if many else _score(options.run, overrides(options), options.starts)
    verdict = result.pop("reason")
    result["overrides"] = list(options.set)
    write_atomically(output_path(options, "evaluation.json"), json.dumps(result, indent=2).encode() + b"\n")
    say(verdict)
    return int(not result["good"])


def _score(path: Path, changes: dict[str, Any], starts: int) -> dict[str, Any]:
    from rl_control.experiment.run_folder import RunFolder

    scenario = (folder := RunFolder(path)).scenario(changes)
    from rl_control.experiment.procedures import evaluate

    score = evaluate(folder, scenario, starts)
    return vars(score) | {"good": score.good, "seed": scenario.experiment.seed, "reason": str(score)}


def _score_all(options: Namespace) -> dict[str, Any]:
    from rl_control.core.pool import Pool
    from rl_control.experiment.batch import run_of, seeds_of
    from rl_control.experiment.run_folder import RunFolder

    folder, changes = RunFolder(options.run), overrides(options)
    folder.saved_scenario(changes)
    runs = {seed: run_of(folder, seed).path for seed in seeds_of(folder)}
    rows = {seed: {"folder": path.name, "good": False} for seed, path in runs.items()}
    with closing(Pool[int](0)) as pool:
        for seed, path in runs.items():
            pool.submit(seed, score_in_worker, str(path), changes, options.starts)
        while pool.load:
            for seed, answer in pool.collect():
                rows[seed] |= answer
                say(f"seed {seed}: {answer['reason']}")
    good = sum(bool(row["good"]) for row in rows.values())
    return {"good": good == len(rows), "runs": list(rows.values()), "reason": f"{good} of {len(rows)} seeds are good"}


def score_in_worker(path: str, changes: dict[str, Any], starts: int) -> dict[str, Any]:
    from rl_control.core.pool import reason_for

    try:
        return _score(Path(path), changes, starts)
    except Exception as error:  # one seed without a policy must not hide the others
        return {"reason": reason_for(error)}
