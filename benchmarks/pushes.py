"""Whether a policy holds its plant upright through pushes, and without the estimator."""

import math

import numpy as np

from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.episode import Measurement
from rl_control.experiment.lockstep import World, guarded, lockstep_guard, run_trial
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import Trial
from rl_control.sim.simulator import Simulator
from rl_control.tasks.base import NEARLY

HOLD, EVERY, KICK = 20.0, 2.0, 0.1  # s, s, and the m/s that a push adds to the tip


class Pushed(Simulator):
    """From the end of an ordinary test, its tip is struck sideways every `EVERY` seconds, in a random direction."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario.truth, scenario.sim, scenario.task.dt)
        self._steps, self._every = -2 * scenario.task.steps, round(EVERY / scenario.task.dt)

    def step(self, effort: Array) -> list[Measurement]:
        if self._steps >= 0 and self._steps % self._every == 0:
            position, velocity = np.split(self.state, 2)
            nudged = position[:, None] + 1e-6 * np.eye(len(position), len(position) + 1)
            tips = self._plant.skeleton(nudged, np)[-1][0]
            lever = (tips[:-1] - tips[-1]) / 1e-6
            change = np.linalg.solve(self._plant.mass_matrix(position, math), lever)
            self.state = np.concatenate(
                [position, velocity + self._rng.choice([-KICK, KICK]) * change / (lever @ change)]
            )
        self._steps += 1
        return super().step(effort)


def holds(scenario: Scenario, policy: Policy) -> bool:
    """It must stay within three times the goal's tolerances throughout, and end in the goal."""
    world, task, first = World(scenario), scenario.make_task(scenario.truth), 2 * scenario.task.steps
    world.simulator, steps = Pushed(scenario), first + round(HOLD / scenario.task.dt)
    truth = run_trial(scenario, world, world.begin("pushes", 0), Trial(0, "evaluation", "", steps), policy)[2]
    return bool(len(truth) > steps and task.in_goal(truth[first:].T, NEARLY).all() and task.in_goal(truth[-1]))


def unfiltered(scenario: Scenario, policy: Policy, starts: int) -> int:
    """Tests passed when `act` is given the sensor's own readings, as a user's loop might."""
    world, task, passed = World(scenario), scenario.make_task(scenario.truth), 0
    limits = task.channels.position_limits
    for index in range(starts):
        reading, guard, truth = world.begin("unfiltered", index), lockstep_guard(scenario), []
        policy.reset()
        for _ in range(2 * scenario.task.steps):
            if (np.abs(reading.values[: len(limits)]) > limits).any():
                break
            reading = world.simulator.step(guarded(guard, reading.values, policy.act(reading.values)))[-1]
            truth.append(world.simulator.state)
        else:
            passed += bool(task.succeeded(np.array(truth).T))
    return passed
