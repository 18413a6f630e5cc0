"""Measuring models on simulated data over several seeds, which are the command's arguments if it has any."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.model_peers import sindy
from benchmarks.neural_ode import neural_ode
from rl_control.models.base import Model

SEEDS = 2000, 2001, 2002  # nothing was chosen on these
PEERS = {"neural ODE": neural_ode, "PySINDy": sindy}
FREE = ", unconstrained"

Case = tuple[str, int]
"""A model's name, and the number of trajectories that it learns from."""
Figures = dict[str, float]
Measure = Callable[[str, int, int], Figures]


def mean_violations(model: Model) -> Figures:
    return {name: violation["mean"] for name, violation in model.findings["violations"].items()}


def _on_one_core(measure: Measure, case: Case, seed: int) -> Figures:
    torch.set_num_threads(1)
    with threadpool_limits(1):
        started = time.process_time()
        return measure(*case, seed) | {"seconds": time.process_time() - started}


def _spread(values: Sequence[float]) -> str:
    return f"{np.median(values):.3g}" + f" ({min(values):.3g} to {max(values):.3g})" * (len(values) > 1)


def measured(
    measure: Measure, repeated: Sequence[Case], once: Sequence[Case], seeds: Sequence[int] = SEEDS
) -> dict[Case, list[Figures]]:
    """Each case's figures by seed; those in `once` get only the first. It prints their medians and ranges."""
    seeds, found = [int(seed) for seed in sys.argv[1:]] or seeds, {}
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        pending = {
            case: pool.map(partial(_on_one_core, measure, case), seeds if case in repeated else seeds[:1])
            for case in dict.fromkeys([*repeated, *once])
        }
        for (name, amount), results in pending.items():
            rows = found[name, amount] = list(results)
            shown = "; ".join(f"{key} {_spread([row[key] for row in rows])}" for key in rows[0])
            print(f"{name}, {amount} trajectories: {shown}")
    return found


def print_ratio(found: dict[Case, list[Figures]], figure: str, above: Case, below: Case) -> None:
    """Taken seed by seed."""
    ratios = [one[figure] / other[figure] for one, other in zip(found[above], found[below], strict=False)]
    print(f"{figure} of {above[0]} from {above[1]}, over that of {below[0]} from {below[1]}: {_spread(ratios)}")
