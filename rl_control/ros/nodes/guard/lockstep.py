"""The guard of a lock-step simulation."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from rl_control.experiment.lockstep import guarded, lockstep_guard
from rl_control.experiment.scenario import Scenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import stamp_of, state_of
from rl_control.ros.nodes.base import OK, WARN, Diagnosis
from rl_control.ros.nodes.guard.actuator import Actuator


class LockstepGuard(Actuator):
    """Joins each action with the state that it answers."""

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario)
        self._guard, self._paused = lockstep_guard(scenario), False
        self._latest: dict[str, JointState] = {}
        self.listen("state", lambda message: self._join(state=message))
        self.listen("action", lambda message: self._join(action=message))
        self.listen("state/between_steps", lambda _: None)
        self.create_service(Trigger, "guard/arm", lambda *_: self._pause(False))
        self.create_service(Trigger, "guard/disarm", lambda *_: self._pause(True))

    def _join(self, **arrived: JointState) -> None:
        self._latest |= arrived
        state, action = self._latest.get("state"), self._latest.get("action")
        if state and action and stamp_of(state) == stamp_of(action) and not self._paused:
            self._latest.clear()
            self.send(stamp_of(state), guarded(self._guard, state_of(state), np.array(action.effort)))

    def _pause(self, paused: bool) -> Any:
        self._paused = paused
        self._join()
        return Trigger.Response(success=True, message="disarmed: the simulation is paused" if paused else "armed")

    def diagnose(self, now: float) -> Diagnosis:
        return (WARN, "disarmed", {}) if self._paused else (OK, "armed", {})

    def close(self) -> None:
        self.send(0, self._safe)
        super().close()
