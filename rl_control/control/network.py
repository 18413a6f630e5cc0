"""What model-free learners leave: an actor that drives a plant, or one that plays a Gymnasium environment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rl_control.control.actor import Actor
from rl_control.control.policy import Policy
from rl_control.core import stored
from rl_control.core.arrays import Array, as_state
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels


def features(states: Array, target: Array, channels: Channels) -> Array:
    """Offsets from the target, (..., feature), with a sine and a cosine for each angle."""
    offsets = states - target
    angles = offsets[..., channels.angles]
    offsets[..., channels.angles] = np.sin(angles)
    return np.concatenate([offsets, np.cos(angles)], axis=-1).astype(np.float32)


class NetworkPolicy(Policy):
    """Besides the actor's, the arrays are the `target`, a `seed` for exploring, and the learner's own state."""

    kind = "policy/network"

    def __init__(self, channels: Channels, dt: float, arrays: dict[str, Array], form: dict[str, Any]) -> None:
        self.actor, self._form = Actor.from_parts(form, arrays), form
        super().__init__(channels, dt, arrays)

    def reset(self) -> None:
        self._rng: np.random.Generator | None = None

    def explore(self) -> None:
        self._rng = np.random.default_rng(self.arrays["seed"])

    def choose(self, state: Any) -> Any:
        return self.actor.choose(
            features(self.channels.as_state(state), self.arrays["target"], self.channels), self._rng
        )

    def act(self, state: Any) -> Array:
        return np.clip(self.actor.action(self.choose(state)), -self.channels.input_limits, self.channels.input_limits)

    def skip(self, steps: int) -> None:
        for _ in range(steps):
            self.actor.noise(1, self._rng)

    def to_artifact(self) -> Artifact:
        return Artifact(self.kind, super().to_artifact().manifest | {"actor": self._form}, self.arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> Policy:
        facts, arrays = artifact.manifest, artifact.arrays
        channels = stored.channels(facts)
        stored.array(arrays, "target", channels.size)
        stored.indices(arrays, "seed", 2**63, 1)
        stored.array(arrays, "actions", None, len(channels.inputs))
        return cls(channels, stored.time_step(facts), arrays, facts["actor"]).tried()


def one_hot(observation: Any, first: int, count: int) -> Array:
    if not first <= observation < first + count:
        raise ValueError(f"an observation is a whole number from {first} to {first + count - 1}; got {observation}")
    return (np.arange(first, first + count) == observation).astype(np.float32)


@dataclass(frozen=True)
class EnvPolicy:
    """`first` is the least observation where they are discrete, and None where they are vectors."""

    env: str
    dt: float
    first: int | None
    actor: Actor

    kind = "policy/environment"

    def reset(self) -> None:
        """It remembers nothing."""

    def act(self, observation: Any) -> Any:
        """The action that the environment's `step` expects."""
        count = int(self.actor.sizes[0])
        if self.first is None:
            seen = as_state(observation, [f"observation {index}" for index in range(count)])
        else:
            seen = one_hot(observation, self.first, count)
        action = self.actor.action(self.actor.choose(seen))
        return action.copy() if action.ndim else int(action)

    def to_artifact(self) -> Artifact:
        form, arrays = self.actor.parts()
        return Artifact(self.kind, {"env": self.env, "dt": self.dt, "first": self.first, "actor": form}, arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "EnvPolicy":
        facts = artifact.manifest
        first = None if facts["first"] is None else stored.number(facts, "first", -(2**62), 2**62, whole=True)
        env, dt = stored.typed(str, facts["env"]), stored.number(facts, "dt", 0, np.inf)
        return cls(env, dt, first, Actor.from_parts(facts["actor"], artifact.arrays))
