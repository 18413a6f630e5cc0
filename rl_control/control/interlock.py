"""What every guard does: arming, latching faults, and knowing when a state or a command is stale.

The caller supplies the time, from a steady clock.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from rl_control.core.arrays import Array


class Interlock(ABC):
    """Starts disarmed. A fault disarms it, and stays in `fault` until it is armed again."""

    def __init__(self, size: int, lower: Sequence[float], upper: Sequence[float], idle: Array, timeout: float) -> None:
        self._size, self._ranges, self._timeout = size, list(zip(lower, upper, strict=True)), timeout
        self._request, self._unsound = idle, False
        self._state: Array | None = None
        self._state_time = self._request_time = -math.inf
        self._request_due = math.inf
        self.armed, self.fault, self.descending = False, "", False

    @abstractmethod
    def command(self, now: float, halting: bool = False) -> Array | None:
        """What to send now, if anything. `halting` is set once the guard's process is about to end."""

    @abstractmethod
    def bring_to_rest(self, now: float) -> None:
        """Although disarmed, look after a plant that may be moving."""

    @abstractmethod
    def must_halt(self, now: float) -> bool:
        """Whether the plant still needs looking after."""

    def state_age(self, now: float) -> float:
        return now - self._state_time

    def arm(self, now: float) -> str:
        """Arm, or return the reason not to."""
        if (state := self._fresh_state(now)) is None:
            return "there is no fresh state"
        if problem := self._problem(state):
            return problem
        if now - self._request_time > self._timeout:  # never, with no timeout
            return "the controller is not answering"
        if not self.armed:
            self.armed, self.fault, self.descending, self._request_due = True, "", False, math.inf
        return ""

    def disarm(self, now: float, fault: str = "") -> None:
        if self.armed:
            self.armed, self.fault = False, fault
            self.bring_to_rest(now)

    def observe(self, state: Array, now: float) -> None:
        if problem := self._problem(state):
            self.disarm(now, problem)
        self._unsound = bool(problem) and not self._is_sound(state)
        if not self._unsound:
            self._state, self._state_time = state, now

    def expect_request(self, deadline: float) -> None:
        """Unless a request comes by `deadline`, the controller has failed."""
        self._request_due = min(self._request_due, deadline)

    def request(self, effort: Array, now: float) -> None:
        values = effort.tolist()
        if len(values) == len(self._ranges) and all(map(math.isfinite, values)):
            self._request = np.array([min(max(v, lo), hi) for v, (lo, hi) in zip(values, self._ranges, strict=True)])
            self._request_time, self._request_due = now, math.inf
        else:
            self.disarm(now, f"the controller asked for {values}")

    def _check_ages(self, now: float) -> Array | None:
        """Fault on whatever is stale, and return the state unless that is."""
        if (state := self._fresh_state(now)) is None:
            self.disarm(now, "the state is stale")
        elif now > self._request_due:
            self.disarm(now, "the controller's command is stale")
        return state

    def _fresh_state(self, now: float) -> Array | None:
        return self._state if not self._unsound and self.state_age(now) <= self._timeout else None

    def _is_sound(self, state: Array) -> bool:
        return len(state) == self._size and math.isfinite(sum(state.tolist()))

    def _problem(self, state: Array) -> str:
        return "" if self._is_sound(state) else f"the state is {state.tolist()}"
