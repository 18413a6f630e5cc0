"""A cart-pole on ros2_control's topics, in MuJoCo and in real time. It shares no code with rl_control.

    python benchmarks/mujoco_rig.py '{"rate": 1000}'

It has encoders only, a transport delay, dry friction and end stops, and like a real controller it holds the last
command for ever. Its pole angle turns the other way from rl_control's. A JSON object on /rig/inject changes any
option while it runs; /rig/truth has [cart, angle, end-stop hits, force].
"""

import json
import math
import random
import signal
import sys
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import mujoco
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

CART, POLE, STEP = "slider_to_cart", "cart_to_pendulum", 0.001
MODEL = """<mujoco><option timestep="{step}" integrator="implicitfast"/><worldbody><body>
  <joint type="slide" axis="1 0 0" range="-{half} {half}" damping="0.3" frictionloss="{friction}"
    solreffriction=".004 1"/>
  <geom type="box" size=".06 .04 .03" mass="{cart_mass}" contype="0"/>
  <body><joint type="hinge" axis="0 1 0" damping="0.001"/>
    <geom type="cylinder" fromto="0 0 0 0 0 -{length}" size=".006" mass="{pole_mass}" contype="0"/></body>
</body></worldbody></mujoco>"""


@dataclass
class Options:
    seed: int = 0
    rate: float = 500.0
    delay: float = 0.01
    cart_mass: float = 0.6
    pole_mass: float = 0.25
    length: float = 0.6
    track: float = 1.6
    friction: float = 0.4
    drop: float = 0.0  # share of samples lost
    best_effort: bool = False
    split: bool = False  # one message for each joint
    angle_offset: float = 0.0
    sim_time: bool = False  # publish /clock, from zero
    stamped: bool = True
    log: str = ""  # where to write, on exit, each command's arrival time and the age of the sample that it answered
    # Faults:
    push: float = 0.0  # N s at the tip, applied once
    reset: bool = False  # back to rest at the centre, once
    nan: bool = False
    silent: bool = False
    paused: bool = False  # the clock stands still
    clock_offset: float = 0.0
    cart_offset: float = 0.0


class Rig(Node):
    def __init__(self, options: Options) -> None:
        super().__init__("rig")
        self.options, self.random = options, random.Random(options.seed)
        self.model = mujoco.MjModel.from_xml_string(MODEL.format(step=STEP, half=options.track / 2, **vars(options)))
        self.data = mujoco.MjData(self.model)
        self.data.qpos[:] = self.random.uniform(-0.03, 0.03), self.random.uniform(-0.02, 0.02)
        self.states = self.create_publisher(
            JointState, "/joint_states", qos_profile_sensor_data if options.best_effort else 10
        )
        self.truths = self.create_publisher(Float64MultiArray, "/rig/truth", 10)
        self.clocks = self.create_publisher(Clock, "/clock", 10)
        self.create_subscription(Float64MultiArray, "/effort_controller/commands", self.on_command, 10)
        self.create_subscription(String, "/rig/inject", lambda text: vars(options).update(json.loads(text.data)), 10)
        self.create_timer(1 / options.rate, self.on_timer)
        self.started, self.epoch = time.monotonic(), 10**9 if options.sim_time else time.time_ns()
        self.pending: deque[tuple[float, float]] = deque()
        self.sent: deque[tuple[str, float]] = deque(maxlen=200)
        self.arrivals: list[tuple[float, float | None]] = []
        self.hits, self.at_stop, self.stamp, self.told = 0, False, 0, 0.0

    def on_command(self, message: Float64MultiArray) -> None:
        now = time.monotonic()
        self.pending.append((now - self.started + self.options.delay, message.data[0]))
        if self.options.log:
            asked = dict(self.sent).get(message.layout.dim[0].label) if message.layout.dim else None
            self.arrivals.append((now, asked and now - asked))

    def on_timer(self) -> None:
        options, data = self.options, self.data
        if options.reset:
            data.qpos[:], data.qvel[:], self.hits, options.reset = 0, 0, 0, False
        while data.time + STEP <= time.monotonic() - self.started:
            while self.pending and self.pending[0][0] <= data.time:
                data.qfrc_applied[0] = self.pending.popleft()[1]
            data.qfrc_applied[1], options.push = options.push * options.length / STEP, 0.0
            mujoco.mj_step(self.model, data)
            touching = abs(data.qpos[0]) >= options.track / 2
            self.hits, self.at_stop = self.hits + int(touching and not self.at_stop), touching
        if not options.paused:
            self.stamp = self.epoch + round((data.time + options.clock_offset) * 1e9)
        if not options.silent and self.random.random() >= options.drop:
            self.publish_encoders()
        if data.time - self.told >= 0.02:
            self.told = data.time
            self.truths.publish(
                Float64MultiArray(data=[*data.qpos.tolist(), float(self.hits), float(data.qfrc_applied[0])])
            )

    def publish_encoders(self) -> None:
        options, count = self.options, 2 * math.pi / 4096
        cart = round((self.data.qpos[0] + options.cart_offset) / 5e-5) * 5e-5
        angle = round((self.data.qpos[1] + options.angle_offset) / count) % 4096 * count
        joints = [(CART, cart), (POLE, math.nan if options.nan else angle), ("gripper", 0.0)]
        self.random.shuffle(joints)
        if options.sim_time:
            clock = Clock()
            clock.clock.sec, clock.clock.nanosec = divmod(self.stamp, 10**9)
            self.clocks.publish(clock)
        for group in [[joint] for joint in joints] if options.split else [joints]:
            message = JointState(name=[name for name, _ in group], position=[value for _, value in group])
            if options.stamped:
                message.header.stamp.sec, message.header.stamp.nanosec = divmod(self.stamp, 10**9)
            self.sent.append((str(self.stamp), time.monotonic()))
            self.states.publish(message)


def main() -> None:
    stop: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stop.append(received))
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO)
    rig, executor = Rig(Options(**json.loads(sys.argv[1] if sys.argv[1:] else "{}"))), SingleThreadedExecutor()
    executor.add_node(rig)
    while not stop:
        executor.spin_once()
    if rig.options.log:
        Path(rig.options.log).write_text(json.dumps(rig.arrivals))
    rclpy.shutdown()


if __name__ == "__main__":
    main()
