"""The search that gave the baselines their gains, on seeds that no benchmark uses. It is not part of `make bench`."""

import sys

import numpy as np
from scipy.optimize import minimize

from benchmarks import baselines
from benchmarks.flying import fly_baseline
from rl_control.experiment.scenario import load

LOSSES = 0.25, 0.45, 0.65, 0.8, 1.0
MISSIONS = [
    load("quadrotor_damage", {"experiment.seed": seed, "task.duration": 2.5}).changed(
        {"sim.fault.time": 0.3, "sim.fault.rotor": seed % 4, "sim.fault.loss": loss}
    )
    for seed, loss in enumerate(LOSSES)
]


def main(name: str) -> None:
    kind = getattr(baselines, name)

    def cost(logarithms: np.ndarray) -> float:
        """The logarithm of the peak error's geometric mean."""
        gains = baselines.Gains(*np.exp(logarithms))
        return float(np.mean([np.log(fly_baseline(one, kind(one, gains)).errors.max()) for one in MISSIONS]))

    start = np.log(kind.gains)
    simplex = np.vstack([start, start + 0.6 * np.eye(len(start))])
    best = minimize(cost, start, method="Nelder-Mead", options={"initial_simplex": simplex, "maxfev": 150})
    print(f"{name}: {np.exp(best.x).round(2).tolist()}, from {np.exp(cost(start)):.4f} m to {np.exp(best.fun):.4f} m")


if __name__ == "__main__":
    main(sys.argv[1])
