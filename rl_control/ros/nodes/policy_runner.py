"""Answers each state with an action: a trial's policy, homing, or the safe input."""

from dataclasses import asdict

from sensor_msgs.msg import JointState
from std_msgs.msg import String, UInt8MultiArray

from rl_control.control.loading import policy_from
from rl_control.core.artifacts import Artifact
from rl_control.core.errors import InputError
from rl_control.experiment.rig import Driver
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import Trial
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import pack_json, stamp_of, state_of, unpack_json, unpack_update, with_effort
from rl_control.ros.nodes.base import OK, Diagnosis, GraphNode


class PolicyRunnerNode(GraphNode):
    scenario: Scenario

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario)
        self._actions, progress = self.output("action"), self.output("trial/progress")
        self._driver = Driver(scenario, not self.lockstep, lambda news: progress(pack_json(asdict(news))))
        self._message = JointState(name=[effort.joint for effort in scenario.plant.channels.inputs])
        self._state: JointState | None = None
        self.listen("state", self._on_state, depth=1)
        self.listen("trial", self._on_trial)
        self.listen("policy", self._on_policy)
        if not self.lockstep:
            self.listen("guard/status", lambda message: self._driver.set_armed(unpack_json(message)["armed"]))

    def _on_state(self, message: JointState) -> None:
        self._state = message
        self._answer()

    def _on_trial(self, message: String) -> None:
        order = unpack_json(message)
        self._driver.order(Trial(**order) if order else None)
        self._answer()

    def _on_policy(self, message: UInt8MultiArray) -> None:
        try:
            update = unpack_update(message)
            policy = policy_from(Artifact.from_bytes(update.data))
            self.scenario.check_policy(policy)
        except (InputError, ValueError, TypeError) as error:
            self.get_logger().error(f"refused a policy: {error}")
            return
        self._driver.offer(update.id, policy)
        self._answer()

    def _answer(self) -> None:
        """In lock-step a trial's first state can overtake its order or its policy, and then waits for them."""
        if self._state is None or (self.lockstep and not self._driver.can_run):
            return
        message, self._state = self._state, None
        stamp = stamp_of(message)
        effort = self._driver.step(stamp, state_of(message))
        if effort is not None:
            self._actions(with_effort(self._message, stamp, effort))
            self.counts["actions"] += 1

    def diagnose(self, now: float) -> Diagnosis:
        return OK, self._driver.activity, {}


create = PolicyRunnerNode
