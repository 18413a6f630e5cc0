"""The interfaces of a model, and of the functions drawn from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

from rl_control.core.arrays import Array, as_inputs
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels
from rl_control.core.episode import Episode
from rl_control.core.settings import Settings


class Dynamics(Protocol):
    """One transition function for each particle, over a rollout of a fixed length.

    A particle's state is the plant's, followed by the past inputs that are still to take effect, newest first.
    """

    def step(self, index: int, drive: Array, out: Array) -> None:
        """Write the next states into `out`. `drive` is (state + input, particles), in float32."""

    def jacobians(self) -> Array:
        """d next state / d drive for each step taken: (steps, state, state + input, particles)."""


class Model(ABC):
    """A fitted belief about how a plant moves."""

    channels: Channels
    dt: float
    delay: float
    """Seconds from a measurement to the effect of the command that answered it."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The length of a particle's state."""

    @property
    @abstractmethod
    def disturbance(self) -> Array:
        """The standard deviation of what a step adds at random to each of the plant's states."""

    @abstractmethod
    def dynamics(self, steps: int, particles: int, rng: np.random.Generator | None = None) -> Dynamics:
        """Whole functions drawn from the posterior, or its mean for every particle when `rng` is None."""

    @abstractmethod
    def to_artifact(self) -> Artifact: ...

    def rollout(self, x0: Any, inputs: Any) -> Array:
        """The mean state after each input, (steps, state). Inputs before the first count as zero."""
        width = len(self.channels.inputs)
        efforts = as_inputs(inputs, width)
        start = self.channels.as_state(x0)
        reduced = self.channels.difference(start, np.zeros_like(start))  # whole turns would cost precision
        drive = np.zeros((len(efforts) + 1, self.size + width, 1), np.float32)
        drive[0, : len(start), 0], drive[:-1, self.size :, 0] = reduced, efforts
        mean = self.dynamics(len(efforts), 1)
        for index in range(len(efforts)):
            mean.step(index, drive[index], drive[index + 1, : self.size])
        return np.asarray(drive[1:, : len(start), 0] + (start - reduced))


class ModelFitter(ABC):
    """What `model.type` names: a way to fit a `Model`."""

    settings_type: ClassVar[type[Settings]]

    def __init__(self, channels: Channels, dt: float) -> None:
        self.channels, self.dt = channels, dt

    @abstractmethod
    def prepare(self) -> None:
        """Do slow one-off work, such as imports, before the first fit."""

    @abstractmethod
    def fit(self, episodes: Sequence[Episode], settings: Any) -> Model: ...
