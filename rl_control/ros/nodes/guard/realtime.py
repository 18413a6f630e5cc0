"""What the guards of robots, and of simulations on the wall clock, share."""

import time
from collections import deque
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from rl_control.control.interlock import Interlock
from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND
from rl_control.experiment.scenario import AnyScenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import stamp_of, state_of
from rl_control.ros.nodes.base import ERROR, OK, WARN, Diagnosis
from rl_control.ros.nodes.guard.actuator import Actuator, status_of


class RealtimeWatch(Actuator):
    """Measures every age on the steady clock, so a paused or jumping ROS clock cannot hide one."""

    longest_halt = 1.5
    """Seconds spent stopping the plant before the process ends."""

    def __init__(
        self, name: str, plan: LaunchPlan, scenario: AnyScenario, guard: Interlock, inputs: Sequence[str], scales: Any
    ) -> None:
        super().__init__(name, plan, scenario, inputs, scales)
        dt, self.guard = scenario.task.dt, guard
        self.poll_period, self._dt, self._patience = min(dt / 4, 0.01), dt, (scenario.guard.timeout - 1) * dt
        self._statuses = self.output("guard/status")
        self._status: tuple[bool, str, bool] | None = None
        self._stamp = self._answered = 0
        self._asked: deque[tuple[int, float]] = deque(maxlen=2)  # the latest steps' stamps, and when each arrived
        self.intervals: deque[float] = deque(maxlen=20)
        self._latencies: deque[float] = deque(maxlen=200)
        self._sent: list[float] = []
        self._sent_time = self._halt_until = 0.0
        self._rivals: list[str] = []
        self._in_charge = self._graph_is_up = False
        self.listen("run", self.on_run)
        self.listen("state", self._on_step, depth=2)
        self.listen("action", self._on_action, depth=2)
        self.create_service(Trigger, "guard/arm", self._on_arm)
        self.create_service(Trigger, "guard/disarm", self._on_disarm)

    def take_over(self, was_moving: bool) -> None:
        """Stand in for a guard that died."""
        self.guard.fault, self._in_charge = "the guard was restarted", True
        if was_moving:
            self.guard.bring_to_rest(time.monotonic())

    def on_run(self, message: String) -> None:
        self._graph_is_up = True

    def on_armed(self) -> None:
        """Called each time that it is."""

    def on_state(self, message: JointState) -> None:
        stamp, now = stamp_of(message), time.monotonic()
        if not 0 < self._stamp - stamp < self._dt * SECOND:  # the two state topics can overtake each other
            self.intervals.append((stamp - self._stamp) / SECOND)
            self._stamp = stamp
            self.guard.observe(state_of(message), now)

    def _on_step(self, message: JointState) -> None:
        self.on_state(message)
        stamp, now = stamp_of(message), time.monotonic()
        self._asked.append((stamp, now))
        if stamp != self._answered:
            self.guard.expect_request(now + self._patience)

    def _on_action(self, message: JointState) -> None:
        stamp, now, effort = stamp_of(message), time.monotonic(), np.array(message.effort)
        late = len(self._asked) == 2 and stamp < self._asked[0][0] < self._asked[1][0]
        if late and np.isfinite(effort).all():
            return
        self.guard.request(effort, now)
        self._answered = stamp
        self._send(now, stamp)
        age = time.time() - stamp / SECOND  # the sensor's clock may be another than ours
        self._latencies.append(age if 0 <= age < 1 else time.monotonic() - dict(self._asked).get(stamp, now))

    def poll(self, now: float) -> None:
        self._send(now, None)

    def choose(self, now: float) -> Array | None:
        return self.guard.command(now, halting=bool(self._halt_until))

    def _send(self, now: float, answering: int | None) -> None:
        """Send on every action, on any change, and often enough to feed a drive's own timeout."""
        guard, effort = self.guard, self.choose(now)
        due = answering is not None or now - self._sent_time > (1.5 if self._in_charge else 1) * self._dt
        if effort is not None and (due or effort.tolist() != self._sent) and (self._in_charge or not self._rivals):
            self.send(self._stamp if answering is None else answering, effort)
            self._sent, self._sent_time = effort.tolist(), now
        if self._status != (status := (guard.armed, guard.fault, guard.descending)):
            self._status = status
            self._statuses(status_of(guard))

    def housekeep(self, now: float) -> None:
        super().housekeep(now)
        self._rivals = self.foreign_publishers("commands", "guard")
        if self._rivals:
            self.guard.disarm(now, self._rivalry())

    def _rivalry(self) -> str:
        return f"{self._rivals[0]} also publishes on {self.resolve_topic_name(self.topics['commands'].name)}"

    def _on_arm(self, _: Any, response: Any) -> Any:
        now, self._rivals = time.monotonic(), self.foreign_publishers("commands", "guard")
        refusal = self._objection() or self.guard.arm(now)
        if not refusal:
            self._in_charge = True
            self.on_armed()
        response.success, response.message = not refusal, refusal or "armed"
        return response

    def _objection(self) -> str:
        if self._rivals:
            return self._rivalry()
        if self._halt_until or not self._graph_is_up:
            return "the run is stopping" if self._halt_until else "the other nodes are still starting"
        if len(self.intervals) < 4:
            return "there is no fresh state"
        if (interval := median(self.intervals)) > 1.3 * self._dt:
            return f"the state comes only every {interval:.3f} s, but task.dt is {self._dt:g} s"
        return ""

    def _on_disarm(self, _: Any, response: Any) -> Any:
        self.guard.disarm(time.monotonic())
        response.success, response.message = True, "disarmed"
        return response

    def diagnose(self, now: float) -> Diagnosis:
        guard, latencies = self.guard, [1e3 * latency for latency in self._latencies] or [np.nan]
        values = {
            "state": "armed" if guard.armed else "fault" if guard.fault else "disarmed",
            "state_age_ms": f"{1e3 * guard.state_age(now):.1f}",
            "latency_median_ms": f"{median(latencies):.2f}",
            "latency_max_ms": f"{max(latencies):.2f}",
        }
        return OK if guard.armed else ERROR if guard.fault else WARN, guard.fault or values["state"], values

    def wind_down(self, now: float) -> bool:
        """Once this process is gone nothing can brake, so it first brings the plant to a stop."""
        self._halt_until = self._halt_until or now + self.longest_halt
        self.guard.disarm(now)
        self._send(now, None)
        return now > self._halt_until or not self.guard.must_halt(now)

    def close(self) -> None:
        if (self._in_charge or not self._rivals) and (command := self.last_word()) is not None:
            self.send(self._stamp, command)
        super().close()
