"""What the benchmarks share."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

FIRST_SEED = 1000  # nothing was tuned on seeds from here up


def scratch() -> Path:
    Path("runs").mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="bench-", dir="runs")).resolve()


def command(*arguments: Any) -> None:
    result = subprocess.run([sys.executable, "-m", "rl_control", *map(str, arguments)], capture_output=True, text=True)
    if result.returncode > 1 or result.stderr:
        raise RuntimeError(result.stderr)


def trained(scenario: str, seed: int, *settings: str) -> Path:
    folder = scratch()
    command("train", scenario, "--seed", seed, "--out", folder, *(f"--set={text}" for text in settings))
    return folder


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def median_time(work: Callable[[], Any], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return float(np.median(times[1:]))
