"""Learning from one ongoing trajectory, and starting again when the plant changes."""

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND
from rl_control.core.episode import Reading
from rl_control.models.inclusion.actuation import END, Actuation, Actuators
from rl_control.models.inclusion.model import Contradiction, Inclusion
from rl_control.models.inclusion.samples import Steps, describe_step
from rl_control.models.inclusion.settings import InclusionSettings

_MOST_MISSED = 4  # control periods; a longer gap between readings is not bridged
_PERSISTENT = 3  # the suspicion at which it is the bounds that are wrong, not the plant that changed
_QUIET = 10  # settling times without an alarm that take one from the suspicion
_SLACKS = 0.0, 0.0, 0.01, 0.03, 0.1, 0.3  # for each suspicion, the ripple added to each term, as a share of its size


class Tracker:
    """After each reading, `alarm` is the contradiction that it raised, and `complaint` is set if they persist.

    Each alarm raises the suspicion that the bounds are wrong, and with it the slack that they are given. Without that,
    wrong bounds would restart learning at every step, and the controller would steer by an estimate from one sample.
    """

    def __init__(self, model: Inclusion, actuators: Actuators, settings: InclusionSettings, dt: float) -> None:
        self.model, self._settings, self._dt = model, settings, dt
        self.actuation = Actuation(actuators, dt, settings.timing_error)
        (terms, n), span = model.bounds.cones.shape, settings.span
        self._steps = Steps(np.zeros((span, n), complex), np.zeros(span), np.zeros((span, n, terms + 1), complex))
        self._last: Reading | None = None
        self._epoch = self._taken = self._suspicion = 0
        self._declared, self._sizes = model.bounds, np.abs(model.bounds.nominal)
        self.learning = False
        self.alarm: Contradiction | None = None
        self.complaint = ""

    @property
    def trusted(self) -> bool:
        """Whether tubes are valid. Once the bounds are suspect, that takes a longer run of agreement."""
        return self.model.count >= self._settings.settling and not self.complaint

    def seconds(self, stamp: int) -> float:
        return (stamp - self._epoch) / SECOND

    def observe(self, reading: Reading, learn: bool) -> None:
        """`learn` is false while the equations may not hold, as on the ground."""
        model, last, self._last, self.alarm = self.model, self._last, reading, None
        if last is None or reading.stamp <= last.stamp:
            self._epoch, self.learning = reading.stamp, False
            return model.forget()
        drive, h = self.actuation.advance(last.stamp, reading.stamp), (reading.stamp - last.stamp) / SECOND
        joined, self.learning = self.learning and h < (_MOST_MISSED + 1.5) * self._dt, learn and self._settings.learn
        if not self.learning:
            return model.forget()
        self._taken = self._taken + 1 if joined else 0
        if joined:
            self._add_step(last, drive, h)
        steps = self._steps
        if self._taken < len(steps.times):
            steps = Steps._make(part[: self._taken] for part in steps)
        try:
            model.learn(reading.box, drive[END], reading.sensed, self.seconds(reading.stamp), steps)
        except Contradiction as contradiction:
            self.alarm, self._taken = contradiction, 0
            self._suspect(1)
            if self._suspicion >= _PERSISTENT and not self.complaint:
                self.complaint = f"{contradiction}, again and again: widen them under model.terms, or check the plant"
        if self._suspicion and model.count and not model.count % (_QUIET * self._settings.settling):
            self._suspect(-1)

    def _suspect(self, change: int) -> None:
        self._suspicion, declared = min(self._suspicion + change, len(_SLACKS) - 1), self._declared
        self._sizes = np.maximum(self._sizes, np.abs(self.model.fit[:, -1]))
        self.model.bounds = declared._replace(ripples=declared.ripples + _SLACKS[self._suspicion] * self._sizes)
        self.complaint = self.complaint if self._suspicion else ""

    def _add_step(self, start: Reading, drive: Array, h: float) -> None:
        model, steps, time = self.model, self._steps, self.seconds(start.stamp)
        slot = (self._taken - 1) % len(steps.times)
        steps.states[slot], steps.times[slot] = start.box, time
        describe_step(model.equations, model.bounds, model.window, start.box, drive, time, h, steps.moves[slot])
