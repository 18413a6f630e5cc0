"""What the benchmarks share."""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rl_control.control.exploration import explorer
from rl_control.core.arrays import Array
from rl_control.core.episode import Episode
from rl_control.experiment.lockstep import World, run_trial
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import Trial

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


def median_time(work: Callable[[], Any], repeats: int, clock: Callable[[], float] = time.perf_counter) -> float:
    """After one call to warm up."""
    return float(np.median(timeit.repeat(work, timer=clock, repeat=repeats + 1, number=1)[1:]))


def explored(
    scenario: Scenario, count: int, steps: int, strength: float = 1.0, purpose: str = "trial"
) -> list[tuple[Episode, Array]]:
    """Episodes of random input, each with its true states. `purpose` names the random stream of starts and noise."""
    world, channels, dt, results = World(scenario), scenario.plant.channels, scenario.task.dt, []
    for index in range(count):
        policy = explorer(channels, dt, steps, strength, np.random.default_rng([scenario.experiment.seed, index]))
        first = world.begin(purpose, index)
        runner, log, truth = run_trial(scenario, world, first, Trial(index, "exploration", "", steps), policy)
        results.append((log.episode(first.stamp, runner.steps, dt, channels, scenario.estimator), truth))
    return results
