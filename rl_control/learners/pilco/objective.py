"""A policy's expected cost under a model, estimated with particles, and its gradient."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.control.experts import LocalExperts
from rl_control.core.arrays import Array
from rl_control.learners.pilco.adjoint import sweep
from rl_control.models.base import Dynamics
from rl_control.tasks.base import Task

_WALL = 0.85
_NUDGE = 4e-3  # for central differences of the cost; balances truncation against float32 rounding


@dataclass(frozen=True)
class Particles:
    """Everything random in one estimate, so that policies can be compared on equal luck.

    starts (state, particles); observation errors and disturbances (steps, state, particles).
    """

    dynamics: Dynamics
    starts: Array
    errors: Array
    disturbances: Array


def simulate(policy: LocalExperts, particles: Particles) -> Array:
    """Each step's state and input, (steps + 1, state + input, particles). The last input is unused."""
    steps, size, count = particles.errors.shape
    drives = np.zeros((steps + 1, size + len(policy.channels.inputs), count), np.float32)
    states = drives[:, :size]
    states[0] = particles.starts
    for step in range(steps):
        drives[step, size:] = policy.inputs(states[step] + particles.errors[step])
        following = states[step + 1]
        particles.dynamics.step(step, drives[step], following)
        following += particles.disturbances[step]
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
        """The task's cost, a wide bowl about the target, and a wall just short of where the guard would brake."""
        total = self.task.cost(states, xp)
        for index, joint in enumerate(self.task.channels.joints):
            offset = states[index] - float(self.task.target[index])
            if joint.angular:
                total = total + 0.1 * (1 - xp.cos(offset))
            else:
                total = total + 0.05 * xp.log(1 + (offset / float(self.scales[index])) ** 2)
        for usage in self.envelope.usage(states, xp):
            excess = usage - _WALL
            total = total + xp.log(1 + (3 * (excess + abs(excess))) ** 2)
        return total

    def costs(self, policy: LocalExperts, particles: Particles) -> Array:
        """Each particle's cost."""
        return self._costs(simulate(policy, particles).swapaxes(0, 1))

    def _costs(self, drives: Array) -> Array:
        limits = self.task.channels.input_limits
        effort = (1 / limits**2) @ np.square(drives[-len(limits) :, :-1]).mean(axis=1)
        return np.asarray(self.state_cost(drives[:, 1:]).mean(axis=0) + self.effort_weight * effort)

    def gradient(self, policy: LocalExperts, particles: Particles, clip: float) -> tuple[float, dict[str, Array]]:
        """The expected cost and its gradient, which is exact when `clip` is infinite."""
        steps, size, count = particles.errors.shape
        channels, limits = self.task.channels, self.task.channels.input_limits
        varied = channels.size if self.envelope.limited else len(channels.joints)  # only braking involves velocities
        drives = np.ascontiguousarray(simulate(policy, particles).swapaxes(0, 1))

        nudges = _NUDGE * np.eye(varied, dtype=np.float32)[:, :, None, None]
        states = drives[:varied, None, 1:]
        by_state = np.zeros((size, steps, count), np.float32)
        by_state[:varied] = self.state_cost(states + nudges) - self.state_cost(states - nudges)
        by_state /= 2 * _NUDGE
        by_input = drives[size:, :-1] * (2 * self.effort_weight / limits[:, None, None] ** 2).astype(np.float32)

        local = policy.linearised((drives[:size, :-1] + particles.errors.swapaxes(0, 1)).reshape(size, -1))
        feedback = np.ascontiguousarray(local.jacobian).reshape(-1, size, steps, count)
        sweep(particles.dynamics.jacobians(), feedback, by_state, by_input, self.scales, clip)
        return float(self._costs(drives).mean()), local.gradient(by_input.reshape(len(limits), -1) / (steps * count))
