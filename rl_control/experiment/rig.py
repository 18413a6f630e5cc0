"""Driving a plant that never stops moving: homing, trials and waiting, one tick at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rl_control.control.homing import Homing
from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.clock import nanoseconds
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import Outcome, Trial, TrialRunner

_MOST_TICKS_MISSED = 2
_EARLY = 0.25  # of a period, by which a tick may come before its time


@dataclass(frozen=True)
class Progress:
    """A trial began at the stamp `start`. Once it has an `outcome`, `end` is its last state's stamp."""

    index: int
    start: int
    last_command: int = 0
    end: int = 0
    steps: int = 0
    outcome: Outcome | None = None
    problem: str = ""


class Driver:
    """Carries out orders. A policy is taken up only as its trial starts, so it never changes within one."""

    def __init__(self, scenario: Scenario, homes: bool, tell: Callable[[Progress], object]) -> None:
        """`homes` is false where a simulator resets the plant itself."""
        self._scenario, self._homes, self._tell = scenario, homes, tell
        self._task, self._safe = scenario.make_task(), scenario.plant.safe_input()
        self._period = nanoseconds(scenario.task.dt)
        self._longest = nanoseconds(scenario.task.dt * (_MOST_TICKS_MISSED + 1.5))
        self._policies: dict[str, Policy] = {}
        self._order: Trial | None = None
        self._runner: TrialRunner | None = None
        self._homing: Homing | None = None
        self._start = self._previous = self._before_previous = self._ticks = 0
        self.armed = not homes

    @property
    def activity(self) -> str:
        return self._runner.trial.kind if self._runner else "homing" if self._homing else "waiting"

    @property
    def can_run(self) -> bool:
        return bool(self._runner or (self._order and self._order.policy_id in self._policies))

    def offer(self, policy_id: str, policy: Policy) -> None:
        self._policies = dict([*list(self._policies.items())[-7:], (policy_id, policy)])

    def order(self, trial: Trial | None) -> None:
        """The trial to run next, in place of any other."""
        if self._runner and self._runner.trial != trial:
            self._runner = None
        self._order = trial

    def set_armed(self, armed: bool) -> None:
        self.armed = armed
        if not armed:
            self._runner = self._homing = None

    def step(self, stamp: int, state: Array) -> Array | None:
        """The input for this tick; None when a trial has just ended and a simulator will reset the plant."""
        if not self.armed or not np.isfinite(state).all():
            return self._safe
        if self._runner and not 0 < stamp - self._previous <= self._longest:
            self._finish(self._before_previous, self._previous)
        if not self._runner and self.can_run and self._at_start():
            assert self._order
            self._runner = TrialRunner(self._order, self._policies[self._order.policy_id], self._task)
            self._start = self._previous = stamp
            self._homing, self._ticks = None, 0
            self._tell(Progress(self._order.index, stamp))
        if self._homes and self._runner and self._runner.trial.kind == "deployment" and self._fallen(state):
            self._runner, self._homing = None, self._new_homing()
        if self._runner:
            # Counted from the start, since a slow sensor makes single intervals uneven.
            missed = max(0, int((stamp - self._start) / self._period + _EARLY) - self._ticks)
            effort, self._ticks = self._runner.step(state, missed), self._ticks + missed + 1
            if effort is not None:
                self._before_previous, self._previous = self._previous, stamp
                return effort
            self._finish(self._previous, stamp)
        return self._home(state) if self._homes else None

    def _fallen(self, state: Array) -> bool:
        assert self._runner
        return self._runner.policy.lost or bool(self._task.held_start is not None and self._task.forfeited(state))

    def _at_start(self) -> bool:
        """Signs are unproven before the wiring check, and a deployed policy runs from arming, so neither is homed.
        One that has fallen is."""
        assert self._order
        if not self._homes or self._order.kind == "check" or (self._order.kind == "deployment" and not self._homing):
            return True
        if self._order.kind == "parking" and self._task.held_start is not None:
            return True
        self._homing = self._homing or self._new_homing()
        return self._homing.settled

    def _finish(self, last_command: int, end: int) -> None:
        assert self._runner
        runner, self._runner = self._runner, None
        if runner.trial.kind == "deployment":
            return
        self._order = None
        homed = self._homes and self._task.held_start is None and runner.trial.kind not in ("check", "parking")
        self._homing = self._new_homing() if homed else None
        steps = round((end - self._start) / self._period)  # ticks that were missed count too
        self._tell(Progress(runner.trial.index, self._start, last_command, end, steps, runner.outcome))

    def _home(self, state: Array) -> Array:
        if self._homing and self._homing.elapsed > self._scenario.homing.timeout:
            where = dict(zip(self._task.channels.state_names, state.round(3).tolist(), strict=True))
            failure = "did not come to rest" if self._task.held_start is None else "was not held at its start"
            self._tell(Progress(0, 0, problem=f"the plant {failure} within homing.timeout: it is at {where}"))
            self._homing = self._order = None
        if self._homing and self._homing.settled and not self._order:
            self._homing = None
        return self._homing.act(state) if self._homing else self._safe

    def _new_homing(self) -> Homing:
        return Homing(self._scenario.plant, self._scenario.homing, self._scenario.task.dt, self._task.held_start)
