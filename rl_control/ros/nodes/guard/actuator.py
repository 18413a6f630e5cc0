"""What all guards share: the way out to the drive."""

import time
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Vector3Stamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from rl_control.control.interlock import Interlock
from rl_control.core.arrays import Array
from rl_control.experiment.scenario import AnyScenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import doubles, labelled, message_type, pack_json, set_stamp, with_effort
from rl_control.ros.nodes.base import GraphNode


def status_of(guard: Interlock, **changes: bool) -> String:
    descending = {"descending": True} if guard.descending else {}
    return pack_json({"armed": guard.armed, "fault": guard.fault} | descending | changes)


class Actuator(GraphNode):
    """Sends commands in the driver's units, which are `scales` times the plant's, and reports them in the plant's."""

    def __init__(self, name: str, plan: LaunchPlan, scenario: AnyScenario, inputs: Sequence[str], scales: Any) -> None:
        super().__init__(name, plan, scenario)
        self._commands, self._applied, self._scales = self.output("commands"), self.output("applied"), scales
        self._command, self._effort = labelled(Float64MultiArray, "", [0.0] * len(inputs)), JointState(name=inputs)
        self._setpoint = Vector3Stamped() if message_type(self.topics["commands"]) is Vector3Stamped else None

    def send(self, stamp: int, effort: Array) -> None:
        if self._setpoint:
            vector, self._setpoint.header.frame_id = self._setpoint.vector, "map"
            vector.x, vector.y, vector.z = effort.tolist()
            self._commands(set_stamp(self._setpoint, time.time_ns()))
        else:
            self._command.data, self._command.layout.dim[0].label = doubles(effort * self._scales + 0.0), str(stamp)
            self._commands(self._command)
        self._applied(with_effort(self._effort, stamp, effort))
        self.counts["commands"] += 1

    def last_word(self) -> Array | None:
        """The command that stands once this process has gone."""
        return self.scenario.plant.safe_input()
