"""The interface of a policy."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from rl_control.core import stored
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels


class Policy(ABC):
    """Chooses an input once every `dt` seconds. All that it has learned is in `arrays`."""

    kind: ClassVar[str]

    def __init__(self, channels: Channels, dt: float, arrays: dict[str, Array]) -> None:
        self.channels, self.dt, self.arrays = channels, dt, arrays
        self.reset()

    @abstractmethod
    def reset(self) -> None:
        """Forget the past, before a new episode."""

    def explore(self) -> None:  # noqa: B027
        """Until the next `reset`, take the risks that its learner wants taken."""

    @property
    def lost(self) -> bool:
        """Whether it has given up on this episode. A trial then ends."""
        return False

    @abstractmethod
    def act(self, state: Any) -> Array:
        """The inputs, within their limits, for one measured state whose angles may be wrapped or not."""

    def skip(self, steps: int) -> None:  # noqa: B027
        """Be told that so many steps have gone by without `act`, under the last input."""

    def to_artifact(self) -> Artifact:
        return Artifact(self.kind, {"channels": self.channels.to_json(), "dt": self.dt}, self.arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "Policy":
        channels, dt = stored.channels(artifact.manifest), stored.time_step(artifact.manifest)
        for name, array in artifact.arrays.items():
            if name != "forecast":  # which is only drawn
                (stored.positive if name == "scales" else stored.array)(artifact.arrays, name, *[None] * array.ndim)
        return cls(channels, dt, artifact.arrays).tried()

    def tried(self) -> "Policy":
        """Itself, once it has acted: arrays that do not agree must fail as the file is opened, not on a robot."""
        effort = self.act(np.zeros(self.channels.size))
        if np.shape(effort) != self.channels.input_limits.shape or not np.isfinite(effort).all():
            raise ValueError("it does not give a finite value for each input")
        self.reset()
        return self
