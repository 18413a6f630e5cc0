"""One hop of a bare rclpy relay, to time the control loop against: `relay.py HOP PERIOD`, with HOP 0, 1 or 2."""

import sys
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension


def main(hop: int, period: float) -> None:
    rclpy.init()
    node, command, due = rclpy.create_node(f"relay{hop}"), Float64MultiArray(data=[0.0]), [0]
    command.layout.dim = [MultiArrayDimension()]
    kind, topic = (Float64MultiArray, "/effort_controller/commands") if hop == 2 else (JointState, f"/hop{hop + 1}")
    publisher = node.create_publisher(kind, topic, 10)

    def forward(message: JointState) -> None:
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        if hop == 2:
            command.layout.dim[0].label = str(stamp)
            publisher.publish(command)
        elif hop == 1 or stamp >= due[0]:
            due[0] = stamp + round(0.99 * period * 1e9)
            publisher.publish(message)

    node.create_subscription(
        JointState, f"/hop{hop}" if hop else "/joint_states", forward, 10 if hop else qos_profile_sensor_data
    )
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
