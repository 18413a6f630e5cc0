"""PILCO's settings."""

from typing import Literal

from rl_control.core.errors import require_within
from rl_control.core.settings import Settings, setting
from rl_control.learners.pilco.moments.settings import MomentsSettings

MOST_HELD, MOST_WORK = 2_048_000, 10**10  # steps of a model: in one batch of rollouts, and in the descent of one update
_FORECAST = 256  # particles, in effect: half as many, over twice the horizon


class PilcoSettings(Settings):
    propagation: Literal["particles", "moments"] = setting(
        "particles", "particles; or moments, for the original algorithm's moment matching"
    )
    exploration_time: float = setting(2.0, "Length of the first, random trial", unit="s", gt=0, le=60)
    exploration_strength: float = setting(1.0, "Share of the input limits that it may use", gt=0, le=1)
    plans: int = setting(32, "Trajectories optimised as starting policies in each update", ge=1, le=256, live=True)
    iterations: int = setting(200, "Gradient steps in each update, over all candidates", ge=0, le=100_000, live=True)
    particles: int = setting(32, "Functions drawn from the model for each gradient", ge=2, le=1024, live=True)
    learning_rate: float = setting(0.03, "Adam's first step size", gt=0, le=1, live=True)
    adjoint_clip: float = setting(
        20.0, "Longest adjoint of a particle; .inf for exact gradients", gt=0, allow_inf_nan=True, live=True
    )
    effort_weight: float = setting(0.05, "Cost of an input at its limit", ge=0, le=100, live=True)
    travel: float = setting(0.6, "Share of a joint's limited travel that plans may use", gt=0, le=1, live=True)
    threads: int = setting(1, "Candidates worked on at once; the result is the same", ge=1, le=64, live=True)
    moments: MomentsSettings = MomentsSettings()

    def check_work(self, steps: int) -> None:
        """Refuse what would exhaust the memory or run for days, if the horizon takes a model so many `steps`."""
        what = "the model's steps in task.horizon"
        require_within(max(self.particles, _FORECAST) * steps, MOST_HELD, f"learner.particles (at least 256) x {what}")
        if self.propagation == "particles":
            require_within(
                self.iterations * self.particles * steps, MOST_WORK, f"learner.iterations x particles x {what}"
            )
