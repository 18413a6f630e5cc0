"""GridWorld: the planners against a linear solve, Q-learning against them, and the planners' time on 300 x 300."""

import shutil
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import identity
from scipy.sparse.linalg import spsolve

from benchmarks.common import FIRST_SEED, scratch
from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.experiment import grid_loop
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.grid_scoring import model_of
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import values_of
from rl_control.learners.tabular.planning import Mdp, Solution, policy_iteration, value_iteration
from rl_control.sim.grid_map import rows_of

SEEDS = range(FIRST_SEED, FIRST_SEED + 10)


def gridworld(changes: dict[str, Any]) -> GridScenario:
    return GridScenario.build(*values_of("gridworld", changes))


def scattered(side: int, bombs: float) -> GridScenario:
    """15% walls, with the start and the gold in opposite corners: the first such map on which they are joined."""
    rng = np.random.default_rng(FIRST_SEED)
    while True:
        cells = rng.choice(list(".#B"), (side, side), p=[0.85 - bombs, 0.15, bombs])
        cells[0, 0], cells[-1, -1] = "S", "G"
        try:
            return gridworld({"grid.map": rows_of(cells)})
        except InputError:
            continue


def errors(mdp: Mdp, solution: Solution) -> tuple[float, float]:
    """How far the values are from a linear solve for the policy, and how much any action could gain on that."""
    rows = np.arange(len(mdp.rewards)) * mdp.rewards.shape[1] + solution.actions
    system = identity(len(rows)) - mdp.discount * mdp.transitions[rows]
    exact: Array = spsolve(system.tocsc(), mdp.rewards.ravel()[rows])
    return np.abs(solution.values - exact).max(), (mdp.action_values(exact).max(1) - exact).max()


def plan(name: str, scenario: GridScenario) -> None:
    mdp = model_of(scenario)
    planners: dict[str, Callable[[Mdp], Solution]] = {
        "value iteration": partial(value_iteration, tolerance=scenario.learner.tolerance),
        "policy iteration": policy_iteration,
    }
    for method, planner in planners.items():
        started = time.process_time()
        solution = planner(mdp)
        seconds, (error, gain) = time.process_time() - started, errors(mdp, solution)
        print(
            f"{name}, {method}: {solution.iterations} iterations in {seconds:.3f} s of CPU; "
            f"off a linear solve by {error:.1g}, on which no action gains over {gain:.1g}"
        )


def learn(name: str, scenario: GridScenario) -> None:
    shortfalls, misjudged, summaries = [], [], []
    for seed in SEEDS:
        seeded = scenario.changed({"experiment.seed": seed, "learner.compare": False})
        folder = RunFolder.create(scratch(), seeded, "train")
        grid_loop.train(folder, seeded, lambda _: None)
        score, summary = grid_loop.evaluate(folder, seeded, 100), folder.summary()
        shortfalls.append(1 - score.value / score.optimal_value)
        misjudged.append(abs(summary["methods"]["q_learning"]["predicted_value"] / score.optimal_value - 1))
        summaries.append(summary)
        shutil.rmtree(folder.path)
    steps, seconds = (np.median([summary[key] for summary in summaries]) for key in ("env_steps", "compute_s"))
    print(
        f"{name}, Q-learning: {sum(share <= 0.02 for share in shortfalls)} of {len(SEEDS)} policies within 2% of "
        f"{score.optimal_value:.4f}, the worst short by {max(shortfalls):.2%}; Q at the start off by at most "
        f"{max(misjudged):.2%}; {sum(summary['solved'] for summary in summaries)} solved; "
        f"median {steps:,.0f} moves in {seconds:.2f} s of CPU"
    )


def main() -> None:
    for name, scenario in (("gridworld", gridworld({})), ("25 x 25", scattered(25, 0.05))):
        plan(name, scenario)
        learn(name, scenario)
    large = scattered(300, 0.02)
    plan("300 x 300", large)
    plan("300 x 300 with no slip", large.changed({"grid.slip": 0}))


if __name__ == "__main__":
    main()
