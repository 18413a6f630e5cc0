"""Deep Q-learning (Mnih et al., 2015), with double Q-learning (van Hasselt et al., 2016)."""

import numpy as np

from rl_control.control.actor import Head
from rl_control.core.arrays import Array
from rl_control.learners.model_free.agents import ReplayAgent
from rl_control.learners.model_free.experience import Problem
from rl_control.learners.model_free.mlp import Mlp
from rl_control.learners.model_free.replay import Batch
from rl_control.learners.model_free.settings import DqnSettings


class DqnAgent(ReplayAgent):
    """Minimises (Q(s, a) - r - gamma Q_target(s', a'))^2, where a' is the best action at s'.

    Huber's loss is not the default: it discounts the large errors of rare endings, and the values can then run away.
    """

    def __init__(self, problem: Problem, settings: DqnSettings, rng: np.random.Generator) -> None:
        super().__init__(problem, settings, rng)
        self._values = Mlp(
            [problem.observations, *settings.layers(problem.observations), problem.outputs], settings, rng
        )
        self.networks = {"values": self._values}

    def exploration(self, settings: DqnSettings) -> tuple[Head, Array]:
        progress = min(max((self.episodes - settings.random_episodes) / settings.exploration_episodes, 0), 1)
        return "values", np.array([1 + progress * (settings.final_exploration - 1)])

    def descend(self, batch: Batch, settings: DqnSettings) -> None:
        network, rows = self._values, np.arange(len(batch.returns))
        later = network(batch.following, lagging=True)
        best = (network(batch.following) if settings.double else later).argmax(axis=1)
        values, taken = network(batch.observations), (rows, batch.choices[:, 0].astype(np.intp))
        errors = values[taken] - batch.returns - batch.weights * later[rows, best]
        slopes = np.zeros(values.shape, np.float32)
        slopes[taken] = np.minimum(np.maximum(errors, -settings.huber), settings.huber) / len(rows)
        network.descend(slopes, settings)
        if self.updates % settings.target_every == 0:
            network.catch_up(1)
