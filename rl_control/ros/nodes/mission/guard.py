"""The guard of a mission."""

import math
import time
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Imu, JointState

from rl_control.control.mission_guard import MissionGuard
from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND
from rl_control.core.errors import RunError
from rl_control.experiment.mission import Mission
from rl_control.plants.aerial import AerialPlant
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import stamp_of, state_of, unpack_json
from rl_control.ros.mission_messages import sample_of
from rl_control.ros.nodes.base import GraphNode
from rl_control.ros.nodes.guard.actuator import status_of
from rl_control.ros.nodes.guard.lockstep import LockstepWatch
from rl_control.ros.nodes.guard.realtime import RealtimeWatch


def _lose(node: GraphNode, guard: MissionGuard, topic: str, now: float) -> None:
    guard.lose(topic, now, "odom" in node.topics and topic == node.resolve_topic_name(node.topics["odom"].name))


class RealtimeGuard(RealtimeWatch):
    """On a robot it does not end until the vehicle has landed."""

    scenario: Mission
    guard: MissionGuard

    def __init__(self, name: str, plan: LaunchPlan, mission: Mission) -> None:
        guard = mission.make_guard(mission.guard.timeout * mission.task.dt)
        super().__init__(name, plan, mission, guard, mission.plant.inputs, 1.0)
        self.poll_period, self.longest_halt = min(mission.task.dt, 0.01), math.inf if plan.mode == "robot" else 0.0
        self.listen("terms", lambda message: guard.believe(list(message.position)))
        self.listen("sensors/lost", lambda message: _lose(self, guard, unpack_json(message), time.monotonic()))
        if "imu" in self.topics:
            self.listen("imu", self._on_imu, depth=1, raw=True)
        self._bystander = plan.mode == "robot" and isinstance(mission.plant, AerialPlant)

    def _on_imu(self, data: bytes) -> None:
        if self.guard.misses_state(now := time.monotonic()):
            self.guard.feel(sample_of(deserialize_message(data, Imu), self.scenario, 0)[:3], now)

    def choose(self, now: float) -> Array | None:
        """Until it has been given a vehicle it sends nothing, for something else may be flying it."""
        command = super().choose(now)
        self._bystander &= not (self.guard.armed or self.guard.descending)
        if self.plan.mode == "robot":
            return None if self._bystander else command
        return self.scenario.plant.rest_input() if command is None else command

    def last_word(self) -> Array | None:
        """If this is in the air, the command that holds must be one that descends."""
        self.guard.disarm(now := time.monotonic())
        return self.choose(now)


class LockstepGuard(LockstepWatch):
    """Starts armed. Disarming does not pause the simulation, but shows what it would do to a real vehicle."""

    def __init__(self, name: str, plan: LaunchPlan, mission: Mission) -> None:
        super().__init__(name, plan, mission, mission.plant.inputs)
        self._guard, self._rest, self._now = mission.make_guard(math.inf), mission.plant.rest_input(), 0.0
        self._statuses = self.output("guard/status")
        self.listen("terms", lambda message: self._guard.believe(list(message.position)))
        self.listen("sensors/lost", lambda message: _lose(self, self._guard, unpack_json(message), self._now))

    def command(self, state: JointState, action: JointState) -> Array:
        guard, self._now = self._guard, stamp_of(state) / SECOND
        guard.observe(state_of(state), self._now)
        refusal = "" if self.disarmed or guard.armed or guard.fault else guard.arm(self._now)
        guard.request(np.array(action.effort), self._now)
        if refusal or guard.fault:
            raise RunError(f"the guard faulted: {refusal or guard.fault}")
        return self._or_rest()

    def _or_rest(self) -> Array:
        command = self._guard.command(self._now)
        return self._rest if command is None else command

    def switch(self, disarmed: bool) -> Any:
        if disarmed:
            self._guard.disarm(self._now)
        self._statuses(status_of(self._guard, armed=not disarmed))
        return super().switch(disarmed)

    def last_word(self) -> Array:
        self._guard.disarm(self._now)
        return self._or_rest()


def create(name: str, plan: LaunchPlan, mission: Mission) -> GraphNode:
    return (LockstepGuard if plan.mode == "lockstep" else RealtimeGuard)(name, plan, mission)
