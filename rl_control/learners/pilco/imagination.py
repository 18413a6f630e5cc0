"""Where particles start, and what disturbs them, judging by experience alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rl_control.core.arrays import Array, rms
from rl_control.core.episode import Episode
from rl_control.learners.pilco.objective import Particles
from rl_control.models.base import Model
from rl_control.tasks.base import Task

# Of each state's scale: how much wider than expected training particles start, in turn.
_MARGINS = 0.01, 0.01, 0.01, 0.1
_PUSH, _RECOVERY = 0.06, 0.7  # of each velocity's scale; and the seconds that follow it
_DOUBT = 0.25  # the most by which the log of an input's strength is off: 22% weaker to 28% stronger


class Caution(NamedTuple):
    """How far feedback may rely on the estimated state."""

    stiffest: float  # the greatest weight on the distance from a path
    wander: float  # how far a plant that is held at the target is taken to move about, in scales


_PROMPT = Caution(np.inf, 0.05)
# Velocities that are inferred from positions lag, and particles take that for noise. Stiff feedback then does well in
# the model and shakes the plant, and so does feedback that tries to cancel dry friction.
_LAGGING = Caution(2.0, 0.2)


class Imagination:
    def __init__(self, model: Model, task: Task, episodes: Sequence[Episode]) -> None:
        self.model, self.task = model, task
        channels = task.channels
        states = np.vstack([episode.states for episode in episodes])
        # A recording starts anywhere, and did not pass through the estimator.
        trials = [episode for episode in episodes if not episode.recorded]
        firsts = np.array([episode.states[0] for episode in trials] or task.starts(8, np.random.default_rng(0)).T)
        self._first_states = channels.difference(firsts.T, np.zeros(channels.size))
        # The smoothed state shares the filter's errors in part, so their difference understates them.
        errors = rms(np.vstack([episode.observed - episode.states for episode in trials])) if trials else model.noise
        self._observation_error = np.maximum(np.maximum(1.5 * errors, model.disturbance / 2), episodes[-1].noise)

        joints = len(channels.joints)
        self.caution = _LAGGING if trials and (errors > episodes[-1].noise)[joints:].any() else _PROMPT
        speeds = np.maximum(rms(states[:, joints:]), 0.1)
        # Relative to its speed, a slider is given as much room as an angle has in one radian.
        pace = speeds[channels.angles].mean() if len(channels.angles) else 1.0
        reach = np.minimum(2 * speeds / pace, channels.position_limits)
        reach[channels.angles] = 1
        memory = np.resize(2 * channels.input_limits, model.size - channels.size)
        self.scales: Array = np.concatenate([reach, speeds, memory])
        self.start: Array = self.padded(np.mean(self._starts(256, np.random.default_rng(0)), axis=1))
        self.target: Array = self.padded(task.target)

    def padded(self, values: Array) -> Array:
        """The plant's states with zeros for the remembered inputs."""
        return np.concatenate([values, np.zeros((self.model.size - len(values), *values.shape[1:]))])

    def test(self, steps: int, count: int, rng: np.random.Generator) -> Particles:
        """Particles that start as real trials do."""
        return self._particles(self._starts(count, rng), steps, rng)

    def training(self, steps: int, count: int, rng: np.random.Generator) -> Particles:
        """Particles that start worse than real trials do, some far worse, and are pushed shortly before their end.

        Each answers its inputs more weakly or strongly than the model does, as a heavier or a lighter plant would.
        """
        starts = self._starts(count, rng)
        jitter = np.resize(_MARGINS, count) * self.scales[: len(starts), None] * rng.standard_normal(starts.shape)
        particles, velocities = self._particles(starts + jitter, steps, rng), slice(len(starts) // 2, len(starts))
        pushes = _PUSH * self.scales[velocities, None] * rng.standard_normal((len(starts) // 2, count))
        particles.disturbances[max(0, steps - round(_RECOVERY / self.model.dt)), velocities] += pushes
        particles.strengths[len(starts) :] = np.exp(rng.permutation(np.linspace(-_DOUBT, _DOUBT, count)))
        return particles

    def _starts(self, count: int, rng: np.random.Generator) -> Array:
        """Half as the task declares; half about where trials really began, which on a rig is less tidy."""
        starts = self.task.starts(count, rng)
        starts[:, ::2] = rng.choice(self._first_states, (count + 1) // 2, axis=1)
        return starts

    def _particles(self, starts: Array, steps: int, rng: np.random.Generator) -> Particles:
        shape = 2, steps, self.model.size, starts.shape[1]
        deviations = np.array([self.padded(self._observation_error), self.padded(self.model.disturbance)], np.float32)
        errors, disturbances = rng.standard_normal(shape, np.float32) * deviations[:, None, :, None]
        strengths = np.ones((self.model.size + len(self.task.channels.inputs), shape[3]), np.float32)
        dynamics = self.model.dynamics(steps, shape[3], rng)
        return Particles(dynamics, self.padded(starts), errors, disturbances, strengths)
