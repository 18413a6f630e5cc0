"""The search that gave the baselines their gains, on seeds that no benchmark uses. It is not part of `make bench`."""

import sys

import numpy as np
from scipy.optimize import minimize

from benchmarks import baselines
from benchmarks.flying import fly_baseline
from rl_control.experiment.scenario import load

LOSSES = {"partial": (0.3, 0.55, 0.8), "total": (1.0, 1.0)}


def main(name: str, case: str) -> None:
    """`name` is a class of `baselines`, and `case` is partial or total."""
    kind, changes = getattr(baselines, name), {"task.duration": 6.0, "sim.fault.time": 1.0}
    missions = [
        load("quadrotor_damage", changes | {"experiment.seed": seed, "sim.fault.rotor": seed, "sim.fault.loss": loss})
        for seed, loss in enumerate(LOSSES[case])
    ]

    def cost(logarithms: np.ndarray) -> float:
        """The logarithm of the peak error's geometric mean."""
        gains = baselines.Gains(*np.exp(logarithms))
        return float(np.mean([np.log(fly_baseline(one, kind(one, gains)).errors.max()) for one in missions]))

    start = np.log([30.0, 10.0, 400.0, 35.0, 3.0, 2.0, 100.0])
    simplex = np.vstack([start, start + 0.6 * np.eye(len(start))])
    best = minimize(cost, start, method="Nelder-Mead", options={"initial_simplex": simplex, "maxfev": 150})
    print(f"{name}, {case}: {np.exp(best.x).round(3).tolist()}, {np.exp(best.fun):.4f} m")


if __name__ == "__main__":
    main(*sys.argv[1:])
