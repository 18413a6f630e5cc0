"""What all nodes share: typed endpoints, the start-up handshake, live settings and diagnostics."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.duration import Duration

from rl_control.control.guard import WATCH_PERIOD
from rl_control.core.errors import RunError
from rl_control.experiment.scenario import AnyScenario
from rl_control.ros import graph
from rl_control.ros.inbox import Inbox
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import message_type, pack_json, qos, set_stamp, unpack_json
from rl_control.ros.parameters import ParameterNode

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Diagnosis = tuple[bytes, str, dict[str, Any]]


class GraphNode(ParameterNode):
    """The process calls `receive` and `poll` in turn, at least every `poll_period` seconds."""

    poll_period = 0.02
    takes_effect = "from the next update or trial on"

    def __init__(self, name: str, plan: LaunchPlan, scenario: AnyScenario) -> None:
        super().__init__(name, plan.namespace, scenario)
        self.plan, self.topics, self.lockstep = plan, graph.topics(scenario, plan.mode), plan.mode == "lockstep"
        self.done = self.connected = False
        self.counts: Counter[str] = Counter()
        """Events since the last diagnosis, which reports each as a rate."""
        self._outputs: list[tuple[graph.Topic, Any]] = []
        self.inbox = Inbox(self)
        self._diagnosed = time.monotonic()
        self._discovered, self._complaint = self._diagnosed + 4, ""  # until then, silence may only be discovery
        self._ready, self._changes_out, self._diagnostics = map(self.output, ("ready", "settings", "diagnostics"))
        self.listen("settings", lambda message: self.on_settings(unpack_json(message)))

    @property
    def watch_period(self) -> float:
        """How often the guard sees the state."""
        return self.scenario.task.dt if self.lockstep else min(self.scenario.task.dt, WATCH_PERIOD)

    def output(self, name: str) -> Callable[[Any], None]:
        topic = self.topics[name]
        publisher = self.create_publisher(message_type(topic), topic.name, qos(topic))
        self._outputs.append((topic, publisher))
        publish: Callable[[Any], None] = publisher.publish
        return publish

    def listen(self, name: str, callback: Callable[[Any], None], depth: int | None = None, raw: bool = False) -> None:
        topic = self.topics[name]
        self.inbox.subscribe(message_type(topic), topic.name, callback, qos(topic, depth), raw)

    def foreign_publishers(self, name: str, *ours: str) -> list[str]:
        """The nodes, other than `ours` in this namespace, that publish on a topic."""
        found = self.get_publishers_info_by_topic(self.resolve_topic_name(self.topics[name].name))
        own = {(self.get_namespace(), node) for node in ours}
        return sorted(
            f"{info.node_namespace.rstrip('/')}/{info.node_name}"
            for info in found
            if (info.node_namespace, info.node_name) not in own
        )

    def refuse_company(self, *sensors: str) -> None:
        """For a simulator."""
        for sensor in sensors if self.connected else ():
            if others := self.foreign_publishers(sensor, self.get_name()):
                what = sensor.replace("_", " ")
                raise RunError(f"{others[0]} also publishes {what} here, and may be a real robot: use --namespace")

    def complain(self, problem: str, recovery: str, now: float) -> None:
        """Log a problem once as it comes, and `recovery` as it goes."""
        if problem != self._complaint and now > self._discovered:
            self._complaint = problem
            self.get_logger().warning(problem or recovery)

    def announce(self, changes: dict[str, Any]) -> None:
        self._changes_out(pack_json(changes))
        for key, value in changes.items():
            self.get_logger().info(f"{key} is now {value}, {self.takes_effect}")

    def on_settings(self, changes: dict[str, Any]) -> None:
        theirs = {key: value for key, value in changes.items() if graph.owner(self.scenario, key) != self.get_name()}
        if theirs:
            self.follow(theirs)

    def receive(self) -> None:
        self.inbox.deliver(self.poll_period)

    def poll(self, now: float) -> None:
        """Work that no message triggers."""

    def housekeep(self, now: float) -> None:
        """Work that is needed only a few times a second."""
        if not self.connected and all(self._reaches_readers(*output) for output in self._outputs):
            self.connected = True
            self._ready(pack_json(self.get_name()))
        if self.connected and now - self._diagnosed >= 1:
            level, text, values = self.diagnose(now)
            values |= {f"{name}_hz": round(count / (now - self._diagnosed), 1) for name, count in self.counts.items()}
            self.counts, self._diagnosed = Counter(dict.fromkeys(self.counts, 0)), now
            status = DiagnosticStatus(level=level, name=self.get_fully_qualified_name(), message=text)
            status.hardware_id = self.scenario.name
            status.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
            self._diagnostics(set_stamp(DiagnosticArray(status=[status]), self.get_clock().now().nanoseconds))

    def diagnose(self, now: float) -> Diagnosis:
        return OK, "running", {}

    def wind_down(self, now: float) -> bool:
        """Called over and over once the node must stop, until it returns True."""
        return True

    def close(self) -> None:
        """The node's last act, however it ends."""
        deadline = time.monotonic() + 0.5
        for _, publisher in self._outputs:
            publisher.wait_for_all_acked(Duration(seconds=max(0.0, deadline - time.monotonic())))

    def _reaches_readers(self, topic: graph.Topic, publisher: Any) -> bool:
        readers = self.get_subscriptions_info_by_topic(publisher.topic_name)
        names = [info.node_name for info in readers if info.node_namespace == self.get_namespace()]
        wanted = {*topic.readers, "recorder"}.intersection(self.plan.nodes)
        return wanted.issubset(names) and publisher.get_subscription_count() >= len(wanted)
