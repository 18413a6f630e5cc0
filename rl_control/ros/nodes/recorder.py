"""Writes every topic of the graph to the run's bag, as the bytes that arrived."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from rl_control.core.errors import RunError
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import AnyScenario
from rl_control.recordings.bag_writer import BagTopic, BagWriter
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.nodes.base import GraphNode

_BACKLOG = 5000  # messages a topic; the most that Fast DDS holds by default
_QUIET = 0.15  # s without a message from the stopped graph, after which nothing more can come
# Others go on publishing these.
_OUTSIDE = "joint_states", "odom", "imu", "setpoint", "diagnostics", "/rosout", "/parameter_events"


class RecorderNode(GraphNode):
    def __init__(self, name: str, plan: LaunchPlan, scenario: AnyScenario) -> None:
        super().__init__(name, plan, scenario)
        self._names = {key: self.resolve_topic_name(topic.name) for key, topic in self.topics.items()}
        described = [
            BagTopic(self._names[key], topic.type, bool(topic.history), topic.reliable)
            for key, topic in self.topics.items()
        ]
        self._bag = BagWriter(RunFolder(Path(plan.folder)).bag, described)
        self._busy = self._deadline = 0.0
        for key in self.topics:
            self.listen(key, partial(self._on_message, key), _BACKLOG, raw=True)

    def receive(self) -> None:
        """In batches: waking for each message would take a core just when the control loop needs it."""
        time.sleep(self.poll_period)
        self.inbox.deliver(0)

    def _on_message(self, key: str, data: bytes) -> None:
        self._bag.write(self._names[key], self.inbox.received or time.time_ns(), data)
        self.counts["messages"] += 1
        if self.plan.mode != "robot" or key not in _OUTSIDE:
            self._busy = time.monotonic()

    def wind_down(self, now: float) -> bool:
        if not self._deadline:
            self._busy, self._deadline = now, now + 5
        return now - self._busy > _QUIET or now > self._deadline

    def close(self) -> None:
        with suppress(OSError, RunError):  # the launcher seals what a full disk left, and reports what it cannot
            self._bag.close()


create = RecorderNode
