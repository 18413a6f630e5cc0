"""The deep deterministic policy gradient (Lillicrap et al., 2016)."""

import numpy as np

from rl_control.control.actor import Head
from rl_control.core.arrays import Array
from rl_control.learners.model_free.agents import ReplayAgent
from rl_control.learners.model_free.experience import Problem
from rl_control.learners.model_free.mlp import Mlp
from rl_control.learners.model_free.replay import Batch
from rl_control.learners.model_free.settings import DdpgSettings

_AT_RANDOM = 5.0  # a factor on the noise before learning begins
_SATURATED = 2.0  # the actor pays the square of any output beyond this, where tanh would leave it no slope to return by


class DdpgAgent(ReplayAgent):
    """The critic minimises (Q(s, a) - r - gamma Q_target(s', mu_target(s')))^2, and the actor mu climbs Q(s, mu(s))."""

    def __init__(self, problem: Problem, settings: DdpgSettings, rng: np.random.Generator) -> None:
        super().__init__(problem, settings, rng)
        seen, hidden = problem.observations, settings.layers(problem.observations)
        self._actor = Mlp([seen, *hidden, problem.outputs], settings, rng, last=0.1)
        self._critic = Mlp([seen + problem.outputs, *hidden, 1], settings, rng)
        self.networks = {"actor": self._actor, "critic": self._critic}

    def exploration(self, settings: DdpgSettings) -> tuple[Head, Array]:
        factor = _AT_RANDOM if self.episodes < settings.random_episodes else 1
        return "squashed", np.array([factor * settings.exploration])

    def descend(self, batch: Batch, settings: DdpgSettings) -> None:
        actor, critic, count = self._actor, self._critic, len(batch.returns)
        later = critic(_beside(batch.following, np.tanh(actor(batch.following, lagging=True))), lagging=True)
        values = critic(_beside(batch.observations, np.minimum(np.maximum(batch.choices, -1), 1)))
        critic.descend((values - batch.returns[:, None] - batch.weights[:, None] * later) * (2 / count), settings)

        actions = np.tanh(outputs := actor(batch.observations))
        critic(_beside(batch.observations, actions))
        by_action = critic.by_input(np.full((count, 1), -1 / count, np.float32))[:, self.problem.observations :]
        excess = outputs - np.minimum(np.maximum(outputs, -_SATURATED), _SATURATED)
        actor.descend(by_action * (1 - actions * actions) + excess * (2 / count), settings)
        actor.catch_up(settings.target_rate)
        critic.catch_up(settings.target_rate)


def _beside(observations: Array, actions: Array) -> Array:
    return np.concatenate([observations, actions], axis=1)
