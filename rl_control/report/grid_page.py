"""What the report of a GridWorld run shows."""

from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.experiment.grid_episodes import SHOWN_MOVES
from rl_control.experiment.grid_record import MethodRecord
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.grid_scoring import at_start, model_of, negligible, optimal_values
from rl_control.experiment.run_folder import RunFolder
from rl_control.report import grid_plots
from rl_control.report.rendering import Contents
from rl_control.sim.grid_map import rows_of

_TITLES = {"value_iteration": "Value iteration", "policy_iteration": "Policy iteration", "q_learning": "Q-learning"}
_ITERATIONS = {"value_iteration": "sweeps", "policy_iteration": "solves", "q_learning": "episodes"}


def contents(folder: RunFolder, scenario: GridScenario) -> Contents:
    """The figures, and the table and replays. Each policy is judged here by the model, which no run's outcome is."""
    world, figures = scenario.world, folder.summary().get("methods", {})
    records = {method: MethodRecord.load(folder.path, method) for method in _TITLES if method in figures}
    if not records:
        return {}, {"methods": []}
    mdp, live = model_of(scenario), ~world.rules.ends
    best, tie = optimal_values(mdp), negligible(scenario)
    optimum, q = at_start(scenario, best), mdp.action_values(best)
    rows, panels = [], []
    for method, record in records.items():
        scenario.check_policy(record.actions)
        actions = record.actions.ravel()
        value = at_start(scenario, mdp.policy_values(actions))
        optimal = q[np.arange(len(q)), actions] >= q.max(1) - tie
        rows.append(
            figures[method]
            | {
                "title": _TITLES[method],
                "saved": method == scenario.learner.type,
                "unit": _ITERATIONS[method],
                "value": value,
                "shortfall": max(optimum - value, 0) / abs(optimum) if abs(optimum) > tie else None,
                "optimal_share": float(optimal[live].mean()),
            }
        )
        panels.append(grid_plots.Panel(_TITLES[method], actions, record.values, optimal))
    curve = folder.track("episodes").read(most=10**6)
    pictures = {
        "comparison": grid_plots.comparison(world, panels),
        "curve": grid_plots.convergence(curve, optimum) if curve else None,
    }
    clips = [
        _clip(method, number, records[method].paths[number])
        for method in reversed(records)
        for number in sorted(records[method].paths, key=lambda number: number or np.inf)
    ]
    replay = {"rows": rows_of(world.cells), "clips": clips, "colours": grid_plots.CELL_COLOURS}
    return pictures, {"methods": rows, "optimum": optimum, "arrows": grid_plots.has_arrows(world), "replay": replay}


def _clip(method: str, number: int, path: Array) -> dict[str, Any]:
    which, moves = f"episode {number:,}" if number else "final policy", len(path) - 1
    length = f"{'the first ' if moves == SHOWN_MOVES else ''}{moves} moves"
    return {"title": f"{_TITLES[method]}, {which}: {length}", "states": path.tolist()}
