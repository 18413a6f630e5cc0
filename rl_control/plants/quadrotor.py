"""A rigid body with four rotors, driven by the thrusts that they would give if healthy."""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from rl_control.core import rotations
from rl_control.core.arrays import Array
from rl_control.core.settings import setting
from rl_control.plants.aerial import ATTITUDE, POSITION, RATES, RIGID_BODY, VELOCITY, AerialPlant, rigid_body_rates
from rl_control.plants.affine import FaultSettings, Term, Terms

Inertia = Annotated[float, Field(ge=1e-7, le=1000)]
Share = Annotated[float, Field(ge=0, le=2)]
Spin = Literal[1, -1]


class Quadrotor(AerialPlant):
    """With f the thrusts, R the attitude, w the rates, J the inertia and T the torques of unit thrusts,

    v' = R z (sum(rotor f) + lift sum(f)) / mass - gravity z - drag v + push
    w' = (T (rotor f) - w x J w - yaw drag) / J + twist

    The unknown terms are each `rotor`'s effectiveness, the extra `lift` of a changed mass, and the accelerations
    `push` and `twist` that wind and everything else add.
    """

    states = RIGID_BODY
    inputs = "thrust0", "thrust1", "thrust2", "thrust3"
    sensors = "odom", "imu"
    needed_on_hardware = "mass", "inertia", "arm", "max_thrust", "ground"
    faults = "rotor", "loss", "mass", "wind"

    lag: float = setting(0.033, "Time constant of a rotor's thrust", unit="s", ge=0, le=1)
    delay: float = setting(0.005, "Time from a measurement until its command starts to act", unit="s", ge=0, le=1)
    inertia: tuple[Inertia, Inertia, Inertia] = setting((2.5e-3, 2.1e-3, 4.3e-3), "About x, y and z", unit="kg m^2")
    arm: float = setting(0.125, "Distance from the centre to each rotor", unit="m", ge=0.005, le=10)
    rotor_angles: tuple[float, float, float, float] = setting(
        (45.0, -45.0, -135.0, 135.0), "Each rotor's bearing, from forward towards the left", unit="degrees"
    )
    rotor_spins: tuple[Spin, Spin, Spin, Spin] = setting(
        (1, -1, 1, -1), "1 for a rotor that turns clockwise, seen from above, and -1 otherwise"
    )
    max_thrust: float = setting(8.5, "Largest thrust of one rotor", unit="N", gt=0, le=1e5)
    yaw_torque: float = setting(0.022, "A rotor's yaw torque per unit of thrust", unit="m", gt=0, le=1)
    yaw_drag: float = setting(0.008, "Torque per unit of yaw rate", unit="N m s", ge=0, le=100)
    effectiveness: tuple[Share, Share, Share, Share] = setting(
        (1.0, 1.0, 1.0, 1.0), "The share of its thrust that each rotor gives; never told to the controller"
    )

    @property
    def input_range(self) -> tuple[Sequence[float], Sequence[float]]:
        return (0.0,) * 4, (self.max_thrust,) * 4

    def unknowns(self) -> dict[str, Term]:
        rotors = {f"rotor{index}": Term(range=(0, 1.05), nominal=1) for index in range(4)}
        pushes = {
            f"push_{axis}": Term(range=(-4, 4), lipschitz=0.1, depends_on=(f"v{axis}",), drift=0.5) for axis in "xyz"
        }
        twists = {f"twist_{axis}": Term(range=(-1, 1), drift=0.5) for axis in "xyz"}
        return rotors | {"lift": Term(range=(-0.4, 0.5))} | pushes | twists

    def uncertain(self) -> dict[str, float]:
        return super().uncertain() | {"inertia": 0.003, "yaw_torque": 0.02, "yaw_drag": self.inertia[2]}

    def true_terms(self, state: Any, xp: ModuleType) -> Terms:
        rotors = {f"rotor{index}": share for index, share in enumerate(self.effectiveness)}
        pushes = {f"push_{axis}": self.drag * speed for axis, speed in zip("xyz", self.wind, strict=True)}
        return rotors | pushes | dict.fromkeys(("lift", "twist_x", "twist_y", "twist_z"), 0.0)

    def _rotor_effects(self) -> list[list[float]]:
        """What one newton at each rotor adds to the upward acceleration, and to the three angular ones."""
        angles, (roll, pitch, yaw) = list(map(math.radians, self.rotor_angles)), self.inertia
        return [
            [1 / self.mass] * 4,
            [self.arm * math.sin(angle) / roll for angle in angles],
            [-self.arm * math.cos(angle) / pitch for angle in angles],
            [self.yaw_torque * spin / yaw for spin in self.rotor_spins],
        ]

    def _free_spin(self, rates: Any) -> list[Any]:
        """The angular acceleration with the rotors stopped."""
        (p, q, r), (roll, pitch, yaw) = rates, self.inertia
        damping = self.yaw_drag / yaw * r
        return [(pitch - yaw) / roll * q * r, (yaw - roll) / pitch * p * r, (roll - pitch) / yaw * p * q - damping]

    def _accelerations(self, state: Any, inputs: Any, terms: Terms) -> tuple[Any, list[Any], list[Any]]:
        """From the rotors along the body's z; from the air, in the world; and angular."""
        a, b, c, d = (terms[f"rotor{index}"] * inputs[index] for index in range(4))
        up, *turns = (row[0] * a + row[1] * b + row[2] * c + row[3] * d for row in self._rotor_effects())
        air = [terms[f"push_{axis}"] - self.drag * speed for axis, speed in zip("xyz", state[VELOCITY], strict=True)]
        free = self._free_spin(state[RATES])
        angular = [turns[index] + free[index] + terms[f"twist_{axis}"] for index, axis in enumerate("xyz")]
        return up + terms["lift"] * sum(inputs) / self.mass, air, angular

    def derivative(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        up, air, angular = self._accelerations(state, inputs, terms)
        x, y, z = (along * up + push for along, push in zip(rotations.axes(state[ATTITUDE])[2], air, strict=True))
        return *rigid_body_rates(state), x, y, z - self.gravity, *angular

    def sensed(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        """The accelerometer's reading."""
        up, air, _ = self._accelerations(state, inputs, terms)
        x, y, z = rotations.to_body(state[ATTITUDE], air)
        return x, y, z + up

    def constraints(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[tuple[float, Any, float]]:
        return [(1.0, sum(part**2 for part in state[ATTITUDE]), 1.0)]

    def tracked(self, state: Any, xp: ModuleType) -> dict[str, tuple[float, Sequence[Any]]]:
        """Yaw weighs least, so it is given up first."""
        forward, _, up = rotations.axes(state[ATTITUDE])
        return {
            "position": (1000.0, state[POSITION]),
            "velocity": (80.0, state[VELOCITY]),
            "tilt": (10.0, up),
            "heading": (0.1, forward[:2]),
            "tilt_rate": (0.05, state[RATES][:2]),
            "yaw_rate": (0.003, state[RATES][2:]),
        }

    def suited_settings(self) -> dict[str, Any]:
        """The thrusts' rate of change costs the same for any lag, and enough to bear 10 ms of undeclared delay."""
        return {"learner.effort": 0.05, "learner.smoothness": round(10 * (0.033 / max(self.lag, 0.005)) ** 2, 2)}

    def rest_input(self) -> Array:
        return np.full(4, min(self.mass * self.gravity / 4, self.max_thrust))

    def safe_input(self) -> Array:
        return np.zeros(4)

    def after(self, fault: FaultSettings) -> AerialPlant:
        shares = [share * (1 - fault.loss * (index == fault.rotor)) for index, share in enumerate(self.effectiveness)]
        return super().after(fault).model_copy(update={"effectiveness": tuple(shares)})

    def settled(self, state: Array) -> Array:
        state[ATTITUDE] /= math.hypot(*state[ATTITUDE])
        return state
