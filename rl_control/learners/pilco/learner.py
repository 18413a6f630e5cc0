"""PILCO as a `Learner`. Numba is imported only once there is work for it."""

from typing import Any

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.control.exploration import explorer
from rl_control.control.policy import Policy
from rl_control.core.episode import Episode
from rl_control.core.settings import Settings
from rl_control.learners.base import Learner, Proposal
from rl_control.learners.pilco.moments import requirements
from rl_control.learners.pilco.settings import PilcoSettings
from rl_control.models.base import Model
from rl_control.models.gp import GpSettings
from rl_control.models.pinn.settings import PinnSettings
from rl_control.tasks.base import Task


class Pilco(Learner):
    settings_type = PilcoSettings

    def __init__(self) -> None:
        self._episodes: list[Episode] = []

    @classmethod
    def model_defaults(cls, settings: PilcoSettings) -> dict[str, Any]:
        return requirements.MODEL_DEFAULTS if settings.propagation == "moments" else {}

    @classmethod
    def check(cls, settings: PilcoSettings, task: Task, model: Settings) -> None:
        physics = model.physics if isinstance(model, GpSettings) and model.mean == "physics" else model
        parts = physics.substeps(task.settings.dt) if isinstance(physics, PinnSettings) else 1
        settings.check_work(task.settings.steps * parts)
        if settings.propagation == "moments":
            requirements.check(task, model, settings.moments)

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
        from rl_control.learners.pilco import search
        from rl_control.learners.pilco.imagination import Imagination
        from rl_control.learners.pilco.objective import Objective

        world = Imagination(model, task, self._episodes)
        objective = Objective(task, envelope, world.scales, settings.effort_weight)
        if settings.propagation == "particles":
            return search.search(previous, objective, world, settings, rng)
        from rl_control.learners.pilco.moments.search import search as match_moments

        policy = match_moments(model, previous, task, envelope, world.start, world.scales, settings.moments, rng)
        # A Gaussian cannot tell how often a whole test succeeds, so the forecast still comes from particles.
        return search.forecast(policy, objective, world, rng)
