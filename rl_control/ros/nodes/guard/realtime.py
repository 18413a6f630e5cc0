"""The guard of a robot, or of a simulation on the wall clock."""

import time
from collections import deque
from statistics import median
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from rl_control.control.guard import Guard
from rl_control.core.clock import SECOND
from rl_control.experiment.scenario import Scenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import pack_json, stamp_of, state_of, unpack_json
from rl_control.ros.nodes.base import ERROR, OK, WARN, Diagnosis
from rl_control.ros.nodes.guard.actuator import Actuator

_LONGEST_HALT = 1.5  # s spent stopping the plant before the process ends


class RealtimeGuard(Actuator):
    """Measures every age on the steady clock, so a paused or jumping ROS clock cannot hide one."""

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario)
        dt, settings = scenario.task.dt, scenario.guard
        self.poll_period, self._dt, self._patience = min(dt / 4, 0.01), dt, (settings.timeout - 1) * dt
        self._guard = Guard(scenario.plant, settings.envelope(scenario.plant, self.watch_period), settings.timeout * dt)
        self._statuses = self.output("guard/status")
        self._status: tuple[bool, str] | None = None
        self._stamp = self._answered = 0
        self._asked: deque[tuple[int, float]] = deque(maxlen=2)  # the latest steps' stamps, and when each arrived
        self._intervals: deque[float] = deque(maxlen=20)
        self._latencies: deque[float] = deque(maxlen=200)
        self._sent, self._sent_time, self._halt_until = self._safe, 0.0, 0.0
        self._rivals: list[str] = []
        self._in_charge = self._graph_is_up = False
        self._guard.signs_proven = False
        self.listen("run", self._on_run)
        self.listen("state", self._on_step, depth=2)
        self.listen("state/between_steps", self._on_state, depth=4)
        self.listen("action", self._on_action, depth=2)
        self.create_service(Trigger, "guard/arm", self._on_arm)
        self.create_service(Trigger, "guard/disarm", self._on_disarm)

    def take_over(self, was_moving: bool) -> None:
        """Stand in for a guard that died."""
        self._guard.fault, self._in_charge = "the guard was restarted", True
        if was_moving:
            self._guard.keep_braking(time.monotonic())

    def _on_run(self, message: String) -> None:
        self._graph_is_up, self._guard.signs_proven = True, unpack_json(message)["signs_proven"]

    def _on_state(self, message: JointState) -> None:
        stamp, now = stamp_of(message), time.monotonic()
        if not 0 < self._stamp - stamp < self._dt * SECOND:  # the two state topics can overtake each other
            self._intervals.append((stamp - self._stamp) / SECOND)
            self._stamp = stamp
            self._guard.observe(state_of(message), now)

    def _on_step(self, message: JointState) -> None:
        self._on_state(message)
        stamp, now = stamp_of(message), time.monotonic()
        self._asked.append((stamp, now))
        if stamp != self._answered:
            self._guard.expect_request(now + self._patience)

    def _on_action(self, message: JointState) -> None:
        stamp, now, effort = stamp_of(message), time.monotonic(), np.array(message.effort)
        late = len(self._asked) == 2 and stamp < self._asked[0][0] < self._asked[1][0]
        if late and np.isfinite(effort).all():
            return
        self._guard.request(effort, now)
        self._answered = stamp
        self._send(now, stamp)
        age = time.time() - stamp / SECOND  # the sensor's clock may be another than ours
        self._latencies.append(age if 0 <= age < 1 else time.monotonic() - dict(self._asked).get(stamp, now))

    def poll(self, now: float) -> None:
        self._send(now, None)

    def _send(self, now: float, answering: int | None) -> None:
        """Send on every action, on any change, and often enough to feed a drive's own timeout."""
        guard = self._guard
        effort = guard.command(now, halting=bool(self._halt_until))
        due = answering is not None or now - self._sent_time > (1.5 if self._in_charge else 1) * self._dt
        if (due or effort.tolist() != self._sent.tolist()) and (self._in_charge or not self._rivals):
            self.send(self._stamp if answering is None else answering, effort)
            self._sent, self._sent_time = effort, now
        if self._status != (guard.armed, guard.fault):
            self._status = guard.armed, guard.fault
            self._statuses(pack_json({"armed": guard.armed, "fault": guard.fault}))

    def housekeep(self, now: float) -> None:
        super().housekeep(now)
        self._rivals = self.foreign_publishers("commands", "guard")
        if self._rivals:
            self._guard.disarm(now, self._rivalry())

    def _rivalry(self) -> str:
        return f"{self._rivals[0]} also publishes on {self.resolve_topic_name(self.topics['commands'].name)}"

    def _on_arm(self, _: Any, response: Any) -> Any:
        now, self._rivals = time.monotonic(), self.foreign_publishers("commands", "guard")
        refusal = self._objection() or self._guard.arm(now)
        if not refusal:
            # A slow sensor means earlier braking.
            period = min(max(self.watch_period, median(self._intervals)), self._dt)
            self._guard.envelope, self._in_charge = self.scenario.guard.envelope(self.scenario.plant, period), True
        response.success, response.message = not refusal, refusal or "armed"
        return response

    def _objection(self) -> str:
        if self._rivals:
            return self._rivalry()
        if self._halt_until or not self._graph_is_up:
            return "the run is stopping" if self._halt_until else "the other nodes are still starting"
        if len(self._intervals) < 4:
            return "there is no fresh state"
        if (interval := median(self._intervals)) > 1.3 * self._dt:
            return f"the state comes only every {interval:.3f} s, but task.dt is {self._dt:g} s"
        return ""

    def _on_disarm(self, _: Any, response: Any) -> Any:
        self._guard.disarm(time.monotonic())
        response.success, response.message = True, "disarmed"
        return response

    def diagnose(self, now: float) -> Diagnosis:
        guard, latencies = self._guard, [1e3 * latency for latency in self._latencies] or [np.nan]
        values = {
            "state": "armed" if guard.armed else "fault" if guard.fault else "disarmed",
            "state_age_ms": f"{1e3 * guard.state_age(now):.1f}",
            "latency_median_ms": f"{median(latencies):.2f}",
            "latency_max_ms": f"{max(latencies):.2f}",
        }
        return OK if guard.armed else ERROR if guard.fault else WARN, guard.fault or values["state"], values

    def wind_down(self, now: float) -> bool:
        """Once this process is gone nothing can brake, so it first brings the plant to a stop."""
        self._halt_until = self._halt_until or now + _LONGEST_HALT
        self._guard.disarm(now)
        self._send(now, None)
        return now > self._halt_until or not self._guard.must_halt(now)

    def close(self) -> None:
        if self._in_charge or not self._rivals:
            self.send(self._stamp, self._safe)
        super().close()
