"""The published tuning study, by each search method, on equal shares of two CPU-hours.

Arguments: a folder, in which a study that is there carries on; and other CPU seconds for each method.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import FIRST_SEED, read, scratch, trained
from rl_control.report.study import write_study_report
from rl_control.tuning.study import tune

SECONDS = 2400
FRESH = range(FIRST_SEED + 1, FIRST_SEED + 6)


def score(winner: Path, seed: int) -> float:
    return read(trained(str(winner), seed) / "summary.json")["best_mean_return"]


def main() -> None:
    home, seconds = Path(sys.argv[1]) if sys.argv[1:] else scratch(), float(sys.argv[2]) if sys.argv[2:] else SECONDS
    for method in ("bayes", "random", "grid"):
        search = {"tune.method": method, "tune.levels": 2, "tune.cpu_budget": seconds, "experiment.seed": FIRST_SEED}
        study = tune("dqn_study", search, home / method, resume=(home / method).exists(), say=lambda _: None)
        write_study_report(study, study.report)
        summary = study.summary()
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            fresh = list(pool.map(partial(score, study.path / "best.yaml"), FRESH))
        scores = [trial["score"] or 0 for trial in summary["trials"]]
        print(
            f"{method}: {len(scores)} trials in {summary['cpu_s']:.0f} CPU s, of median score {np.median(scores):.0f}"
        )
        print(f"  best {max(scores):.0f}, with {summary['best']['settings']}")
        print(f"  on fresh seeds: median {np.median(fresh):.0f}, of {np.round(fresh).tolist()}", flush=True)


if __name__ == "__main__":
    main()
