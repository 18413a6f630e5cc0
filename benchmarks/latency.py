"""Sensor-to-command latency as the rig sees it: idle, while learning, at 200 Hz, and through a bare relay."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import FIRST_SEED, read, scratch, trained
from benchmarks.harness import Lab, Run, wait_for

SECONDS = 15


def answers(log: Path, start: float, end: float) -> np.ndarray:
    """The arrival time and latency of each command in a span."""
    return np.array([row for row in read(log) if row[1] and start <= row[0] <= end])


def describe(rows: np.ndarray, dt: float) -> str:
    latency, gaps = 1e3 * rows[:, 1], np.diff(rows[:, 0])
    return (
        f"{len(rows) / np.ptp(rows[:, 0]):.1f} Hz; latency median {np.median(latency):.2f} ms, "
        f"p99 {np.percentile(latency, 99):.2f} ms; longest gap {1e3 * gaps.max():.1f} ms; "
        f"periods missed {(gaps > 1.5 * dt).sum()} of {len(gaps)}"
    )


def measure(name: str, dt: float, start: Callable[[Lab], Run | None], rate: float = 500) -> float:
    with Lab(scratch()) as lab:
        rig = lab.rig(log=str(lab.scratch / "log.json"), track=1000, rate=rate)
        run = start(lab)
        time.sleep(3)
        began = time.monotonic()
        time.sleep(SECONDS)
        faults = run.summary["faults"] if run else []
        rig.stop()
    rows = answers(lab.scratch / "log.json", began, began + SECONDS)
    print(f"{name}: {describe(rows, dt)}; faults {len(faults)}")
    return float(np.median(rows[:, 1]))


def relay(lab: Lab) -> None:
    for hop in range(3):
        lab.start([sys.executable, Path(__file__).with_name("relay.py"), hop, 0.05])


def product(*arguments: object, until: str = "") -> Callable[[Lab], Run]:
    def start(lab: Lab) -> Run:
        run = lab.run("cartpole_rig", "--robot", *arguments)
        lab.arm()
        wait_for(lambda: until in run.output)
        return run

    return start


def main() -> None:
    policy = trained("cartpole_rig", FIRST_SEED) / "policy.safetensors"
    for _ in range(3):  # in turn, because wake-up times drift with the machine
        bare = measure("bare relay, 3 hops", 0.05, relay)
        ours = measure("deployed", 0.05, product("--policy", policy))
        print(f"  {ours / bare:.2f}x the relay's median")
    measure("deployed, 1 kHz sensor", 0.05, product("--policy", policy), rate=1000)
    measure("learner busy", 0.05, product("--set=learner.iterations=100000", until="trial 1 "))
    fast = "task.dt=0.005", "guard.timeout=10", "plant.track_length=.inf"  # braking would add commands to the count
    policy = trained("cartpole_rig", FIRST_SEED, *fast, "experiment.max_experience=2", "learner.iterations=0")
    arguments = "--policy", policy / "policy.safetensors", *(f"--set={text}" for text in fast)
    measure("deployed at 200 Hz, 1 kHz sensor", 0.005, product(*arguments), rate=1000)


if __name__ == "__main__":
    main()
