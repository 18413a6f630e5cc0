"""What both guards share: the way out to the drive."""

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from rl_control.core.arrays import Array
from rl_control.experiment.scenario import Scenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import doubles, labelled, with_effort
from rl_control.ros.nodes.base import GraphNode


class Actuator(GraphNode):
    """Sends commands in the driver's units, and reports them in the plant's."""

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario)
        self._commands, self._applied = self.output("commands"), self.output("applied")
        self._scales = np.array(scenario.robot.effort_scales) if plan.mode == "robot" else 1.0
        self._safe = scenario.plant.safe_input()
        self._command = labelled(Float64MultiArray, "", doubles(self._safe))
        self._effort = JointState(name=[effort.joint for effort in scenario.plant.channels.inputs])

    def send(self, stamp: int, effort: Array) -> None:
        self._command.data, self._command.layout.dim[0].label = doubles(effort * self._scales + 0.0), str(stamp)
        self._commands(self._command)
        self._applied(with_effort(self._effort, stamp, effort))
        self.counts["commands"] += 1
