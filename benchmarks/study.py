"""The published tuning study, by each search method, in two CPU-hours. A folder as the argument resumes from there."""

from pathlib import Path

from benchmarks.common import FIRST_SEED, read, scratch, trained

SECONDS = 2400  # of CPU for each method
METHODS = {"bayes": {}, "random": {}, "grid": {"tune.levels": 2}}
FRESH = range(FIRST_SEED + 1, FIRST_SEED + 6)


def score(winner: Path, seed: int) -> float:
    """0 for a run that diverged before any episode ended."""
    folder = scratch()
    subprocess_result = None
    return read(trained(str(winner), seed) / "summary.json")["best_mean_return"] or 0


def main() -> None:
    pass
