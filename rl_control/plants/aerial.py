"""What flying plants share. Frames follow REP-103: the world's z is up, and the body's x is forward and y left."""

import math
from functools import cache
from typing import Any, ClassVar

import numpy as np

from rl_control.core import rotations
from rl_control.core.arrays import Array
from rl_control.core.channels import Space
from rl_control.core.settings import Settings, setting
from rl_control.plants.affine import AffinePlant, FaultSettings

RIGID_BODY = "x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz", "wx", "wy", "wz"
POSITION, ATTITUDE, VELOCITY, RATES = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)
_UNITS = *["m"] * 3, *[""] * 4, *["m/s"] * 3, *["rad/s"] * 3
_CLEARANCE = 0.1  # m


@cache
def _places(states: tuple[str, ...]) -> Array:
    return np.array([RIGID_BODY.index(name) for name in states])


def rigid_body_rates(state: Any) -> list[Any]:
    """The derivatives of the position and the attitude."""
    return [*state[VELOCITY], *rotations.product(state[ATTITUDE], [*(rate / 2 for rate in state[RATES]), 0.0])]


class AerialNoise(Settings):
    """The largest errors of odometry and an IMU, along each axis, bias and vibration included."""

    position_noise: float = setting(0.005, "Largest error of the position", unit="m", ge=0, le=100)
    velocity_noise: float = setting(0.02, "Largest error of the velocity", unit="m/s", ge=0, le=100)
    attitude_noise: float = setting(0.01, "Largest error of the attitude", unit="rad", ge=0, le=0.5)
    gyro_noise: float = setting(0.02, "Largest error of the angular rates", unit="rad/s", ge=0, le=10)
    accelerometer_noise: float = setting(0.2, "Largest error of the accelerometer", unit="m/s^2", ge=0, le=100)


class AerialPlant(AffinePlant):
    """Its states are some of a rigid body's, position first. Velocity is in the world, and rates are in the body."""

    noise_type = AerialNoise
    input_unit: ClassVar[str] = "N"

    mass: float = setting(0.75, "Mass", unit="kg", ge=0.005, le=1000)
    gravity: float = setting(9.81, "Acceleration of gravity", unit="m/s^2", gt=0, le=100)
    drag: float = setting(0.3, "Deceleration per unit of airspeed", unit="1/s", ge=0, le=20)
    wind: tuple[float, float, float] = setting((0.0, 0.0, 0.0), "Steady wind; never told to the controller", unit="m/s")
    ground: float = setting(0.0, "The height z at which the vehicle stands on the ground", unit="m", ge=-1e4, le=1e4)

    @property
    def space(self) -> Space:
        units = tuple(_UNITS[index] for index in _places(self.states))
        return Space(self.states, units, self.inputs, (self.input_unit,) * len(self.inputs))

    def uncertain(self) -> dict[str, float]:
        return {"drag": 0.3}

    def grounded(self, state: Array) -> bool:
        return bool(abs(state[2] - self.ground) < _CLEARANCE)

    def after(self, fault: FaultSettings) -> "AerialPlant":
        return self.model_copy(update={"mass": self.mass * fault.mass, "wind": tuple(np.add(self.wind, fault.wind))})

    def part_of(self, rigid: Array) -> Array:
        """This plant's states among a rigid body's."""
        return rigid[..., _places(self.states)]

    def as_rigid(self, state: Array) -> Array:
        rigid = np.zeros(len(RIGID_BODY))
        rigid[ATTITUDE][3] = 1
        rigid[_places(self.states)] = state
        return rigid

    def level(self, positions: Array, velocities: Array, heading: float) -> Array:
        """States of level flight, one for each row."""
        rigid = np.zeros((*positions.shape[:-1], len(RIGID_BODY)))
        rigid[..., POSITION], rigid[..., VELOCITY] = positions, velocities
        rigid[..., ATTITUDE] = 0, 0, math.sin(heading / 2), math.cos(heading / 2)
        return self.part_of(rigid)
