"""The guard of a plant with joints, whose safe action is to brake for the ends of their travel."""

import math

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.control.interlock import Interlock
from rl_control.core.arrays import Array
from rl_control.core.settings import Settings, setting
from rl_control.plants.base import Plant

_NOTICEABLE = 0.05  # of an input limit
_STILL_FOR = 1.0  # s; after this long at rest a disarmed guard stops braking, so that the rig can be moved by hand
WATCH_PERIOD = 0.01  # s; in real time the guard sees the state this often, if the sensor is that fast


class GuardSettings(Settings):
    timeout: float = setting(2.4, "Age at which state or commands are stale", unit="control periods", ge=1.5, le=1000)
    reaction_time: float = setting(
        0.05, "Twice the longest delay from a measurement to its command's effect", unit="s", ge=0.005, le=1
    )
    braking: float = setting(0.6, "Share of the input limit counted on for braking", gt=0, le=1)
    margin: float = setting(0.06, "Share of a joint's limited travel that is kept free", ge=0, lt=1)

    def envelope(self, plant: Plant, period: float) -> Envelope:
        """The envelope of a guard that sees a new state every `period` seconds."""
        return Envelope(plant, self.braking, self.reaction_time + period, self.margin)


class Guard(Interlock):
    def __init__(self, plant: Plant, envelope: Envelope, timeout: float) -> None:
        self._channels, self.envelope, limits = plant.channels, envelope, plant.channels.input_limits
        self._safe = self._command = plant.safe_input()
        super().__init__(self._channels.size, (-limits).tolist(), limits.tolist(), self._safe, timeout)
        self._impulse, self._command_time = np.zeros_like(self._safe), 0.0  # given since the last sound state
        self._blind_brake: tuple[Array, float] | None = None  # an input, and when it ends
        self._moving_time = -math.inf
        self.signs_proven = True
        """With a wrong sign, a brake would drive the plant into its limit. So until this is set, nothing brakes."""

    def arm(self, now: float) -> str:
        if not self.armed:
            self._request = self._safe
        return super().arm(now)

    def bring_to_rest(self, now: float) -> None:
        """Watch the ends of the track until the plant has stopped."""
        self._moving_time = now

    def observe(self, state: Array, now: float) -> None:
        super().observe(state, now)
        if self._unsound:
            return
        self._impulse, self._command_time, self._blind_brake = np.zeros_like(self._safe), now, None
        if not self.armed and self.coasting(now) and self._moving():
            self._moving_time = now

    def command(self, now: float, halting: bool = False) -> Array:
        """What to send now. While `halting`, a disarmed guard stops the plant where it is, not only at the ends."""
        self._impulse = self._impulse + (self._command - self._safe) * (now - self._command_time)
        self._command, self._command_time = self._choose(now, halting), now
        return self._command

    def _choose(self, now: float, halting: bool) -> Array:
        if (state := self._check_ages(now)) is None:
            if self._blind_brake is None and self._state is not None and self.coasting(now):
                effort, duration = self.envelope.blind_brake(self._state, self._impulse, self.state_age(now))
                self._blind_brake = effort, now + duration
            return self._blind_brake[0] if self._blind_brake and now < self._blind_brake[1] else self._safe
        if self.armed:
            confined = self.envelope.confine(self._request, state) if self.envelope.limited else self._request
            if self.signs_proven or (confined == self._request).all():
                return confined
            self.disarm(now, "a joint is too near its limit for the wiring check: centre it")
        if not self.coasting(now):
            return self._safe
        return self.envelope.halt(state) if halting else self.envelope.confine(self._safe, state, retreat=0.0)

    def coasting(self, now: float) -> bool:
        return self.envelope.limited and self.signs_proven and now - self._moving_time < _STILL_FOR

    def must_halt(self, now: float) -> bool:
        if self._fresh_state(now) is None:
            return self._blind_brake is not None and now < self._blind_brake[1]
        return self.coasting(now) and self._moving()

    def _moving(self) -> bool:
        """Whether it would take a noticeable input to stop the limited joints."""
        assert self._state is not None
        effort = self.envelope.halt(self._state) - self._safe
        return bool((np.abs(effort) > _NOTICEABLE * self._channels.input_limits).any())

    def _problem(self, state: Array) -> str:
        if problem := super()._problem(state):
            return problem
        for joint, position in zip(self._channels.joints, state.tolist(), strict=False):
            if abs(position) > joint.limit:
                return f"{joint.name} is at {position:.3f}, beyond its limit of {joint.limit:g}"
        return ""
