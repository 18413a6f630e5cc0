"""Fits a model after each trial that is learned from."""

from collections.abc import Callable
from functools import partial

from rl_control.core.episode import Episode
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.updates import ModelStage, Update
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.nodes.learning import LearningNode


class ModelLearnerNode(LearningNode):
    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario, "model")
        self._stage = ModelStage(scenario)
        self.begin(self._stage.prepare)

    def task_for(self, episodes: list[Episode]) -> Callable[[], Update] | None:
        return partial(self._stage.update, episodes, self.scenario) if episodes else None


create = ModelLearnerNode
