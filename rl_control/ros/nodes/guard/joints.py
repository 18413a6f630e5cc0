"""The guard of a plant with joints."""

from statistics import median

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from rl_control.control.guard import WATCH_PERIOD, Guard
from rl_control.core.arrays import Array
from rl_control.experiment.lockstep import guarded, lockstep_guard
from rl_control.experiment.scenario import Scenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import state_of, unpack_json
from rl_control.ros.nodes.guard.lockstep import LockstepWatch
from rl_control.ros.nodes.guard.realtime import RealtimeWatch


def _inputs(scenario: Scenario) -> list[str]:
    return [effort.joint for effort in scenario.plant.channels.inputs]


class LockstepGuard(LockstepWatch):
    pauses = True

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario, _inputs(scenario))
        self._guard = lockstep_guard(scenario)

    def command(self, state: JointState, action: JointState) -> Array:
        return guarded(self._guard, state_of(state), np.array(action.effort))


class RealtimeGuard(RealtimeWatch):
    scenario: Scenario
    guard: Guard

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        plant, dt = scenario.plant, scenario.task.dt
        guard = Guard(plant, scenario.guard.envelope(plant, min(dt, WATCH_PERIOD)), scenario.guard.timeout * dt)
        scales = np.array(scenario.robot.effort_scales) if plan.mode == "robot" else 1.0
        super().__init__(name, plan, scenario, guard, _inputs(scenario), scales)
        guard.signs_proven = False
        self.listen("state/between_steps", self.on_state, depth=4)

    def on_run(self, message: String) -> None:
        super().on_run(message)
        self.guard.signs_proven = unpack_json(message)["signs_proven"]

    def on_armed(self) -> None:
        """A slow sensor means earlier braking."""
        period = min(max(self.watch_period, median(self.intervals)), self.scenario.task.dt)
        self.guard.envelope = self.scenario.guard.envelope(self.scenario.plant, period)
