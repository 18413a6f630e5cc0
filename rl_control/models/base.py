"""The interfaces of a model, and of the functions drawn from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np

from rl_control.core.arrays import Array, as_inputs, as_state, wrap
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels, Space
from rl_control.core.episode import Episode
from rl_control.core.settings import Settings
from rl_control.plants.base import Plant

Fitter = TypeVar("Fitter", bound="ModelFitter")

_DRAWS, _AT_ONCE = 48, 500  # particles behind a band, and in one batch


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

    @property
    def space(self) -> Space:
        return self.channels.space

    @property
    def memory(self) -> int:
        """How many past inputs still matter."""
        return (self.size - len(self.space.states)) // len(self.space.inputs)

    @property
    def noise(self) -> Array:
        """The standard deviation of the error with which each state was measured."""
        return self.disturbance / 2

    @property
    def calibration(self) -> Array:
        """A factor on each state's band."""
        return np.ones(len(self.space.states))

    def widen(self, factors: Array) -> None:  # noqa: B027
        """Scale the bands, in a model that can."""

    @property
    def findings(self) -> dict[str, Any]:
        """What the fit has to tell, as JSON."""
        return {}

    def earlier(self, first: Array) -> Array:
        """What the input is taken to have been before a rollout that begins with `first`."""
        return np.zeros_like(first)

    def rollout(self, x0: Any, inputs: Any) -> Array:
        """The mean state after each input, (steps, state)."""
        return self.paths(*self._one(x0, inputs))[..., 0]

    def band(self, x0: Any, inputs: Any) -> Array:
        """How far on each side of that rollout 95% of measurements should lie, (steps, state)."""
        return self.bands(*self._one(x0, inputs))[..., 0]

    def _one(self, x0: Any, inputs: Any) -> tuple[Array, Array]:
        efforts = as_inputs(inputs, len(self.space.inputs))
        before = np.repeat(self.earlier(efforts[:1]), self.memory, axis=0)
        return as_state(x0, self.space.states)[:, None], np.vstack([before, efforts])[..., None]

    def paths(self, starts: Array, commands: Array, rng: np.random.Generator | None = None) -> Array:
        """States (steps, state, batch), from starts (state, batch) and commands (memory + steps, input, batch).

        With `rng`, each follows its own function drawn from the posterior, and is disturbed.
        """
        (n, count), memory, angles = starts.shape, self.memory, list(self.space.angles)
        turns = np.zeros_like(starts)  # they would cost precision
        turns[angles] = starts[angles] - wrap(starts[angles])
        steps = max(0, len(commands) - memory)
        drive = np.zeros((steps + 1, self.size + commands.shape[1], count), np.float32)
        drive[0, :n], drive[:-1, self.size :] = starts - turns, commands[memory:]
        if steps:
            drive[0, n : self.size] = commands[:memory][::-1].reshape(-1, count)
        dynamics = self.dynamics(steps, count, rng)
        for index in range(steps):
            dynamics.step(index, drive[index], drive[index + 1, : self.size])
            if rng:
                drive[index + 1, :n] += self.disturbance[:, None] * rng.standard_normal((n, count))
        return np.asarray(drive[1:, :n] + turns)

    def bands(self, starts: Array, commands: Array) -> Array:
        """The half width of the 95% band about `paths`, for starts and later states that are measured."""
        rng, noise, deviations = np.random.default_rng(0), self.noise[:, None], []
        for part in np.array_split(np.arange(starts.shape[1]), -(-starts.shape[1] * _DRAWS // _AT_ONCE)):
            many = np.repeat(part, _DRAWS)
            blurred = starts[:, many] + noise * rng.standard_normal((len(starts), len(many)))
            drawn = self.paths(blurred, commands[..., many], rng)
            quantiles = np.quantile(drawn.reshape(*drawn.shape[:2], len(part), _DRAWS), [0.07, 0.93], axis=3)
            deviations.append((quantiles[1] - quantiles[0]) / 2.95)  # a few lost particles would swamp a variance
        return np.asarray(1.96 * self.calibration[:, None] * np.hypot(np.concatenate(deviations, axis=2), noise))


class ModelFitter(ABC):
    """What `model.type` names: a way to fit a `Model`. Make one with `of`."""

    settings_type: ClassVar[type[Settings]]
    plant: Any
    """What the user believes of the plant."""

    def __init__(self, channels: Channels, dt: float) -> None:
        self.channels, self.dt = channels, dt

    @classmethod
    def of(cls: type[Fitter], plant: Any, dt: float) -> Fitter:
        """For a plant with joints; or for a control-affine one, which has no `channels`."""
        channels: Any = plant.channels if isinstance(plant, Plant) else None
        fitter = cls(channels, dt)
        fitter.plant = plant
        return fitter

    def check(self, settings: Any) -> None:  # noqa: B027
        """Raise `InputError` if the settings do not suit the plant."""

    @abstractmethod
    def prepare(self) -> None:
        """Do slow one-off work, such as imports, before the first fit."""

    @abstractmethod
    def fit(self, episodes: Sequence[Episode], settings: Any) -> Model: ...
