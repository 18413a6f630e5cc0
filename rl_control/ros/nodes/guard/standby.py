"""The guard's replacement."""

from collections.abc import Callable
from typing import Any

from std_msgs.msg import Float64MultiArray, String

from rl_control.experiment.scenario import AnyScenario, Scenario
from rl_control.ros import graph
from rl_control.ros.inbox import Inbox
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import doubles, qos, unpack_json
from rl_control.ros.nodes.guard.realtime import RealtimeWatch


class Standby:
    """Imported and already discovered by the driver, so that replacing a dead guard takes milliseconds."""

    def __init__(self, listener: Any, plan: LaunchPlan, scenario: AnyScenario) -> None:
        self._node, self._plan, self._scenario, self._moving = listener, plan, scenario, False
        self._inbox, topic = Inbox(listener), graph.topics(scenario, plan.mode)["guard/status"]
        self._inbox.subscribe(String, topic.name, self._on_status, qos(topic), raw=False)

    def _on_status(self, message: String) -> None:
        """A joint may coast on after any disarming, but a vehicle that has landed must not be spun up again."""
        status, joints = unpack_json(message), isinstance(self._scenario, Scenario)
        self._moving = status["armed"] or "descending" in status or (self._moving and joints)

    def listen(self) -> None:
        self._inbox.deliver(0)

    def take_over(self, create: Callable[..., RealtimeWatch]) -> RealtimeWatch:
        """Building a whole node takes a while, so a joint's safe input goes out first."""
        if isinstance(self._scenario, Scenario):
            topic = graph.topics(self._scenario, self._plan.mode)["commands"]
            safe = self._scenario.plant.safe_input() * self._scenario.robot.effort_scales + 0.0
            self._node.create_publisher(Float64MultiArray, topic.name, qos(topic)).publish(
                Float64MultiArray(data=doubles(safe))
            )
        self.listen()
        guard = create("guard", self._plan, self._scenario)
        guard.take_over(was_moving=self._moving)
        return guard
