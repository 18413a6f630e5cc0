"""Answers each reading with an action, and learns the plant as it goes."""

import gc
import time
from collections import deque
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.logging import get_logger
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.episode import Reading
from rl_control.core.errors import InputError
from rl_control.experiment.mission import Mission
from rl_control.experiment.pilot import Pilot
from rl_control.experiment.run_folder import RunFolder
from rl_control.ros import mission_messages
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import stamp_of, unpack_json, with_effort, with_state
from rl_control.ros.nodes.base import ERROR, OK, WARN, Diagnosis, GraphNode
from rl_control.tasks.flight import Hover

_TRANSIT = 500_000  # ns that a command may reach the drive after its copy has reached this node


class IntervalMpcNode(GraphNode):
    scenario: Mission
    takes_effect = "from the next step on"

    def __init__(self, name: str, plan: LaunchPlan, mission: Mission) -> None:
        self._pilot = pilot = Pilot(mission)
        pilot.warm_up(get_logger(name).info)
        super().__init__(name, plan, mission)
        pilot.engaged = self.lockstep
        self._actions, self._steps, self._tubes, self._terms = map(self.output, ("action", "steps", "tubes", "terms"))
        self._action, self._estimates = JointState(name=mission.plant.inputs), JointState(name=pilot.model.names)
        self._reading: Reading | None = None
        self._unconfirmed: int | None = None  # the stamp of an action that the guard has not yet reported as sent
        self._clock_offset, self._frame, self._refusal = 0, "", ""
        self._durations: deque[float] = deque([0.0], maxlen=1000)
        self.listen("guard/status", self._on_guard)
        self.listen("applied", self._on_applied)
        self.listen("samples", self._on_reading, depth=1)
        if isinstance(pilot.task, Hover):
            self.listen("setpoint", self._on_setpoint, depth=1)
        gc.collect()
        gc.freeze()  # a full collection through CVXPY and Numba would take many periods

    def _on_guard(self, message: String) -> None:
        self._pilot.engaged = unpack_json(message)["armed"]

    def _on_applied(self, message: JointState) -> None:
        stamp, lateness = stamp_of(message), 0
        if not self.lockstep:
            age = (self.inbox.received or time.time_ns()) - self._clock_offset - stamp
            lateness = min(max(0, age + _TRANSIT - nanoseconds(self.scenario.plant.delay)), SECOND)
        self._pilot.sent(stamp, np.array(message.effort), lateness)
        self._unconfirmed = None if stamp == self._unconfirmed else self._unconfirmed
        self._answer()

    def _on_reading(self, message: Float64MultiArray) -> None:
        self._reading, self._frame = mission_messages.unpack_reading(message, len(self.scenario.plant.states))
        age = (self.inbox.received or time.time_ns()) - self._reading.stamp
        self._clock_offset = 0 if 0 <= age < SECOND else age  # the sensor's clock may be another than ours
        self._answer()

    def _answer(self) -> None:
        """In lock-step a reading can overtake the report of the command that led to it, and then waits for that."""
        if self._reading is None or (self.lockstep and self._unconfirmed is not None):
            return
        reading, self._reading, on_time = self._reading, None, self._unconfirmed is None
        self._actions(with_effort(self._action, reading.stamp, self._pilot.answer(reading)))
        self._unconfirmed, step = reading.stamp, self._pilot.describe(on_time)
        self._steps(mission_messages.pack_step(step))
        if step.tube is not None:
            self._tubes(mission_messages.pack_tube(step))
            if step.engaged:
                self._terms(with_state(self._estimates, step.stamp, step.terms, len(step.terms)))
        self._durations.append(step.seconds)
        self.counts.update(actions=1, alarms=step.alarm, solver_failures=step.failed)

    def _on_setpoint(self, message: PoseStamped) -> None:
        task, refusal = self._pilot.task, ""
        assert isinstance(task, Hover)
        try:
            task.go_to(*mission_messages.setpoint_of(message, self._frame.lstrip("/")))
        except InputError as error:
            refusal = f"refused a setpoint: {error}"
        if refusal and refusal != self._refusal:
            self.get_logger().warning(refusal)
        self._refusal = refusal

    def follow(self, changes: dict[str, Any]) -> None:
        super().follow(changes)
        self._pilot.change(self.scenario)

    def diagnose(self, now: float) -> Diagnosis:
        tracker, failure = self._pilot.controller.tracker, self._pilot.controller.failure
        values = {
            "tubes_valid": tracker.trusted,
            "step_median_ms": f"{1e3 * median(self._durations):.2f}",
            "step_max_ms": f"{1e3 * max(self._durations):.2f}",
        }
        if not self._pilot.engaged:
            return OK, "waiting for the guard to be armed", values
        trouble = failure and f"the QP was not solved, because {failure}"
        return (
            ERROR if tracker.complaint else WARN if trouble else OK,
            tracker.complaint or trouble or "running",
            values,
        )

    def close(self) -> None:
        self._pilot.save(RunFolder(Path(self.plan.folder)))
        super().close()


create = IntervalMpcNode
