"""Simulated trials in one process: the same estimator, runner and guard that the nodes wrap."""

import math

import numpy as np

from rl_control.control.guard import Guard
from rl_control.control.interlock import Interlock
from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.clock import nanoseconds
from rl_control.core.episode import Measurement
from rl_control.core.errors import InputError, RunError
from rl_control.core.seeds import stream
from rl_control.estimation.episodes import Log
from rl_control.estimation.estimator import Estimator, longest_gap
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import Trial, TrialRunner
from rl_control.sim.simulator import Simulator


class World:
    """The simulator of a scenario, and how it starts each trial."""

    def __init__(self, scenario: Scenario) -> None:
        if not scenario.truth.has_equations:
            raise InputError(
                "this plant has no equations to simulate: use `run --robot`, or name a stand-in in sim.plant.type"
            )
        self.simulator = Simulator(scenario.truth, scenario.sim, scenario.task.dt)
        self._task, self._seed, self._dt = (
            scenario.make_task(scenario.truth),
            scenario.experiment.seed,
            scenario.task.dt,
        )

    def begin(self, purpose: str, index: int) -> Measurement:
        """Put the plant at a start. The clock skips ahead by whole steps, far enough that filters start afresh."""
        rng, period = stream(self._seed, purpose, index), nanoseconds(self._dt)
        stamp = self.simulator.stamp + period * (2 + longest_gap(self._dt) // period)
        return self.simulator.reset(self._task.starts(1, rng)[:, 0], stamp, rng)


def lockstep_guard(scenario: Scenario) -> Guard:
    """A guard that sees each step once. Nothing can be late in lock-step, so nothing goes stale."""
    return Guard(scenario.plant, scenario.guard.envelope(scenario.plant, scenario.task.dt), math.inf)


def guarded(guard: Interlock, state: Array, effort: Array) -> Array:
    """The command for one lock-step tick. A fault here can only be a defect, so it ends the run."""
    guard.observe(state, 0.0)
    refusal = "" if guard.armed else guard.arm(0.0)
    guard.request(effort, 0.0)
    if refusal or guard.fault or (command := guard.command(0.0)) is None:
        raise RunError(f"the guard faulted: {refusal or guard.fault}")
    return command


def run_trial(
    scenario: Scenario, world: World, first: Measurement, trial: Trial, policy: Policy
) -> tuple[TrialRunner, Log, Array]:
    """Run a trial from the world's first measurement. Also returns the true states, which only scoring may use."""
    estimator = Estimator(scenario.plant.channels, scenario.estimator, scenario.task.dt)
    runner, guard = TrialRunner(trial, policy, scenario.make_task()), lockstep_guard(scenario)
    log, truth, measurements = Log(), [], [first]
    while True:
        log.samples.extend(map(estimator.update, measurements))
        stamp, state = world.simulator.stamp, estimator.state
        log.estimates.append(Measurement(stamp, state))
        truth.append(world.simulator.state)
        effort = runner.step(state)
        if effort is None:
            return runner, log, np.array(truth)
        command = guarded(guard, state, effort)
        log.commands.append(Measurement(stamp, command))
        measurements = world.simulator.step(command)


def require_progress(runner_steps: int) -> None:
    if not runner_steps:
        raise RunError("a trial began beyond a joint's limit: lengthen the travel, or lower task.start_deviation")
