"""Between standard ROS messages and the library's types."""

import json
from array import array
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension, String, UInt8MultiArray

from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND
from rl_control.core.episode import Measurement
from rl_control.experiment.updates import Update
from rl_control.ros.graph import Topic


def message_type(topic: Topic) -> Any:
    package, _, name = topic.type.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def qos(topic: Topic, depth: int | None = None) -> QoSProfile:
    """A best-effort subscription accepts both kinds of publisher."""
    return QoSProfile(
        depth=depth or topic.history or 1000,
        reliability=ReliabilityPolicy.RELIABLE if topic.reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if topic.history else DurabilityPolicy.VOLATILE,
    )


def stamp_of(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec * SECOND + stamp.nanosec)


def set_stamp(message: Any, stamp: int) -> Any:
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, SECOND)
    return message


def doubles(values: Array) -> "array[float]":
    """The form that a message takes without checking each element."""
    return array("d", values.tolist())


def with_state(message: JointState, stamp: int, state: Array, positions: int = 0) -> JointState:
    """Fill in a message that is kept for reuse: building one costs more than sending it.

    The first half of `state` are positions, unless their number is given, and the rest velocities.
    """
    values, split = doubles(state), positions or len(state) // 2
    message.position, message.velocity = values[:split], values[split:]
    return set_stamp(message, stamp)


def with_effort(message: JointState, stamp: int, effort: Array) -> JointState:
    message.effort = doubles(effort)
    return set_stamp(message, stamp)


def state_of(message: JointState) -> Array:
    return np.array(message.position + message.velocity)


def labelled(kind: Any, label: str, data: Any) -> Any:
    """A MultiArray has no header, so what goes with its data is in the label of its one dimension."""
    message = kind(data=data)
    message.layout.dim = [MultiArrayDimension(label=label, size=len(data), stride=len(data))]
    return message


def label_of(message: Any) -> str:
    return str(message.layout.dim[0].label) if message.layout.dim else ""


def pack_samples(estimate: Measurement, samples: Sequence[Measurement]) -> Float64MultiArray:
    """Rows of (nanoseconds from the label's stamp, positions, velocities): the samples, then the estimate."""
    rows = np.array([[row.stamp - estimate.stamp, *row.values.tolist()] for row in (*samples, estimate)])
    return labelled(Float64MultiArray, str(estimate.stamp), doubles(rows.ravel()))


def unpack_samples(message: Float64MultiArray, size: int) -> tuple[Measurement, list[Measurement]]:
    stamp = int(label_of(message))
    *samples, estimate = (
        Measurement(stamp + int(row[0]), row[1:]) for row in np.array(message.data).reshape(-1, size + 1)
    )
    return estimate, samples


def pack_bytes(data: bytes, label: str = "") -> UInt8MultiArray:
    return labelled(UInt8MultiArray, label, array("B", data))


def pack_update(update: Update) -> UInt8MultiArray:
    return pack_bytes(update.data, json.dumps({name: value for name, value in vars(update).items() if name != "data"}))


def unpack_update(message: UInt8MultiArray) -> Update:
    return Update(bytes(message.data), **json.loads(label_of(message)))


def pack_json(value: Any) -> String:
    return String(data=json.dumps(value))


def unpack_json(message: String) -> Any:
    return json.loads(message.data)
