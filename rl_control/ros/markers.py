"""The plant, its target and its tubes, drawn for RViz and Foxglove."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from geometry_msgs.msg import Point
from visualization_msgs.msg import Marker, MarkerArray

from rl_control.core.arrays import Array
from rl_control.experiment.logbook import Step
from rl_control.ros.messages import set_stamp
from rl_control.tasks.base import Task

_ORANGE, _BLUE, _GREEN, _GREY = (0.85, 0.37, 0.01), (0.12, 0.37, 0.66), (0.11, 0.62, 0.47), (0.4, 0.4, 0.4)


class Drawing:
    def __init__(self, task: Task) -> None:
        self._plant = task.plant
        goal = self._points(task.target)
        size = sum(math.dist((a.x, a.y, a.z), (b.x, b.y, b.z)) for a, b in pairwise(goal))
        self._links = _marker(0, Marker.LINE_STRIP, 0.05 * size, _ORANGE)
        self._base = _marker(1, Marker.CUBE_LIST, 0.2 * size, _BLUE)
        target = _marker(2, Marker.SPHERE_LIST, 0.1 * size, _GREEN)
        target.points = goal[-1:]
        self._array = MarkerArray(markers=[self._links, self._base, target])

    def at(self, stamp: int, state: Array) -> MarkerArray:
        self._links.points = self._points(state)
        self._base.points = self._links.points[:1]
        for marker in self._array.markers:
            set_stamp(marker, stamp)
        return self._array

    def _points(self, state: Array) -> list[Point]:
        points = self._plant.skeleton(state.tolist(), math)
        return [Point(**dict(zip("xzy", map(float, point), strict=False))) for point in points]


def tube_markers(step: Step, states: Sequence[str], frame: str) -> MarkerArray:
    """The position, the reference, and the last box of the tube: blue while it is valid, and otherwise grey."""
    assert step.tube is not None
    count = 3 if states[2:3] == ("z",) else 2
    lower, upper = np.clip(step.tube[-1, 1:], -1e3, 1e3).reshape(2, -1)
    box = _marker(2, Marker.CUBE, 0.01, _BLUE if step.valid else _GREY)
    markers = [_marker(0, Marker.SPHERE, 0.1, _ORANGE), _marker(1, Marker.SPHERE, 0.05, _GREEN), box]
    for marker, place in zip(markers, (step.state, step.reference, (lower + upper) / 2), strict=True):
        marker.pose.position = Point(**dict(zip("xyz", place[:count].tolist(), strict=False)))
        set_stamp(marker, step.stamp).header.frame_id = frame
    for axis, size in zip("xyz", (upper - lower)[:count].tolist(), strict=False):
        setattr(box.scale, axis, size)
    box.color.a = 0.4
    return MarkerArray(markers=markers)


def _marker(number: int, kind: int, size: float, colour: tuple[float, float, float]) -> Marker:
    marker = Marker(ns="plant", id=number, type=kind)
    marker.header.frame_id = "world"
    marker.scale.x = marker.scale.y = marker.scale.z = size
    marker.color.r, marker.color.g, marker.color.b, marker.color.a = *colour, 1.0
    return marker
