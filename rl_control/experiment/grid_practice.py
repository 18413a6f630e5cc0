"""Q-learning's episodes in GridWorld, with a record of them whose size grows only as their logarithm."""

import math

from rl_control.core.arrays import Array
from rl_control.core.seeds import stream
from rl_control.experiment.grid_episodes import empty_path, next_seed, practise
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.learners.tabular.planning import Solution
from rl_control.learners.tabular.q_learning import optimistic_table
from rl_control.sim.gridworld import DIRECTIONS

_GROWTH = 100  # a batch adds one episode for each this many that came before
_BATCH_MOVES = 10_000_000  # about the most in a batch, since Ctrl-C waits for its end


class Practice:
    """It ends when its budget of moves is spent. Of the rules, the learner is told only the gold's reward."""

    def __init__(self, scenario: GridScenario) -> None:
        self._rules, states = scenario.world.rules, scenario.world.cells.size
        self._table = optimistic_table(states, len(DIRECTIONS), scenario.grid.gold_reward, scenario.learner)
        self._rng, self._paths = stream(scenario.experiment.seed, "q_learning"), dict[int, Array]()
        self.budget, self.episodes = scenario.learner.budget(states), 0
        self.curve: list[dict[str, float]] = []

    @property
    def moves(self) -> int:
        """Read from the table, so that it is right even if Ctrl-C has lost a batch's totals."""
        return int(self._table.visits.sum())

    def run(self) -> None:
        moves = self.moves
        while moves < self.budget:
            batch = min(self.episodes // _GROWTH, _BATCH_MOVES * self.episodes // max(moves, 1))
            path, left, seed = empty_path(), self.budget - moves, next_seed(self._rng)
            done, made, change, greatest, earned = practise(self._rules, self._table, batch or 1, left, seed, path)
            self._paths[self.episodes + 1] = path
            self.episodes, moves = self.episodes + done, moves + made
            self.curve.append({"episode": self.episodes, "change": change, "greatest": greatest, "return": earned})

    def solution(self) -> Solution:
        return Solution(self._table.q.argmax(1), self._table.q.max(1), self.episodes)

    def shown(self) -> dict[int, Array]:
        """An early, a middle and a late episode. Learning is mostly over soon, so the middle is a geometric mean."""
        wanted = (1, math.sqrt(self.episodes), self.episodes) if self._paths else ()
        numbers = [min(self._paths, key=lambda number: abs(number - episode)) for episode in wanted]
        return {number: self._paths[number] for number in numbers}
