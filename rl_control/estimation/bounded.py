"""Estimators that also say where the state must be, from sensors whose errors are bounded."""

import math
from collections import deque
from itertools import pairwise
from typing import Protocol

import numpy as np

from rl_control.core import rotations
from rl_control.core.arrays import Array, pack
from rl_control.core.clock import SECOND
from rl_control.core.episode import Reading
from rl_control.core.settings import Settings
from rl_control.plants.aerial import ATTITUDE, POSITION, RATES, VELOCITY, AerialNoise, AerialPlant
from rl_control.plants.affine import AffinePlant, StateNoise

_ROUNDING = 1e-9  # the least error of any reading
_BLENDING = 0.03  # s; the time constant with which odometry corrects what the IMU has integrated
_KEPT = 256  # samples of the IMU, by which late odometry is brought up to date
_ROOT3 = math.sqrt(3)  # from a bound on each axis to one on the length


def _box(centre: Array, error: Array | float) -> Array:
    return pack(centre - (error + _ROUNDING), centre + (error + _ROUNDING))


class BoundedEstimator(Protocol):
    def update(self, topic: str, stamp: int, values: Array) -> Reading | None:
        """Take in a sample, laid out as the simulator's. Returns a reading if the sample is one that sets the beat."""


class Direct:
    """For a sensor that reads every state. A sensed value that is NaN was not measured."""

    def __init__(self, plant: AffinePlant, noise: StateNoise) -> None:
        self._size, self._noise = len(plant.states), noise

    def update(self, topic: str, stamp: int, values: Array) -> Reading:
        state, sensed = values[: self._size], values[self._size :]
        bounds = np.where(np.isfinite(sensed), _box(sensed, self._noise.derivative_noise), pack(-np.inf, np.inf))
        return Reading(stamp, state, _box(state, self._noise.state_noise), bounds)


