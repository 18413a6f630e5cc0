"""What every supervisor does: waiting until the whole graph is up, and arming a simulation in real time."""

import time
from typing import Any

from std_srvs.srv import Trigger

from rl_control.experiment.scenario import AnyScenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import unpack_json
from rl_control.ros.nodes.base import GraphNode


class Coordinator(GraphNode):
    def __init__(self, name: str, plan: LaunchPlan, scenario: AnyScenario) -> None:
        super().__init__(name, plan, scenario)
        self._absent, self.started = set(plan.nodes), False
        self._arming: Any = None
        self.listen("ready", lambda message: self._absent.discard(unpack_json(message)), depth=32)
        self._arm = self.create_client(Trigger, "guard/arm") if plan.mode == "realtime" else None

    @property
    def absence(self) -> str:
        return "" if self.started else f"waiting for {sorted(self._absent)}"

    def start(self) -> None:
        """Called once every node is connected."""

    def say(self, text: str) -> None:
        self.get_logger().info(text)

    def receive(self) -> None:
        """In batches, out of the control loop's way. Nothing here is urgent."""
        time.sleep(0.005 if self.lockstep else self.poll_period)
        self.inbox.deliver(0)

    def poll(self, now: float) -> None:
        if not self.started and not self._absent:
            self.started = True
            self.start()

    def housekeep(self, now: float) -> None:
        super().housekeep(now)
        refused = self._arming is None or (self._arming.done() and not self._arming.result().success)
        if self._arm and self.started and refused and self._arm.service_is_ready():
            self._arming = self._arm.call_async(Trigger.Request())  # a simulation needs no operator
