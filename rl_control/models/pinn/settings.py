"""Settings of a physics-informed model."""

from rl_control.core.errors import require_within
from rl_control.core.settings import Settings, setting
from rl_control.models.transition import periods

KNOWLEDGE = "physics", "mass_matrix", "kinematics", "nothing"
MOST_HELD = 2_500_000  # steps of the integrator, over all the windows


class PinnSettings(Settings):
    knowledge: str = setting("physics", f"What is known: {', '.join(KNOWLEDGE)}, or my_package.module:MyStructure")
    constants: tuple[str, ...] = setting((), "The plant's settings to identify; left out, its masses and friction")
    doubt: float = setting(2.0, "The factor by which the plant's value for each may well be off", gt=1, le=100)
    gain_doubt: float = setting(
        1.0, "The factor by which a joint's effort may well differ from its command; 1 for not at all", ge=1, le=100
    )
    residual: float = setting(
        0.03, "Expected size of what the physics misses, as a share of the accelerations; 0 for none", ge=0, le=1
    )
    width: int = setting(16, "Hidden units in a network", ge=0, le=256)
    constrained: bool = setting(True, "Impose the constraints. Their violations are reported either way")
    symmetric: bool = setting(False, "Add the constraint that a plant with joints is the same in a mirror")
    collocation: int = setting(500, "Unlabelled points on which the constraints are imposed", ge=10, le=20_000)
    horizon: float = setting(0.5, "Length of the predictions that are fitted", unit="s", gt=0, le=10, live=True)
    max_step: float = setting(0.025, "Longest step of the integrator", unit="s", ge=1e-4, le=1)
    max_delay: float = setting(
        0.1, "Longest delay to look for before a command's effect", unit="s", ge=0, le=1, live=True
    )
    velocity_lag: float = setting(
        0.0,
        "A guess at how much older measured velocities are than positions; 0 for not at all",
        unit="s",
        ge=0,
        le=0.1,
    )
    robust: bool = setting(True, "Discount stretches that are far worse predicted than the rest", live=True)
    windows: int = setting(
        600, "Most predictions that are fitted, spread evenly over the data", ge=10, le=20_000, live=True
    )
    rounds: int = setting(
        12, "Most rounds of training, each with freer networks than the last", ge=0, le=200, live=True
    )

    def substeps(self, dt: float) -> int:
        return periods(dt, self.max_step)

    def check_work(self, dt: float) -> None:
        """Refuse what would exhaust the memory."""
        steps = max(1, round(self.horizon / dt)) * self.substeps(dt)
        require_within(self.windows * steps, MOST_HELD, "model.windows x the integrator's steps in model.horizon")