class Fusion:
    """A complementary filter of odometry and, if the plant has one, an IMU, which then sets the beat.

    The box is the last odometry, carried forward by the IMU and widened by its errors. That takes rates and
    accelerations to stay, between two samples, within as much again as they changed.
    """

    def __init__(self, plant: AerialPlant, noise: AerialNoise, patience: float, gap: float) -> None:
        """A sensor is lost after `patience` seconds of silence. After a `gap` in the IMU, odometry sets the beat."""
        self._plant, self._noise, self._patience, self._gap = plant, noise, patience * SECOND, gap * SECOND
        self._odometry: tuple[int, Array] | None = None
        self._imu: deque[tuple[int, Array]] = deque(maxlen=_KEPT)  # an unbroken run
        self._smooth, self._anchor, self._errors = np.zeros(13), np.zeros(13), np.zeros(4)
        self._fused: int | None = None  # the stamp of the odometry that was last taken in

    def update(self, topic: str, stamp: int, values: Array) -> Reading | None:
        if topic == "odom":
            self._odometry = stamp, values
            silence = stamp - self._imu[-1][0] if self._imu else 0
            if "imu" in self._plant.sensors and silence <= self._gap:
                return None
            self._take_odometry(stamp, values, 1.0)
            unsensed = np.full(3 * ("imu" in self._plant.sensors), complex(-np.inf, np.inf))
            return self._reading(stamp, unsensed, "imu" if silence > self._patience else "")
        if self._imu and not 0 < stamp - self._imu[-1][0] <= self._gap:
            self._imu.clear()
        before = self._imu[-1] if self._imu else None
        self._imu.append((stamp, values))
        if self._odometry is None:
            return None
        (taken, odometry), share = self._odometry, 1.0
        if before and self._fused is not None:
            self._smooth = self._carry(self._smooth, before[1], values, (stamp - before[0]) / SECOND)
            share = -math.expm1((self._fused - taken) / SECOND / _BLENDING) if taken > self._fused else 1.0
        if before and taken == self._fused:
            self._coast(before[1], values, (stamp - before[0]) / SECOND)
        else:
            self._take_odometry(taken, odometry, share, catch_up=True)
        self._smooth[RATES] = self._anchor[RATES] = values[:3]
        lost = "odom" if abs(stamp - taken) > self._patience else ""
        return self._reading(stamp, _box(values[3:], self._noise.accelerometer_noise), lost)

    def _take_odometry(self, stamp: int, values: Array, share: float, catch_up: bool = False) -> None:
        noise, anchor = self._noise, values.copy()
        anchor[VELOCITY] = rotations.to_world(values[ATTITUDE].tolist(), values[VELOCITY].tolist())
        if anchor[ATTITUDE] @ self._smooth[ATTITUDE] < 0:  # q and -q are one attitude, and the state must not jump
            anchor[ATTITUDE] *= -1
        angle, speed = _ROOT3 * noise.attitude_noise, _ROOT3 * noise.velocity_noise
        speed += angle * (math.hypot(*values[VELOCITY]) + speed)
        self._anchor, self._errors = anchor, np.array([noise.position_noise, angle / 2, speed, noise.gyro_noise])
        if catch_up and stamp != self._imu[-1][0]:
            self._catch_up(stamp)
        self._smooth, self._fused = self._smooth + share * (self._anchor - self._smooth), stamp

    def _catch_up(self, stamp: int) -> None:
        """Carry the anchor from `stamp` to the latest sample of the IMU, which can also be a little before it."""
        needed = max(2, 1 + sum(time > stamp for time, _ in self._imu))
        samples = list(self._imu)[-needed:]
        for (_, earlier), (time, later) in pairwise(samples * 2 if len(samples) == 1 else samples):
            self._coast(earlier, later, (time - stamp) / SECOND)
            stamp = time

    def _coast(self, earlier: Array, later: Array, span: float) -> None:
        noise, errors, (spin, jerk) = self._noise, self._errors, np.linalg.norm((later - earlier).reshape(2, 3), axis=1)
        force = max(math.hypot(*earlier[3:]), math.hypot(*later[3:]))
        errors[1] += abs(span) * (_ROOT3 * noise.gyro_noise + spin) / 2
        turn = 2 * errors[1] + abs(span) * math.hypot(*later[:3])
        errors[2] += abs(span) * (_ROOT3 * noise.accelerometer_noise + jerk + turn * force)
        errors[0] += abs(span) * errors[2]
        self._anchor = self._carry(self._anchor, earlier, later, span)

    def _carry(self, rigid: Array, earlier: Array, later: Array, span: float) -> Array:
        """Dead reckoning between two samples of the IMU."""
        mean, after = ((earlier + later) / 2).tolist(), rigid.copy()
        half = [span / 2 * rate for rate in mean[:3]]
        midway = rotations.turned(rigid[ATTITUDE].tolist(), half)
        x, y, z = rotations.to_world(midway, mean[3:])
        after[ATTITUDE] = rotations.turned(midway, half)
        after[VELOCITY] += span * x, span * y, span * (z - self._plant.gravity)
        after[POSITION] += span / 2 * (rigid[VELOCITY] + after[VELOCITY])
        return after

    def _reading(self, stamp: int, sensed: Array, lost: str) -> Reading:
        errors = self._errors.repeat((3, 4, 3, 3))
        smooth = self._smooth = np.clip(self._smooth, self._anchor - errors, self._anchor + errors)
        smooth[ATTITUDE] /= math.hypot(*smooth[ATTITUDE])
        return Reading(
            stamp, self._plant.part_of(smooth), self._plant.part_of(_box(self._anchor, errors)), sensed, lost
        )


def bounded_estimator(plant: AffinePlant, noise: Settings, patience: float, gap: float) -> BoundedEstimator:
    if isinstance(noise, StateNoise):
        return Direct(plant, noise)
    assert isinstance(plant, AerialPlant) and isinstance(noise, AerialNoise)
    return Fusion(plant, noise, patience, gap)
