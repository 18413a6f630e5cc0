"""What a policy earns in GridWorld: measured over episodes, and exactly, from the model."""

import math
from dataclasses import dataclass

import numpy as np

from rl_control.core.arrays import Array
from rl_control.experiment.grid_episodes import empty_path, follow, next_seed
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.learners.tabular.planning import Mdp, value_iteration
from rl_control.sim.grid_map import BOMB, GOLD

MARGIN = 0.02  # the share of a value by which a policy may fall short of it
_PRECISION = 1e-9  # of the optimum by which policies are judged, whatever learner.tolerance says
_STAGES = 100, 900, 9000  # episodes of a confirmation, which ends at the first stage that fails


class Rollouts:
    """Fresh episodes of one policy. `path` holds the states of one of them."""

    def __init__(self, scenario: GridScenario, actions: Array, rng: np.random.Generator) -> None:
        self._scenario, self._actions, self._rng = scenario, actions.ravel().astype(np.int64), rng
        self.returns, self._lasts, self.moves, self.path = np.empty(0), np.empty(0, np.int64), 0, empty_path()

    def run(self, episodes: int) -> None:
        returns, lasts, self.path = np.empty(episodes), np.empty(episodes, np.int64), empty_path()
        rules, discount = self._scenario.world.rules, self._scenario.learner.discount
        self.moves += follow(rules, self._actions, discount, next_seed(self._rng), self.path, returns, lasts)
        self.returns, self._lasts = np.append(self.returns, returns), np.append(self._lasts, lasts)

    def confirm(self, predicted: float) -> bool:
        """Whether the mean return comes within the margin, and three standard errors, of what was predicted."""
        for episodes in _STAGES:
            self.run(episodes)
            doubt = 3 * self.returns.std() / math.sqrt(len(self.returns))
            if not near_enough(self._scenario, self.returns.mean() + doubt, predicted):
                return False
        return True

    def endings(self) -> tuple[int, int]:
        """How many ended at gold, and how many at a bomb."""
        cells = self._scenario.world.cells.flat[self._lasts]
        return int((cells == GOLD).sum()), int((cells == BOMB).sum())


@dataclass(frozen=True)
class GridScore:
    starts: int
    gold: int
    bombs: int
    mean_return: float
    value: float  # exact, as is the optimum
    optimal_value: float
    near_optimal: bool

    @property
    def good(self) -> bool:
        return self.near_optimal

    def __str__(self) -> str:
        return (
            f"{self.gold} of {self.starts} episodes reached gold and {self.bombs} a bomb, with a mean return of "
            f"{self.mean_return:.4g}; the policy's exact value is {self.value:.4g}, "
            f"{'within' if self.good else 'short by over'} {MARGIN:.0%} of the optimum, {self.optimal_value:.4g}"
        )


def model_of(scenario: GridScenario) -> Mdp:
    return Mdp(*scenario.world.model(), scenario.learner.discount)


def optimal_values(mdp: Mdp) -> Array:
    return value_iteration(mdp, _PRECISION).values


def negligible(scenario: GridScenario) -> float:
    """Values that differ by less than this cannot be told apart."""
    return float(2 * _PRECISION * np.abs(scenario.world.rules.rewards).max())


def at_start(scenario: GridScenario, values: Array) -> float:
    return float(values[scenario.world.rules.starts].mean())


def near_enough(scenario: GridScenario, value: float, wanted: float) -> bool:
    return bool(value >= wanted - MARGIN * abs(wanted) - negligible(scenario))
