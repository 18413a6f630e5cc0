"""Between standard ROS messages and the types of a mission."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64MultiArray

from rl_control.core import rotations
from rl_control.core.arrays import Array
from rl_control.core.episode import Reading
from rl_control.core.errors import InputError
from rl_control.experiment.logbook import Step
from rl_control.experiment.mission import Mission
from rl_control.plants.aerial import ATTITUDE, VELOCITY
from rl_control.ros.messages import doubles, label_of, labelled, set_stamp, with_state

WORLD, BODY = "map", "base_link"


def _vector(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _fill(vector: Any, values: Sequence[float]) -> None:
    vector.x, vector.y, vector.z = values[:3]
    if len(values) == 4:
        vector.w = values[3]


def blank(topic: str, states: Sequence[str]) -> Any:
    """A sensor's message, to be filled in again and again."""
    if topic == "joint_states":
        return JointState(name=states)
    message = Odometry(child_frame_id=BODY) if topic == "odom" else Imu()
    message.header.frame_id = WORLD if topic == "odom" else BODY
    return message


def with_sample(message: Any, stamp: int, sample: Array) -> Any:
    """`sample` is laid out as the simulator's."""
    values = sample.tolist()
    if isinstance(message, JointState):
        with_state(message, stamp, sample, len(message.name))
    elif isinstance(message, Imu):
        _fill(message.angular_velocity, values[:3])
        _fill(message.linear_acceleration, values[3:])
    else:
        pose, twist = message.pose.pose, message.twist.twist
        for part, numbers in zip(
            (pose.position, pose.orientation, twist.linear, twist.angular),
            (values[:3], values[3:7], values[7:10], values[10:]),
            strict=True,
        ):
            _fill(part, numbers)
    return set_stamp(message, stamp)


def sample_of(message: Any, mission: Mission, sensed: int) -> Array:
    """The inverse. Anything missing, or an attitude that is no rotation, is NaN."""
    if isinstance(message, Imu):
        return np.array([*_vector(message.angular_velocity), *_vector(message.linear_acceleration)])
    if isinstance(message, JointState):
        names = mission.plant.states
        states, rates = (dict(zip(message.name, part, strict=False)) for part in (message.position, message.velocity))
        others = [rates.get(name, math.nan) for name in names] if sensed == len(names) else list(message.velocity)
        return np.array([*(states.get(name, math.nan) for name in names), *(others + [math.nan] * sensed)[:sensed]])
    pose, twist = message.pose.pose, message.twist.twist
    values = np.array([*_vector(pose.position), *_attitude(pose), *_vector(twist.linear), *_vector(twist.angular)])
    if mission.robot.twist_frame == "world":
        values[VELOCITY] = rotations.to_body(values[ATTITUDE].tolist(), values[VELOCITY].tolist())
    return values


def _attitude(pose: Any) -> list[float]:
    parts = *_vector(pose.orientation), pose.orientation.w
    length = round(math.hypot(*parts), 12)  # so that one of unit length arrives exactly as it was sent
    return [part / length if 0.9 < length < 1.1 else math.nan for part in parts]


def setpoint_of(message: PoseStamped, frame: str) -> tuple[Array, float | None]:
    """The position, and the heading unless the orientation was left as zeros."""
    position, attitude = np.array(_vector(message.pose.position)), _attitude(message.pose)
    if message.header.frame_id.lstrip("/") not in ("", frame):
        raise InputError(f"its frame is {message.header.frame_id!r:.40}, but positions are in {frame!r}")
    if not (np.abs(position) < 1e5).all():
        raise InputError(f"its position is {position.tolist()}")
    return position, None if math.isnan(attitude[0]) else rotations.heading(attitude)


def pack_reading(reading: Reading, frame: str) -> Float64MultiArray:
    """The estimate, then (lower, upper) for each state and for each sensed value."""
    values = np.concatenate([reading.state, reading.box.view(float), reading.sensed.view(float)])
    return labelled(Float64MultiArray, f"{reading.stamp} {frame}", doubles(values))


def unpack_reading(message: Float64MultiArray, size: int) -> tuple[Reading, str]:
    values, (stamp, frame) = np.array(message.data), label_of(message).split(" ", 1)
    intervals = values[size:].copy().view(complex)
    return Reading(int(stamp), values[:size], intervals[:size], intervals[size:]), frame


def pack_tube(step: Step) -> Float64MultiArray:
    assert step.tube is not None
    label = json.dumps({"stamp": step.stamp, "valid": step.valid, "columns": step.tube.shape[1]})
    return labelled(Float64MultiArray, label, doubles(step.tube.ravel()))


def pack_step(step: Step) -> Float64MultiArray:
    facts = {name: value for name, value in vars(step).items() if not isinstance(value, np.ndarray) and name != "tube"}
    arrays = [
        step.state,
        step.reference,
        step.command,
        step.terms,
        step.bounds.view(float),
        step.prediction.view(float),
    ]
    values = np.concatenate(arrays if step.tube is None else [*arrays, step.tube.ravel()])
    return labelled(Float64MultiArray, json.dumps(facts), doubles(values))


def unpack_step(message: Float64MultiArray, mission: Mission) -> Step:
    n, m, p = len(mission.plant.states), len(mission.plant.inputs), len(mission.terms)
    parts = np.split(np.array(message.data), np.cumsum([n, n, m, p, 2 * p, 2 * n]))
    state, reference, command, terms, bounds, prediction, tube = parts
    return Step(
        **json.loads(label_of(message)),
        state=state,
        reference=reference,
        command=command,
        terms=terms,
        bounds=bounds.view(complex),
        prediction=prediction.view(complex),
        tube=tube.reshape(-1, 1 + 2 * n) if len(tube) else None,
    )
