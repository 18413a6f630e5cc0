"""Improves the policy on each new model, with the settings in force as the work begins."""

from collections.abc import Callable
from functools import partial

from std_msgs.msg import UInt8MultiArray

from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.updates import PolicyStage, Update
from rl_control.learners.base import Proposal
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import unpack_update
from rl_control.ros.nodes.learning import LearningNode


class PolicyOptimizerNode(LearningNode):
    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario, "policy")
        self._stage, self._model = PolicyStage(scenario, self.watch_period), Update(b"", 0)
        self._latest = 0
        self.listen("model", self._on_model)
        self.listen("policy", self._on_policy)
        self.begin(self._stage.prepare)

    def _on_model(self, message: UInt8MultiArray) -> None:
        self._model = unpack_update(message)

    def _on_policy(self, message: UInt8MultiArray) -> None:
        """The supervisor offers the saved policy to a learner that resumes or joins late, which waits for it."""
        update = unpack_update(message)
        if update.trials > self._latest and Proposal.from_artifact(Artifact.from_bytes(update.data)).learned:
            self._stage.last, self._latest = update.data, update.trials

    def task_for(self, episodes: list[Episode]) -> Callable[[], Update] | None:
        if self.policy_trials is None or not self.policy_trials <= self._latest <= len(episodes):
            return None
        if self.scenario.needs_model and self._model.trials != len(episodes):
            return None
        return partial(self._stage.update, episodes, self._model.data, self.scenario)


create = PolicyOptimizerNode
