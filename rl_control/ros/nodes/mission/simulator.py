"""The simulator of a mission: in lock-step with the guard's commands, or on the wall clock."""

import time
from pathlib import Path

import numpy as np
from std_msgs.msg import Float64MultiArray, String

from rl_control.core.clock import SECOND, nanoseconds
from rl_control.experiment.mission import Mission
from rl_control.experiment.mission_loop import EPOCH, make_vehicle
from rl_control.experiment.run_folder import RunFolder
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import label_of, unpack_json
from rl_control.ros.mission_messages import blank, with_sample
from rl_control.ros.nodes.base import GraphNode


class SimulatorNode(GraphNode):
    """In real time the vehicle is held still, as on a launch stand, until the guard is armed."""

    def __init__(self, name: str, plan: LaunchPlan, mission: Mission) -> None:
        super().__init__(name, plan, mission)
        plant, self._period = mission.truth, nanoseconds(mission.task.dt)
        self._vehicle, self._track = make_vehicle(mission), RunFolder(Path(plan.folder)).track("truth")
        self._sensors = {topic: (self.output(topic), blank(topic, plant.states)) for topic in plant.sensors}
        self._truths, self._truth = self.output("sim/truth"), blank(plant.sensors[0], plant.states)
        self._last = mission.task.steps * self._period
        self._epoch, self._started = EPOCH if self.lockstep else time.time_ns(), False
        self._vehicle.held = not self.lockstep
        self.listen("commands", self._on_command)
        self.listen("run" if self.lockstep else "guard/status", self._on_go)

    def housekeep(self, now: float) -> None:
        super().housekeep(now)
        self.refuse_company(*self._sensors)

    def _on_go(self, message: String) -> None:
        if not self.lockstep:
            self._vehicle.held &= not unpack_json(message)["armed"]
        elif not self._started:
            self._started = True
            self._publish()

    def _on_command(self, message: Float64MultiArray) -> None:
        vehicle, answering = self._vehicle, int(label_of(message) or 0) - self._epoch
        if not self.lockstep:
            arrival = (self.inbox.received or time.time_ns()) - self._epoch
            vehicle.command(np.array(message.data), max(answering, arrival - nanoseconds(vehicle.plant.delay)))
        elif answering == vehicle.time < self._last:
            vehicle.command(np.array(message.data), answering)
            vehicle.advance(answering + self._period)
            self._publish()

    def receive(self) -> None:
        if self.lockstep:
            return super().receive()
        vehicle = self._vehicle
        self.inbox.deliver(min(self.poll_period, (self._epoch + vehicle.time + self._period - time.time_ns()) / SECOND))
        if (tick := (time.time_ns() - self._epoch) // self._period * self._period) > vehicle.time:
            self.inbox.deliver(0)
            vehicle.advance(tick)
            if self.connected:
                self._publish()

    def _publish(self) -> None:
        vehicle = self._vehicle
        stamp, samples = self._epoch + vehicle.time, vehicle.measure()
        if "imu" in samples:  # its orientation is the odometry's, and -1 is the standard mark for having none
            imu = self._sensors["imu"][1]
            imu.orientation_covariance[0] = 0.0 if "odom" in samples else -1.0
            if "odom" in samples:
                imu.orientation = self._sensors["odom"][1].pose.pose.orientation
        for topic, sample in samples.items():
            publish, message = self._sensors[topic]
            publish(with_sample(message, stamp, sample))
        self._truths(with_sample(self._truth, stamp, vehicle.truth()))
        if not vehicle.held:
            self._track.add({"stamp": stamp, "state": vehicle.state})
        self.counts["samples"] += 1

    def close(self) -> None:
        self._track.save()
        super().close()


create = SimulatorNode
