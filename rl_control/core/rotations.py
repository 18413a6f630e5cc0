"""Unit quaternions, ordered (x, y, z, w) as in ROS. These take sequences of anything with arithmetic."""

import math
from collections.abc import Sequence
from typing import Any


def axes(q: Sequence[Any]) -> tuple[tuple[Any, Any, Any], ...]:
    """The body's x, y and z axes, in the world."""
    x, y, z, w = q
    return (
        (1 - 2 * (y**2 + z**2), 2 * (x * y + z * w), 2 * (x * z - y * w)),
        (2 * (x * y - z * w), 1 - 2 * (x**2 + z**2), 2 * (y * z + x * w)),
        (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x**2 + y**2)),
    )


def to_world(q: Sequence[Any], v: Sequence[Any]) -> list[Any]:
    return [x * v[0] + y * v[1] + z * v[2] for x, y, z in zip(*axes(q), strict=True)]


def to_body(q: Sequence[Any], v: Sequence[Any]) -> list[Any]:
    return [x * v[0] + y * v[1] + z * v[2] for x, y, z in axes(q)]


def product(a: Sequence[Any], b: Sequence[Any]) -> list[Any]:
    (x, y, z, w), (i, j, k, r) = a, b
    return [
        w * i + x * r + y * k - z * j,
        w * j - x * k + y * r + z * i,
        w * k + x * j - y * i + z * r,
        w * r - x * i - y * j - z * k,
    ]


def turned(q: Sequence[float], turn: Sequence[float]) -> list[float]:
    """`q` after a rotation in the body frame, given as its axis times its angle."""
    angle = math.hypot(*turn)
    share = math.sin(angle / 2) / angle if angle else 0.5
    return product(q, [share * turn[0], share * turn[1], share * turn[2], math.cos(angle / 2)])


def heading(q: Sequence[float]) -> float:
    forward = axes(q)[0]
    return math.atan2(forward[1], forward[0])
