"""Judging a mission from its measurements, and keeping its run folder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND, nanoseconds
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import RunFolder

_MOST_EVENTS = 200  # that are told and listed; all are counted
_SAVE_PERIOD = 5 * SECOND


@dataclass(frozen=True)
class Step:
    """What the controller saw and did. `bounds` on the terms and the `prediction` are packed intervals.

    The prediction is for the end of this command's period. Some steps have a whole `tube`, in rows of (seconds from
    the stamp, lower ends, upper ends). `valid` covers both. `seconds` is the CPU time taken.
    """

    stamp: int
    engaged: bool
    alarm: bool
    valid: bool
    failed: bool
    arrived: bool
    distance: float
    seconds: float
    state: Array
    reference: Array
    command: Array
    terms: Array
    bounds: Array
    prediction: Array
    tube: Array | None
    events: list[tuple[str, str]]


def mean_distance(folder: RunFolder) -> float:
    """From the goal, as measured over a whole mission."""
    return float(folder.track("steps").read()["distance"].mean())


class Verdict:
    """Whether the goal is being held, and whether a simulation is over."""

    def __init__(self, mission: Mission) -> None:
        self._mission, self._airborne = mission, False
        self._held_since: int | None = None
        self.steps_to_target: int | None = None
        self.steps, self.solved, self.over, self.reason = 0, False, False, ""

    def update(self, elapsed: int, state: Array, distance: float, arrived: bool) -> None:
        """`elapsed` is in nanoseconds."""
        task, grounded = self._mission.task, self._mission.plant.grounded(state)
        self.steps, there = round(elapsed / nanoseconds(task.dt)), arrived and distance <= task.tolerance
        if not there:
            self._held_since = None
        elif self._held_since is None:
            self._held_since = elapsed
        if there and self.steps_to_target is None:
            self.steps_to_target = max(0, self.steps - self._mission.learner.samples)
        held = 0 if self._held_since is None else (elapsed - self._held_since) / SECOND
        fell, self._airborne = self._airborne and grounded and not there, self._airborne or not grounded
        self.solved, self.over = there and held >= min(task.hold_time, task.duration), fell or self.steps >= task.steps
        if there:
            self.reason = f"within {task.tolerance:g} of the goal for the last {held:.1f} s"
        else:
            self.reason = (
                "on the ground" if fell else f"{distance:.3g} from the {'goal' if arrived else 'next waypoint'}"
            )


class Logbook:
    """Time runs from the first step in which the controller was engaged."""

    def __init__(self, folder: RunFolder, mission: Mission, say: Callable[[str], object]) -> None:
        self._folder, self._mission, self._say, self.verdict = folder, mission, say, Verdict(mission)
        self._steps, self._tubes = folder.track("steps"), folder.track("tubes")
        self._start: int | None = None
        self._elapsed = self._saved = self._last = 0
        self.facts: dict[str, Any] = {"env_steps": 0, "compute_s": 0.0, "alarms": 0, "solver_failures": 0, "events": []}

    def add(self, step: Step) -> None:
        if self._start is None and not step.engaged:
            return
        if self._start is None:
            self._start = self._last = step.stamp
        self._elapsed, self._last = self._elapsed + max(0, step.stamp - self._last), step.stamp
        self.verdict.update(self._elapsed, step.state, step.distance, step.arrived)
        when = {"stamp": step.stamp, "time": self._elapsed / SECOND}
        row = {name: value for name, value in vars(step).items() if name not in ("tube", "events")}
        self._steps.add(row | when | {"bounds": step.bounds.view(float), "prediction": step.prediction.view(float)})
        if step.tube is not None:
            self._tubes.add(when | {"valid": step.valid, "tube": step.tube})
        if step.engaged:
            self.facts["env_steps"] += self._elapsed > 0
            self.facts["compute_s"] += step.seconds
            self.facts["alarms"] += step.alarm
            self.facts["solver_failures"] += step.failed
        for kind, text in step.events:
            self.note(kind, text)
        if self._elapsed - self._saved >= _SAVE_PERIOD:
            self.save()

    def note(self, kind: str, text: str) -> None:
        if len(self.facts["events"]) < _MOST_EVENTS or kind == "fault":
            self.facts["events"].append({"time": self._elapsed / SECOND, "kind": kind, "text": text})
            self._say(f"{self._elapsed / SECOND:.3f} s: {text}")

    def change(self, mission: Mission) -> None:
        before, self._mission = self._mission.values(), mission
        self._folder.save_scenario(mission)
        for key, value in mission.values().items():
            if value != before[key]:
                self.note("change", f"{key} changed from {before[key]} to {value}")

    def save(self, **more: Any) -> None:
        self._saved = self._elapsed
        self._steps.save()
        self._tubes.save()
        self._folder.update_summary(
            **self.facts,
            experience_s=round(self.facts["env_steps"] * self._mission.task.dt, 9),
            interaction_s=self._elapsed / SECOND,
            solved=self.verdict.solved,
            steps_to_target=self.verdict.steps_to_target,
            faults=[
                {"time": event["time"], "fault": event["text"]}
                for event in self.facts["events"]
                if event["kind"] == "fault"
            ],
            **more,
        )

    def conclude(self) -> None:
        self.save(status="solved" if self.verdict.solved else "unsolved", reason=self.verdict.reason)
