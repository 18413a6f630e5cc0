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
_PERSISTENT = 3  # alarms in quick succession after which it is the bounds that are wrong, not the plant that changed
_QUICK = 10  # settling times


class Tracker:
    """After each reading, `alarm` is the contradiction that it raised, and `complaint` is set if they persist."""

    def __init__(self, model: Inclusion, actuators: Actuators, settings: InclusionSettings, dt: float) -> None:
        self.model, self._settings, self._dt = model, settings, dt
        self.actuation = Actuation(actuators, dt, settings.timing_error)
        (terms, n), span = model.bounds.cones.shape, settings.span
        self._steps = Steps(np.zeros((span, n), complex), np.zeros(span), np.zeros((span, n, terms + 1), complex))
        self._last: Reading | None = None
        self._epoch = self._taken = self._streak = 0
        self._learning = False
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
            self._epoch, self._learning = reading.stamp, False
            return model.forget()
        drive, h = self.actuation.advance(last.stamp, reading.stamp), (reading.stamp - last.stamp) / SECOND
        joined, self._learning = self._learning and h < (_MOST_MISSED + 1.5) * self._dt, learn and self._settings.learn
        if not self._learning:
            return model.forget()
        self._taken = self._taken + 1 if joined else 0
        if joined:
            self._add_step(last, drive, h)
        steps = Steps._make(part[: self._taken] for part in self._steps)
        try:
            model.learn(reading.box, drive[END], reading.sensed, self.seconds(reading.stamp), steps)
        except Contradiction as contradiction:
            self.alarm, self._taken, self._streak = contradiction, 0, self._streak + 1
            if self._streak == _PERSISTENT:
                self.complaint = f"{contradiction}, again and again: widen them under model.terms"
        if model.count > _QUICK * self._settings.settling:
            self._streak, self.complaint = 0, ""

    def _add_step(self, start: Reading, drive: Array, h: float) -> None:
        model, steps, time = self.model, self._steps, self.seconds(start.stamp)
        slot = (self._taken - 1) % len(steps.times)
        steps.states[slot], steps.times[slot] = start.box, time
        describe_step(model.equations, model.bounds, model.window, start.box, drive, time, h, steps.moves[slot])
