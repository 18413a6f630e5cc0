"""Settings of interval MPC. A scenario adds `weights` and `limits`, with keys from its plant."""

from typing import Literal

from pydantic import model_validator

from rl_control.core.settings import Settings, setting

Relaxation = Literal["blend", "optimistic", "pessimistic"]


class MpcSettings(Settings):
    relaxation: Relaxation = setting(
        "blend", "Which models to serve: blend for one, optimistic for the best, pessimistic for all", live=True
    )
    blend: float = setting(0.5, "The weight of the intervals' upper ends in that one model", ge=0, le=1, live=True)
    effort: float = setting(
        0.01, "Weight on the inputs' distance from rest, in half ranges", ge=1e-6, le=1e6, live=True
    )
    smoothness: float = setting(0.0, "Weight on the commands' distance from the inputs now", ge=0, le=1e6, live=True)
    dither: float = setting(0.0, "Random excitation, in half ranges", ge=0, le=0.2, live=True)
    nodes: int = setting(16, "Stretches into which the horizon is cut, each longer than the last", ge=2, le=200)
    iterations: int = setting(1, "Improvements of the plan at each step", ge=1, le=50)
    solver_iterations: int = setting(200, "Most iterations of the QP solver", ge=1, le=10_000)
    limit_margin: float = setting(
        0.1, "How far inside learner.limits the plan stays, in each state's unit", ge=0, le=1e6
    )
    samples: int = setting(0, "Steps of random commands at the start, to learn from", ge=0, le=1000)
    sample_lower: tuple[float, ...] = setting((), "Their least values; left out, a tenth of the way from rest")
    sample_upper: tuple[float, ...] = setting((), "Their greatest values; left out, a tenth of the way from rest")
    tube_steps: int = setting(10, "Steps that a published tube covers", ge=1, le=100)

    @model_validator(mode="after")
    def _samples_have_a_range(self) -> "MpcSettings":
        if self.samples and any(low > high for low, high in zip(self.sample_lower, self.sample_upper, strict=False)):
            raise ValueError("no entry of sample_lower may be above that of sample_upper")
        return self
