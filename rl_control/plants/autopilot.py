"""A multirotor whose own autopilot holds its attitude, driven by the acceleration asked of it."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.settings import setting
from rl_control.plants.aerial import AerialPlant
from rl_control.plants.affine import Term, Terms


class Autopilot(AerialPlant):
    """With a the commanded acceleration, in the world and without gravity,

    v' = thrust (a + gravity z) - gravity z - drag v + push

    The unknown terms are the share of the `thrust` asked for that results, and the `push` of wind.
    """

    states = "x", "y", "z", "vx", "vy", "vz"
    inputs = "ax", "ay", "az"
    input_unit = "m/s^2"
    sensors = ("odom",)
    faults = "mass", "wind"

    lag: float = setting(0.1, "Time constant of the autopilot's attitude loop", unit="s", ge=0, le=10)
    delay: float = setting(0.02, "Time from a measurement until its command starts to act", unit="s", ge=0, le=1)
    max_acceleration: float = setting(5.0, "Largest command along each axis", unit="m/s^2", gt=0, le=9)
    trim_mass: float = setting(0.75, "The mass that the autopilot assumes; for simulation", unit="kg", ge=0.005, le=1e3)

    @property
    def input_range(self) -> tuple[Sequence[float], Sequence[float]]:
        return (-self.max_acceleration,) * 3, (self.max_acceleration,) * 3

    def unknowns(self) -> dict[str, Term]:
        """The ripple is for the attitude loop, which is not quite a lag."""
        pushes = {
            f"push_{axis}": Term(range=(-most, most), lipschitz=0.3, depends_on=(f"v{axis}",), drift=0.5, ripple=1.2)
            for axis, most in zip("xyz", (4, 4, 2), strict=True)
        }
        return {"thrust": Term(range=(0.65, 1.5), nominal=1)} | pushes

    def true_terms(self, state: Any, xp: ModuleType) -> Terms:
        pushes = {f"push_{axis}": self.drag * speed for axis, speed in zip("xyz", self.wind, strict=True)}
        return {"thrust": self.trim_mass / self.mass} | pushes

    def derivative(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        return *state[3:], *(
            terms["thrust"] * (asked + weight) - weight - self.drag * speed + terms[f"push_{axis}"]
            for axis, asked, weight, speed in zip("xyz", inputs, (0, 0, self.gravity), state[3:], strict=True)
        )

    def sensed(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        return ()

    def tracked(self, state: Any, xp: ModuleType) -> dict[str, tuple[float, Sequence[Any]]]:
        return {"position": (10.0, state[:3]), "velocity": (2.0, state[3:])}

    def suited_settings(self) -> dict[str, Any]:
        return {"learner.effort": 0.3, "learner.smoothness": 1.0, "task.dt": 1 / 30, "task.horizon": 1.5}

    def safe_input(self) -> None:
        """Silence, so that the autopilot's failsafe takes over."""
