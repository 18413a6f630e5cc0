"""The simulator: in lock-step with the guard's commands, or on the wall clock."""

import time

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.episode import Measurement
from rl_control.experiment.lockstep import World
from rl_control.experiment.scenario import Scenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import label_of, unpack_json, with_effort, with_state
from rl_control.ros.nodes.base import GraphNode


class SimulatorNode(GraphNode):
    scenario: Scenario

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario)
        self._world = World(scenario)
        self._simulator, channels = self._world.simulator, scenario.plant.channels
        self._readings, self._truths = self.output("joint_states"), self.output("sim/truth")
        self._reading, self._truth = JointState(name=channels.joint_names), JointState(name=channels.joint_names)
        self._driven = np.eye(len(channels.joints))[:, channels.driven]
        self._effort = scenario.truth.safe_input()
        if self.lockstep:
            self.listen("trial", self._on_trial)
            self.listen("commands", self._on_stamped_command)
        else:
            self._epoch = time.time_ns() - time.monotonic_ns()
            self._world.begin("trial", 0)
            self._simulator.stamp = self._now()
            self._sample_period = nanoseconds(scenario.task.dt) // self._simulator.samples_per_step
            self.listen("commands", self._on_command)
            self._next_sample, self._start = self._now(), scenario.make_task().held_start
            self._held = self._start
            self.listen("trial/progress", self._on_progress)

    def housekeep(self, now: float) -> None:
        super().housekeep(now)
        self.refuse_company("joint_states")

    def _on_trial(self, message: String) -> None:
        if order := unpack_json(message):
            self._publish(self._world.begin("trial", order["index"]))

    def _on_stamped_command(self, message: Float64MultiArray) -> None:
        if label_of(message) == str(self._simulator.stamp):
            self._effort = np.array(message.data)
            for until in self._simulator.sample_stamps():
                self._publish(self._simulator.advance(self._effort, until))

    def _on_command(self, message: Float64MultiArray) -> None:
        self._advance(self._now())
        self._effort = np.array(message.data)

    def _on_progress(self, message: String) -> None:
        """Where a task needs an operator, this is one: it holds the plant at the start until a trial begins."""
        self._held = self._start if unpack_json(message)["outcome"] else None

    def _advance(self, until: int) -> Measurement:
        if self._held is None:
            return self._simulator.advance(self._effort, until)
        return self._simulator.hold(self._held, until)

    def receive(self) -> None:
        if self.lockstep:
            return super().receive()
        self.inbox.deliver(min(self.poll_period, (self._next_sample - self._now()) / SECOND))
        if (now := self._now()) >= self._next_sample:
            self._next_sample += self._sample_period * (1 + (now - self._next_sample) // self._sample_period)
            reading = self._advance(now)
            if self.connected:
                self._publish(reading)

    def _now(self) -> int:
        return self._epoch + time.monotonic_ns()

    def _publish(self, reading: Measurement) -> None:
        with_state(self._reading, reading.stamp, reading.values)
        if not self.scenario.sim.sensor.velocities:
            self._reading.velocity = []
        self._readings(self._reading)
        with_effort(self._truth, reading.stamp, self._driven @ self._effort)
        self._truths(with_state(self._truth, reading.stamp, self._simulator.state))
        self.counts["samples"] += 1


create = SimulatorNode
