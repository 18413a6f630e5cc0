"""The published tuning study by each search method, with as many trials each as two CPU-hours allow in all.

Given a folder, it carries on with the studies that are there.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import FIRST_SEED, command, read, scratch, trained

METHODS, SECONDS = ("bayes", "random", "grid"), 7200
STAGE, MOST = 8, 128  # trials that are added at a time; and the hypercube's vertices
FRESH = range(FIRST_SEED + 1, FIRST_SEED + 6)


def extended(trials: int, folder: Path) -> dict[str, Any]:
    new = "dqn_study", "--out", folder, "--seed", FIRST_SEED, f"--set=tune={{method: {folder.name}, levels: 2}}"
    if not folder.exists() or len(read(folder / "summary.json")["trials"]) < trials:
        command("tune", *(("--resume", folder) if folder.exists() else new), f"--set=tune.trials={trials}")
    return read(folder / "summary.json")


def score(winner: Path, seed: int) -> float:
    return read(trained(str(winner), seed) / "summary.json")["best_mean_return"]


def main() -> None:
    home, spent, last, trials = Path(sys.argv[1]) if sys.argv[1:] else scratch(), 0.0, 0.0, 0
    while trials < MOST and spent + 2 * last <= SECONDS:  # one stage's worth is kept for the fresh seeds
        with ThreadPoolExecutor(len(METHODS)) as pool:
            studies = list(pool.map(partial(extended, trials := trials + STAGE), [home / name for name in METHODS]))
        total = sum(trial["cpu_s"] for study in studies for trial in study["trials"][:trials])
        spent, last = total, total - spent
        best = [round(max(trial["score"] or 0 for trial in study["trials"][:trials])) for study in studies]
        print(f"{trials} trials each, in {spent:.0f} CPU s: the best of {METHODS} score {best}", flush=True)
    for name, study in zip(METHODS, studies, strict=True):
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            fresh = list(pool.map(partial(score, home / name / "best.yaml"), FRESH))
        median = np.median([trial["score"] or 0 for trial in study["trials"]])
        print(
            f"{name}: {study['cpu_s']:.0f} CPU s; a median trial scores {median:.0f}; best {study['best']['settings']}"
        )
        print(f"  on fresh seeds: median {np.median(fresh):.0f}, of {np.round(fresh).tolist()}", flush=True)


if __name__ == "__main__":
    main()
