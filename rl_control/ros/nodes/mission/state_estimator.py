"""From a vehicle's sensors to one estimate, and its bounds, each control period. The sensors' stamps set the beat."""

import math
import time
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from rl_control.core.clock import Ticker
from rl_control.experiment.mission import Mission
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import pack_json, stamp_of, with_state
from rl_control.ros.mission_messages import pack_reading, sample_of
from rl_control.ros.nodes.base import ERROR, OK, Diagnosis, GraphNode

_BACKLOG = 8  # messages; under overload the oldest go
_KEYS = {"imu": "robot.imu_topic"}


class StateEstimatorNode(GraphNode):
    """A sample that is not finite is dropped, so a sensor that sends only those counts as silent."""

    def __init__(self, name: str, plan: LaunchPlan, mission: Mission) -> None:
        super().__init__(name, plan, mission)
        plant = mission.plant
        self._mission = mission if plan.mode == "robot" else mission.changed({"robot.twist_frame": "body"})
        self._estimator, self._steps = mission.make_estimator(), Ticker(mission.task.dt)
        self._states, self._readings, self._losses = map(self.output, ("state", "samples", "sensors/lost"))
        self._message = JointState(name=plant.states)
        self._sensed = len(
            plant.sensed(mission.make_task().start(), plant.rest_input(), dict.fromkeys(mission.terms, 0.0), np)
        )
        self._stamps, self._heard = dict.fromkeys(plant.sensors, -1), dict.fromkeys(plant.sensors, -math.inf)
        self._early: Any = None
        self._frame = self._lost = ""
        for topic in plant.sensors:
            self.listen(topic, partial(self._on_sample, topic), None if self.lockstep else _BACKLOG)

    def _on_sample(self, topic: str, message: Any) -> None:
        stamp = stamp_of(message) or time.time_ns()
        if (
            self.lockstep
            and topic == "imu"
            and message.orientation_covariance[0] >= 0
            and stamp != self._stamps["odom"]
        ):
            self._early = message  # it has overtaken the odometry of its own tick
            return
        values = sample_of(message, self._mission, self._sensed)
        needed = values[: len(self._message.name)] if topic == "joint_states" else values
        if stamp == self._stamps[topic] or not math.isfinite(sum(needed.tolist())):
            return
        self._stamps[topic], self._heard[topic] = stamp, time.monotonic()
        self._frame = self._frame if topic == "imu" else message.header.frame_id
        self.counts[topic] += 1
        reading = self._estimator.update(topic, stamp, values)
        if reading and self._steps.due(stamp):
            self._readings(pack_reading(reading, self._frame))
            self._states(with_state(self._message, stamp, reading.state, len(reading.state)))
            if reading.lost != self._lost:
                self._lost = reading.lost
                self._losses(pack_json(reading.lost and self.resolve_topic_name(self.topics[reading.lost].name)))
        if self._early and topic == "odom":
            early, self._early = self._early, None
            self._on_sample("imu", early)

    def diagnose(self, now: float) -> Diagnosis:
        problem = ""
        for sensor in [sensor for sensor, heard in self._heard.items() if now - heard > 1 and not self.lockstep]:
            topic = self.resolve_topic_name(self.topics[sensor].name)
            wanted = f" of {list(self._message.name)}" if sensor == "joint_states" else ""
            problem = (
                f"{topic} has no new, finite readings{wanted} ({self.count_publishers(topic)} publishers): "
                f"check {_KEYS.get(sensor, 'robot.state_topic')}"
            )
        self.complain(problem, "the sensors are arriving", now)
        return ERROR if problem else OK, problem or "running", {}


create = StateEstimatorNode
