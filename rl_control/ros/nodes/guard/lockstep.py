"""What the guards of lock-step simulations share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from rl_control.core.arrays import Array
from rl_control.experiment.scenario import AnyScenario
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import stamp_of
from rl_control.ros.nodes.base import OK, WARN, Diagnosis
from rl_control.ros.nodes.guard.actuator import Actuator


class LockstepWatch(Actuator):
    """Joins each action with the state that it answers."""

    pauses = False
    """Whether disarming holds the simulation."""

    def __init__(self, name: str, plan: LaunchPlan, scenario: AnyScenario, inputs: Sequence[str]) -> None:
        super().__init__(name, plan, scenario, inputs, 1.0)
        self.disarmed = False
        self._latest: dict[str, JointState] = {}
        self.listen("state", lambda message: self._join(state=message))
        self.listen("action", lambda message: self._join(action=message))
        self.create_service(Trigger, "guard/arm", lambda *_: self.switch(False))
        self.create_service(Trigger, "guard/disarm", lambda *_: self.switch(True))

    @abstractmethod
    def command(self, state: JointState, action: JointState) -> Array: ...

    def _join(self, **arrived: JointState) -> None:
        self._latest |= arrived
        state, action = self._latest.get("state"), self._latest.get("action")
        if state and action and stamp_of(state) == stamp_of(action) and not (self.disarmed and self.pauses):
            self._latest.clear()
            self.send(stamp_of(state), self.command(state, action))

    def switch(self, disarmed: bool) -> Any:
        self.disarmed = disarmed
        self._join()
        paused = ": the simulation is paused" * self.pauses
        return Trigger.Response(success=True, message=f"disarmed{paused}" if disarmed else "armed")

    def diagnose(self, now: float) -> Diagnosis:
        return (WARN, "disarmed", {}) if self.disarmed else (OK, "armed", {})

    def close(self) -> None:
        if (command := self.last_word()) is not None:
            self.send(0, command)
        super().close()
