from functools import partial
from itertools import product

import numpy as np
import pytest

from rl_control.learners.tabular.planning import Mdp, policy_iteration, value_iteration
from rl_control.learners.tabular.q_learning import choose, learn, optimistic_table
from rl_control.learners.tabular.settings import TabularSettings
from rl_control.sim.gridworld import GridWorld

PLANNERS = pytest.mark.parametrize("planner", [partial(value_iteration, tolerance=1e-9), policy_iteration])


def solved_densely(mdp, actions):
    rows = 4 * np.arange(len(actions)) + actions
    system = np.eye(len(rows)) - mdp.discount * mdp.transitions.toarray()[rows]
    return np.linalg.solve(system, mdp.rewards.ravel()[rows])


@PLANNERS
def test_planners_find_the_best_of_all_policies(planner):
    mdp = Mdp(*GridWorld(map=["S.B", "..G"], slip=0.3, move_reward=-0.02).grid.model(), 0.95)
    every = [solved_densely(mdp, [a, b, 0, c, d, 0]) for a, b, c, d in product(range(4), repeat=4)]
    solution = planner(mdp)
    assert solution.values == pytest.approx(np.max(every, axis=0), abs=1e-9)
    assert solved_densely(mdp, solution.actions) == pytest.approx(np.max(every, axis=0), abs=1e-12)


@PLANNERS
def test_with_no_slip_a_value_is_the_gold_discounted_by_the_distance(planner):
    mdp = Mdp(*GridWorld(map=["G" + "." * 11, *["." * 12] * 11], slip=0).grid.model(), 0.9)
    distances = np.indices((12, 12)).sum(0).ravel()
    assert planner(mdp).values[1:] == pytest.approx(0.9 ** (distances[1:] - 1), abs=1e-9)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6])
def test_value_iteration_keeps_to_its_tolerance(tolerance):
    mdp = Mdp(*GridWorld(slip=0.5).grid.model(), 0.999)
    exact = solved_densely(mdp, policy_iteration(mdp).actions)
    assert np.abs(value_iteration(mdp, tolerance).values - exact).max() <= tolerance


def test_q_learning_bootstraps_unless_the_episode_terminates():
    table = optimistic_table(2, 2, 4.0, TabularSettings(discount=0.5, rate_halving=1))
    table.q[1, 0] = 0
    assert learn(table, 0, 0, 1.0, 1, False) == 1
    assert learn(table, 0, 1, 1.0, 1, True) == 3
    assert table.q[0].tolist() == [3, 1]
    learn(table, 0, 1, 2.0, 1, True)
    assert table.q[0, 1] == 1.5


def test_exploration_is_even_over_the_actions():
    table = optimistic_table(1, 4, 0.0, TabularSettings(epsilon=0.4))
    table.q[0, 2] = 1
    assert np.bincount([choose(table, 0, (draw + 0.5) / 100) for draw in range(100)]).tolist() == [10, 10, 70, 10]
