"""A policy's expected cost under a model, estimated with particles, and its gradient."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.control.rbf import RbfPolicy
from rl_control.control.tracker import Tracker
from rl_control.core.arrays import Array
from rl_control.learners.pilco.adjoint import sweep
from rl_control.models.base import Dynamics
from rl_control.tasks.base import NEARLY, Task

_WALL = 0.85  # share of the safety envelope that is free to use
_SETTLED = 0.3  # s at the end, over which distance from the target and effort count
_SLACKS = 1.0, 0.5  # of the goal's tolerances; what only just keeps them in the model may not on the plant
_NUDGE = 4e-3  # for central differences of the cost; balances truncation against float32 rounding


@dataclass(frozen=True)
class Particles:
    """Everything random in one estimate, so that policies can be compared on equal luck.

    starts (state, particles); observation errors and disturbances (steps, state, particles). The model feels each
    state and input times its `strengths` (state + input, particles), which are 1 except for inputs, new or remembered.
    """

    dynamics: Dynamics
    starts: Array
    errors: Array
    disturbances: Array
    strengths: Array

    def step(self, index: int, drive: Array, out: Array) -> None:
        """As `Dynamics.step`. Inputs are remembered as they were commanded, since that is all a policy knows."""
        self.dynamics.step(index, drive * self.strengths, out)
        out /= self.strengths[: len(out)]
        out += self.disturbances[index]

    def jacobians(self) -> Array:
        return self.dynamics.jacobians() * (self.strengths / self.strengths[: len(self.starts), None])


def simulate(policy: Tracker | RbfPolicy, particles: Particles) -> Array:
    """Each step's state and input, (steps + 1, state + input, particles). The last input is unused."""
    steps, size, count = particles.errors.shape
    drives = np.zeros((steps + 1, size + len(policy.channels.inputs), count), np.float32)
    states = drives[:, :size]
    states[0] = particles.starts
    for step in range(steps):
        drives[step, size:] = policy.inputs(step, states[step] + particles.errors[step])
        particles.step(step, drives[step], states[step + 1])
    return drives


@dataclass(frozen=True)
class Objective:
    """The mean over steps and particles of the task's cost, shaped so that it has a slope everywhere.

    `scales` is each state's typical size.
    """

    task: Task
    envelope: Envelope
    scales: Array
    effort_weight: float

    def state_cost(self, states: Any, xp: ModuleType = np) -> Any:
        """The task's cost and a wide bowl about the target. It depends on positions only."""
        total = self.task.cost(states, xp)
        for index, joint in enumerate(self.task.channels.joints):
            offset = states[index] - float(self.task.target[index])
            if joint.angular:
                total = total + 0.1 * (1 - xp.cos(offset))
            else:
                total = total + 0.05 * xp.log(1 + (offset / float(self.scales[index])) ** 2)
        return total

    def drive_cost(self, drives: Any, xp: ModuleType = np) -> Any:
        """A charge on effort, and a wall just short of where the guard would step in."""
        limits = self.task.channels.input_limits.tolist()
        efforts = drives[-len(limits) :]
        total = sum(self.effort_weight * (effort / limit) ** 2 for effort, limit in zip(efforts, limits, strict=True))
        for usage in self.envelope.usage(drives, efforts, xp):
            excess = usage - _WALL
            total = total + 0.5 * xp.log(1 + (5 * (excess + abs(excess))) ** 2)
        return total

    def overruled(self, drives: Array) -> Array:
        """Whether the guard has stepped in by each step, (steps + 1, particles). What follows cannot be foreseen."""
        usages = self.envelope.usage(drives, drives[-len(self.task.channels.inputs) :], np)
        return np.logical_or.accumulate(np.max([np.zeros_like(drives[0]), *usages], axis=0) > 1, axis=0)

    def promise(self, policy: Tracker, particles: Particles) -> float:
        """How to rank policies; lower is better. Ending in the goal counts most. A lucky particle's cost and closest
        approach count too: while the model is unsure, a policy that might work teaches more than one that safely does
        nothing."""
        drives = simulate(policy, particles).swapaxes(0, 1)
        overruled = self.overruled(drives)
        costs = np.where(overruled, 1, self.task.cost(drives)).mean(axis=0)
        offsets = self.task.channels.difference(drives[: len(self.task.target)], self.task.target)
        distances = np.linalg.norm(offsets.T / self.scales[: len(offsets)], axis=2).T
        distances = np.where(overruled, 1, 1 - np.exp(-distances))
        failed = overruled[-1] | ~self.task.in_goal(drives[:, -1], NEARLY)
        holding = drives[:, -self.task.settings.hold_steps - 1 :]
        strayed = sum(~self.task.in_goal(holding, slack).all(axis=0) for slack in _SLACKS)
        limits, last = self.task.channels.input_limits, math.ceil(_SETTLED / self.task.settings.dt)
        strain = np.abs(drives[-len(limits) :, -last - 1 : -1] / limits[:, None, None]).max(axis=0).mean(axis=0)
        each = failed + distances[-last:].mean(axis=0) + distances.min(axis=0) + (strayed + strain + costs) / 2
        return float(np.nan_to_num(each.mean() + np.quantile(each, 0.125) / 2, nan=np.inf))

    def gradient(self, policy: Tracker, particles: Particles, clip: float) -> tuple[float, dict[str, Array]]:
        """The expected cost and its gradient, which is exact when `clip` is infinite."""
        steps, size, count = particles.errors.shape
        rollouts = simulate(policy, particles)
        drives = np.ascontiguousarray(rollouts.swapaxes(0, 1))
        positions, acted = drives[: len(self.task.channels.joints), 1:], drives[:, :-1]

        by_drive = np.zeros_like(acted)
        varied = slice(0 if self.envelope.limited else size, None)  # without walls, only the inputs cost anything
        by_drive[varied] = _slopes(self.drive_cost, acted[varied])
        by_state, by_input = np.zeros((size, steps, count), np.float32), by_drive[size:]
        by_state[: len(positions)] = _slopes(self.state_cost, positions)
        by_state[:, :-1] += by_drive[:size, 1:]

        local = policy.linearised(rollouts[:-1, :size] + particles.errors)
        sweep(particles.jacobians(), local.jacobian, by_state, by_input, self.scales, clip)
        cost = float(self.state_cost(positions).mean() + self.drive_cost(acted).mean())
        return cost, local.gradient(by_input.swapaxes(0, 1) / (steps * count))


def _slopes(cost: Callable[[Array], Array], points: Array) -> Array:
    """By central differences, so that a task needs to state nothing but its cost."""
    nudges = _NUDGE * np.eye(len(points), dtype=np.float32)[:, :, None, None]
    return np.asarray((cost(points[:, None] + nudges) - cost(points[:, None] - nudges)) / (2 * _NUDGE))
