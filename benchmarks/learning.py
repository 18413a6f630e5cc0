"""Experience until a good policy, over seeds; and what the horizon, the step and the cost width change.

Arguments choose among the cases, by name.
"""

import os
import resource
import sys
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np

import rl_control
from benchmarks import pushes
from benchmarks.common import FIRST_SEED, read, trained
from rl_control.experiment.evaluation import evaluate
from rl_control.experiment.run_folder import RunFolder


class Case(NamedTuple):
    """`drawn` names the true masses that each seed draws, with how many each holds. `by` is a time to count up to."""

    scenario: str
    seeds: int
    by: float
    drawn: tuple[tuple[str, int], ...] = ()
    settings: tuple[str, ...] = ()


SEED = 3 * FIRST_SEED
CART, POLE, LINKS = ("cart_mass", 1), ("pole_mass", 1), ("masses", 2)
ROUGH = "sim.plant.cart_dry_friction=0.5", "sim.sensor.delay=0.03"
NO_FRICTION = "model.constants=[cart_mass, pole_mass, cart_friction]"
CASES = {
    "cartpole": Case("cartpole", 20, 12),
    "cartpole_short": Case("cartpole_short", 20, 8.75),
    "pendubot": Case("pendubot", 5, 24),
    "double_cartpole": Case("double_cartpole", 5, 50),
    "cartpole_physics": Case("cartpole_physics", 20, 6, (CART, POLE)),
    "pendubot_physics": Case("pendubot_physics", 5, 9, (LINKS,)),
    "double_cartpole_physics": Case("double_cartpole_physics", 5, 15, (CART, LINKS)),
    "rough": Case("cartpole", 20, 12, (CART, POLE), ROUGH),
    "rough_physics": Case("cartpole_physics", 20, 12, (CART, POLE), (*ROUGH, NO_FRICTION)),
}
VARIANTS = (
    "task.horizon=3",
    "task.horizon=2",
    "task.horizon=5",
    "task.dt=0.1",
    "task.dt=0.025",
    "task.cost_width=0.1",
    "task.cost_width=1",
)


def attempt(case: Case, seed: int) -> dict[str, Any]:
    """In a process of its own, so that the peak memory of its children is this run's."""
    rng = np.random.default_rng(seed)
    masses = [
        f"sim.plant.{name}={rng.uniform(0.25, 1, count).round(3).squeeze().tolist()}" for name, count in case.drawn
    ]
    folder = RunFolder(trained(case.scenario, seed, *masses, *case.settings))
    scenario, policy = folder.scenario(), rl_control.load_policy(folder.policy)
    score = evaluate(scenario, policy)
    return read(folder.path / "summary.json") | {
        "folder": folder,
        "good": score.good,
        "successes": score.successes,
        "holds": pushes.holds(scenario, policy),
        "unfiltered": pushes.unfiltered(scenario, policy, 10),
        "megabytes": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024,
    }


def summarise(name: str, by: float, results: list[dict[str, Any]]) -> None:
    column = {key: np.array([row[key] for row in results]) for key in results[0] if np.isscalar(results[0][key])}
    experience = np.where(column["good"], column["experience_s"], np.inf)
    print(
        f"{name}: median {np.median(experience):g} s of {sorted(experience.tolist())}; "
        f"good {column['good'].sum()}, by {by:g} s {(experience <= by).sum()}, solved {column['solved'].sum()}, "
        f"hold {column['holds'].sum()}; fewest successes {column['successes'].min()} of 50; "
        f"unfiltered {column['unfiltered'].mean() / 10:.0%}; compute median {np.median(column['compute_s']):.1f} s, "
        f"most {column['compute_s'].max():.1f} s; at most {column['megabytes'].max():.0f} MB"
    )


def describe(variant: str, result: dict[str, Any]) -> None:
    folder = result["folder"]
    last, dt = folder.trials()[-1].episode, folder.scenario().task.dt
    upright = dt * np.flatnonzero(np.cos(last.states[:, 1]) > -0.985).max()
    print(
        f"{variant}: {result['successes']} of 50 from {result['experience_s']:g} s; its last test has "
        f"{last.steps} steps, is upright after {upright:.2f} s, and uses {np.square(last.inputs).sum() * dt:.0f} N^2 s"
    )


def attempts(cases: list[Case], seeds: list[int]) -> list[dict[str, Any]]:
    with get_context("fork").Pool(len(os.sched_getaffinity(0)), maxtasksperchild=1) as pool:
        return pool.starmap(attempt, zip(cases, seeds, strict=True), chunksize=1)


def main() -> None:
    for name in sys.argv[1:] or [*CASES, "variants"]:
        if name == "variants":
            cases = [Case("cartpole", 1, 0, settings=(variant,)) for variant in VARIANTS]
            for variant, result in zip(VARIANTS, attempts(cases, [SEED] * len(cases)), strict=True):
                describe(variant, result)
        else:
            case = CASES[name]
            summarise(name, case.by, attempts([case] * case.seeds, [*range(SEED, SEED + case.seeds)]))


if __name__ == "__main__":
    main()
