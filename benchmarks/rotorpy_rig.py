"""RotorPy's Hummingbird on ROS topics, in real time. It shares no code with rl_control.

    python -m benchmarks.rotorpy_rig '{"mavros": true}'

By default it publishes /rl_control/odom and /rl_control/imu at 200 Hz, and takes four thrusts on /rl_control/commands.
It hangs still until `released`. With `mavros` it has MAVROS's topics, frames and QoS, and a mode as PX4 has: it holds
its position until `offboard` is asked for while setpoints stream, and holds again once they stop for half a second.
A JSON object on /rig/inject changes any option; /rig/truth has [seconds flown, x, y, z, whether it obeys commands, the
largest thrust last commanded or else NaN].
"""

import json
import signal
import sys
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Imu
from std_msgs.msg import Float64MultiArray, String

from benchmarks.hummingbird import Hummingbird


@dataclass
class Options:
    seed: int = 0
    mavros: bool = False
    height: float = 5.0
    fault: dict[str, Any] = field(default_factory=dict)  # its time runs from when the vehicle obeys commands
    released: bool = False
    offboard: bool = False
    silent: bool = False  # no odometry


def fill(vector: Any, values: np.ndarray) -> None:
    for name, value in zip("xyzw", values.tolist(), strict=False):
        setattr(vector, name, value)


class Rig(Node):
    def __init__(self, options: Options) -> None:
        super().__init__("rig")
        self.options, self.epoch, self.period = options, time.time_ns(), 33_333_333 if options.mavros else 5_000_000
        self.vehicle = Hummingbird(options.seed, {}, options.mavros, delay=0, height=options.height)
        self.vehicle.method = "RK23"  # RK45 falls behind the clock on a slow core
        self.obeying, self.since, self.last_command, self.told, self.thrust = False, 0, -np.inf, 0, np.nan
        self.anchor, self.odometry, self.imu = self.vehicle.state[:3], Odometry(child_frame_id="base_link"), Imu()
        self.odometry.header.frame_id, self.imu.header.frame_id, sensor = "map", "base_link", qos_profile_sensor_data
        if options.mavros:
            self.odometries = self.create_publisher(Odometry, "/mavros/local_position/odom", sensor)
            self.create_subscription(Vector3Stamped, "/mavros/setpoint_accel/accel", self.on_setpoint, sensor)
        else:
            self.odometries = self.create_publisher(Odometry, "/rl_control/odom", sensor)
            self.imus = self.create_publisher(Imu, "/rl_control/imu", sensor)
            self.create_subscription(Float64MultiArray, "/rl_control/commands", self.on_thrusts, 10)
        self.truths = self.create_publisher(Float64MultiArray, "/rig/truth", 10)
        self.create_subscription(String, "/rig/inject", lambda text: vars(options).update(json.loads(text.data)), 10)

    def on_thrusts(self, message: Float64MultiArray) -> None:
        """A command acts from the next tick on."""
        self.vehicle.command(np.array(message.data), self.vehicle.time)
        self.thrust = max(map(abs, message.data))

    def take_messages(self) -> None:
        """All of them, or a rig that is catching up would add a delay. The executor takes one at a time."""
        for subscription in self.subscriptions:
            while taken := subscription.handle.take_message(subscription.msg_type, False):
                subscription.callback(taken[0])

    def on_setpoint(self, message: Vector3Stamped) -> None:
        self.last_command = time.time_ns() - self.epoch
        if self.obeying:
            self.vehicle.command(np.array([message.vector.x, message.vector.y, message.vector.z]), self.last_command)

    def tick(self) -> None:
        options, vehicle = self.options, self.vehicle
        if options.mavros and vehicle.time - self.last_command > 500_000_000:
            options.offboard = False
        if (obeying := options.offboard or options.released) != self.obeying:
            self.obeying, self.anchor = obeying, vehicle.state[:3]
            self.since = self.since or vehicle.time
            vehicle.fault, options.fault = vehicle.fault or options.fault, {}
            vehicle.flown = 0
        if options.mavros and not obeying:
            vehicle.command(np.clip(6 * (self.anchor - vehicle.state[:3]) - 4 * vehicle.state[3:], -5, 5), vehicle.time)
        vehicle.held = not (options.mavros or obeying)
        vehicle.advance(vehicle.time + self.period)

    def publish(self) -> None:
        vehicle, pose, twist = self.vehicle, self.odometry.pose.pose, self.odometry.twist.twist
        samples, stamp = vehicle.measure(), self.odometry.header.stamp
        stamp.sec, stamp.nanosec = divmod(self.epoch + vehicle.time, 10**9)
        parts = pose.position, pose.orientation, twist.linear, twist.angular
        for part, values in zip(parts, np.split(samples["odom"], [3, 7, 10]), strict=True):
            fill(part, values)
        if not self.options.silent:
            self.odometries.publish(self.odometry)
        if "imu" in samples:
            self.imu.header.stamp = stamp
            fill(self.imu.angular_velocity, samples["imu"][:3])
            fill(self.imu.linear_acceleration, samples["imu"][3:])
            self.imus.publish(self.imu)
        if vehicle.time - self.told >= 20_000_000:
            self.told, flown = vehicle.time, (vehicle.time - self.since) / 1e9 if self.since else 0.0
            self.truths.publish(
                Float64MultiArray(data=[flown, *vehicle.state[:3].tolist(), float(self.obeying), self.thrust])
            )


def main() -> None:
    stop: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stop.append(received))
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO)
    rig, executor = Rig(Options(**json.loads(sys.argv[1] if sys.argv[1:] else "{}"))), SingleThreadedExecutor()
    executor.add_node(rig)
    while not stop:
        due = rig.epoch + rig.vehicle.time + rig.period
        if rig.options.mavros:
            executor.spin_once(0)
            while (left := due - time.time_ns()) > 0:
                executor.spin_once(left / 1e9)
            rig.tick()
        else:  # its commands are already known, so it can work ahead and publish on time
            rig.tick()
            time.sleep(max(0, due - time.time_ns()) / 1e9)
            rig.take_messages()
        rig.publish()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
