"""What a saved policy earns on a Gymnasium environment."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np

from rl_control.control.network import EnvPolicy
from rl_control.core import artifacts
from rl_control.core.errors import InputError
from rl_control.core.seeds import stream
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.players import Player
from rl_control.experiment.run_folder import RunFolder


@dataclass(frozen=True)
class Returns:
    starts: int
    mean_return: float
    deviation: float
    threshold: float | None

    @property
    def good(self) -> bool:
        return self.threshold is None or self.mean_return >= self.threshold

    def __str__(self) -> str:
        text = f"mean return {self.mean_return:.1f}, deviation {self.deviation:.1f}, over {self.starts} fresh episodes"
        if self.threshold is None:
            return text
        return f"{text} ({'good' if self.good else 'not good'}: it needs {self.threshold:g})"


def evaluate(folder: RunFolder, scenario: EnvScenario, starts: int) -> Returns:
    policy = artifacts.load(folder.policy, {EnvPolicy.kind: EnvPolicy.from_artifact})
    with closing(scenario.make_env()) as env:
        problem, actor = scenario.problem(env), policy.actor
        if actor.sizes[0] != problem.observations or not np.array_equal(actor.actions, problem.actions):
            raise InputError(
                f"the policy is for {policy.env}, whose observations or actions are not {scenario.env.id}'s"
            )
        player = Player(env, problem, stream(scenario.experiment.seed, "evaluation"))
        returns = [player.episode(actor).total for _ in range(starts)]
        return Returns(starts, float(np.mean(returns)), float(np.std(returns)), scenario.threshold(env))
