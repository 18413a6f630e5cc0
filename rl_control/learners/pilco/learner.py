"""PILCO as a `Learner`. Numba is imported only once there is work for it."""

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.control.exploration import explorer
from rl_control.control.policy import Policy
from rl_control.core.episode import Episode
from rl_control.learners.base import Learner, Proposal
from rl_control.learners.pilco.settings import PilcoSettings
from rl_control.models.base import Model
from rl_control.tasks.base import Task


class Pilco(Learner):
    settings_type = PilcoSettings

    def __init__(self) -> None:
        self._episodes: list[Episode] = []

    def prepare(self) -> None:
        from rl_control.learners.pilco import adjoint, search  # noqa: F401

    def observe(self, episode: Episode) -> None:
        self._episodes.append(episode)

    def explore(self, task: Task, settings: PilcoSettings, rng: np.random.Generator) -> Proposal:
        dt = task.settings.dt
        steps = int(np.clip(round(settings.exploration_time / dt), 2, task.settings.steps))
        return Proposal(explorer(task.channels, dt, steps, settings.exploration_strength, rng), steps)

    def update(
        self,
        model: Model,
        previous: Policy | None,
        task: Task,
        envelope: Envelope,
        settings: PilcoSettings,
        rng: np.random.Generator,
    ) -> Proposal:
        from rl_control.learners.pilco.search import search

        return search(model, previous, task, envelope, self._episodes, settings, rng)
