"""Opening all that a resumed run will need, so that damage is refused before anything in its folder changes."""

from contextlib import ExitStack
from typing import Any

from rl_control.control.loading import READERS
from rl_control.control.network import NetworkPolicy
from rl_control.core import artifacts, stored
from rl_control.core.artifacts import Artifact
from rl_control.core.errors import InputError
from rl_control.core.seeds import stream
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Runnable, Scenario
from rl_control.learners.base import Proposal
from rl_control.learners.model_free.learner import ModelFree


def check_resumable(folder: RunFolder, scenario: Runnable) -> None:
    if isinstance(scenario, EnvScenario):
        from rl_control.experiment.env_loop import Training

        with ExitStack() as stack:
            Training(folder, scenario, stack)
    elif isinstance(scenario, Scenario):
        _check_trials(folder, scenario)


def _check_trials(folder: RunFolder, scenario: Scenario) -> None:
    scenario.check_learner()
    channels = scenario.plant.channels
    for record in folder.trials():
        if (record.episode.states.shape[1], record.episode.inputs.shape[1]) != (channels.size, len(channels.inputs)):
            raise InputError(f"{folder.path}: trial {record.trial.index + 1} is of another plant than params.yaml's")

    def check(artifact: Artifact) -> None:
        scenario.check_policy(policy := Proposal.from_artifact(artifact).policy)
        if isinstance(policy, NetworkPolicy) and isinstance(learner := scenario.make_learner(), ModelFree):
            settings: Any = scenario.learner
            learner.agent(scenario.make_task(), settings, stream(0, "check")).restore(policy.arrays, settings)
            stored.indices(policy.arrays, "trials", 2**31, 1)

    if folder.policy.exists():
        artifacts.load(folder.policy, dict.fromkeys(READERS, check))
