"""Escapes of the truth from valid tubes, on plants that move and that obey their declared bounds."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import FIRST_SEED
from benchmarks.flying import fly
from rl_control.experiment.scenario import load

_NOISY = {"estimator.state_noise": 0.01, "estimator.derivative_noise": 0.01}
_WORN = {"sim.fault.loss": 0.0, "sim.plant.effectiveness": [1.0, 0.6, 0.9, 1.0], "sim.plant.wind": [3.0, -2.0, 0.5]}
CASES: dict[str, tuple[str, int, dict[str, Any]]] = {
    "figure of eight, worn rotors, wind": ("quadrotor_damage", 20, _WORN | {"task.type": "figure_eight"}),
    "waypoints, odometry at 33 Hz": (
        "quadrotor_damage",
        20,
        _WORN | {"task.type": "waypoints", "sim.odometry_every": 6},
    ),
    "autopilot, heavy, wind": ("quadrotor_mavros", 30, {"sim.fault.time": 0.0}),
    "unicycle, noise, dither": ("unicycle", 20, _NOISY | {"task.duration": 60.0, "learner.dither": 0.2}),
    "aircraft": ("aircraft_damage", 15, {}),
    "aircraft, noise": ("aircraft_damage", 15, _NOISY),
}


def count(case: str, seed: int) -> tuple[int, int, int]:
    scenario, _, changes = CASES[case]
    flown = fly(load(scenario, changes | {"experiment.seed": seed}))
    return *flown.escapes(), len(flown.alarms)


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        for case, (_, runs, _) in CASES.items():
            seeds = range(FIRST_SEED, FIRST_SEED + runs)
            tubes, escapes, alarms = np.sum(list(pool.map(partial(count, case), seeds)), axis=0)
            print(f"{case}: {escapes} escapes in {tubes} steps with a valid tube; {alarms} alarms")


if __name__ == "__main__":
    main()
