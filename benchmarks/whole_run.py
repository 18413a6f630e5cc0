"""`run` beside `train`: time, memory, and whether the trials are the same."""

import sys
import time
from contextlib import suppress

import psutil

from benchmarks.common import FIRST_SEED, scratch
from benchmarks.harness import Lab, Run


def watch(run: Run) -> tuple[float, float, float]:
    """Seconds in all, seconds until the first trial, and the peak of all processes' resident memory, in GB."""
    started, first, peak = time.monotonic(), 0.0, 0
    while run.process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(process.memory_info().rss for process in run.family()))
        first = first or (time.monotonic() - started) * ("trial 1 " in run.output)
        time.sleep(0.1)
    return time.monotonic() - started, first, peak / 1e9


def main() -> None:
    for seed in range(FIRST_SEED, FIRST_SEED + 3):
        with Lab(scratch()) as lab:
            folder = lab.scratch / "train"
            train = lab.start(
                [sys.executable, "-m", "rl_control", "train", "cartpole", f"--seed={seed}", "--out", folder]
            )
            alone, _, _ = watch(train)
            run = lab.run("cartpole", f"--seed={seed}")
            whole, start_up, memory = watch(run)
        files = [{path.name: path.read_bytes() for path in top.rglob("*.safetensors")} for top in (folder, run.folder)]
        print(
            f"seed {seed}: train {alone:.1f} s; run {whole:.1f} s ({whole / alone:.2f}x), of which start-up "
            f"{start_up:.1f} s and learning {run.summary['compute_s']:.1f} s; {memory:.2f} GB; "
            f"trials, model and policy identical: {files[0] == files[1]}"
        )


if __name__ == "__main__":
    main()
