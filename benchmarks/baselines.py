"""The controllers that interval MPC is compared with. They get the same estimates and the same healthy model."""

import math
from typing import NamedTuple

import numpy as np

from rl_control.control.cascade import Cascade
from rl_control.core.arrays import Array
from rl_control.core.episode import Reading
from rl_control.core.intervals import Interval
from rl_control.experiment.mission import Mission
from rl_control.plants.aerial import POSITION, RATES, VELOCITY


class Gains(NamedTuple):
    position: float  # 1/s^2
    velocity: float  # 1/s
    tilt: float  # 1/s^2
    rate: float  # 1/s
    yaw: float  # 1/s
    lead: float  # how much the commands overshoot, to hurry the lagging rotors
    cutoff: float  # rad/s, of INDI's filter


class Nominal:
    """A position and tilt cascade on the healthy model, whose allocation keeps the limits and gives up yaw first."""

    gains = Gains(222.55, 21.86, 1740.94, 114.52, 0.003, 4.2, 1185.93)

    def __init__(self, mission: Mission, gains: Gains | None = None) -> None:
        self.gains, self._plant, self._dt = gains or self.gains, mission.plant, mission.task.dt
        self._cascade = Cascade(mission.plant, self.gains.tilt, self.gains.rate, self.gains.yaw)
        self._terms = {name: term.nominal for name, term in mission.terms.items()}
        self._target = mission.make_task().start()[POSITION]
        self._thrusts = self._acting = self._sent = mission.plant.rest_input()
        self._reached = -math.expm1(-self._dt / mission.plant.lag)

    def disturbance(self, reading: Reading, expected: Array) -> Array:
        """What the specific force and the angular acceleration have been, beyond the `expected` ones."""
        return np.zeros(4)

    def answer(self, reading: Reading) -> Array:
        state, gains, before = reading.state, self.gains, self._thrusts
        self._thrusts = before + self._reached * (self._acting - before)
        idle, effects = self._cascade.response(state, self._terms)
        idle = idle + self.disturbance(reading, idle + effects @ (before + self._thrusts) / 2)
        acceleration = gains.position * (self._target - state[POSITION]) - gains.velocity * state[VELOCITY]
        thrusts = self._cascade.allocate(idle, effects, self._cascade.wanted(state, acceleration))
        coming = self._thrusts + self._reached * (self._sent - self._thrusts)  # once the one step of delay has passed
        self._acting, self._sent = (
            self._sent,
            np.clip(coming + gains.lead * (thrusts - coming), *self._plant.input_range),
        )
        return self._sent


class Indi(Nominal):
    """Incremental nonlinear dynamic inversion: the same cascade, inverted around the measured accelerations.

    One second-order filter serves the measurements and the modelled thrusts, so that the two stay in step.
    """

    gains = Gains(30.38, 16.18, 1411.26, 87.76, 0.35, 7.68, 357.37)
    _rates: Array | None = None
    _once = _twice = np.zeros(4)

    def disturbance(self, reading: Reading, expected: Array) -> Array:
        before, self._rates = self._rates, reading.state[RATES]
        if before is not None:
            measured = np.append(Interval.unpack(reading.sensed).middle[2], (self._rates - before) / self._dt)
            share = -math.expm1(-self.gains.cutoff * self._dt)
            self._once = self._once + share * (measured - expected - self._once)
            self._twice = self._twice + share * (self._once - self._twice)
        return self._twice
