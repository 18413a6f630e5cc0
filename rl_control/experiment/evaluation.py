"""Scoring a policy on fresh starts, against the simulator's truth. Nothing learns from this or selects on it."""

from dataclasses import dataclass

import numpy as np

from rl_control.control.policy import Policy
from rl_control.experiment.lockstep import World, run_trial
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import Trial, mean_cost

GOOD = 0.9


@dataclass(frozen=True)
class Score:
    starts: int
    successes: int
    mean_cost: float

    @property
    def good(self) -> bool:
        return self.successes >= GOOD * self.starts

    def __str__(self) -> str:
        verdict = "good" if self.good else "not good"
        return f"{self.successes} of {self.starts} fresh starts succeed ({verdict}); mean cost {self.mean_cost:.3f}"


def evaluate(scenario: Scenario, policy: Policy, starts: int = 50) -> Score:
    """Each test lasts twice the horizon, with noisy sensors, through the estimator and the guard."""
    scenario.check_policy(policy)
    world, task, steps = World(scenario), scenario.make_task(scenario.truth), scenario.task.steps
    successes, costs = 0, []
    for index in range(starts):
        first = world.begin("evaluation", index)
        runner, _, truth = run_trial(scenario, world, first, Trial(index, "evaluation", "", 2 * steps), policy)
        whole = runner.steps == 2 * steps and not task.beyond_limits(truth.T).any()
        successes += bool(whole and task.succeeded(truth.T))
        costs.append(mean_cost(task.cost(truth[1 : steps + 1].T), steps, broken_off=True))
    return Score(starts, successes, float(np.mean(costs)))
