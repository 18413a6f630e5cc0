"""What the algorithms share. An agent knows transitions only, so a plant and an environment are alike to it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from rl_control.control.actor import Actor, Head
from rl_control.core import stored
from rl_control.core.arrays import Array
from rl_control.learners.model_free.experience import Problem, Transitions
from rl_control.learners.model_free.mlp import Mlp
from rl_control.learners.model_free.replay import Batch, Replay
from rl_control.learners.model_free.scaling import Scaling
from rl_control.learners.model_free.settings import NetworkSettings, ReplaySettings


class Agent(ABC):
    """The first of the `networks` chooses the actions. Settings come with each call, as they are live."""

    whole_episodes: ClassVar[bool] = False
    """Whether a round must wait for the episode in progress to end."""
    networks: dict[str, Mlp]

    def __init__(self, problem: Problem, settings: NetworkSettings, rng: np.random.Generator) -> None:
        self.problem, self.scaling = problem, Scaling(problem.observations)
        self.episodes = self.updates = self.idle = 0  # the last counts steps that no round has used yet
        self.forget(settings)

    @abstractmethod
    def exploration(self, settings: Any) -> tuple[Head, Array]:
        """The actor's head, and its spread."""

    @abstractmethod
    def learn(self, steps: Transitions, episodes: int, settings: Any, rng: np.random.Generator) -> None:
        """Take in `steps`, in which so many `episodes` ended, and make the updates that are due."""

    @abstractmethod
    def forget(self, settings: Any) -> None:
        """Empty the memory."""

    @abstractmethod
    def remember(self, steps: Transitions) -> None: ...

    @abstractmethod
    def memory(self) -> Transitions: ...

    def actor(self, settings: Any) -> Actor:
        """It shares the network's parameters, so it changes with them."""
        network, (head, spread) = next(iter(self.networks.values())), self.exploration(settings)
        parts = network.parameters, network.sizes, self.scaling.normaliser, self.problem.actions, spread
        return Actor(head, network.tanh, *parts)

    def state(self, with_memory: bool) -> dict[str, Array]:
        arrays = self._arrays() | {"counts": np.array([self.episodes, self.updates, self.idle])}
        if with_memory:
            arrays |= {f"memory.{name}": part for name, part in self.memory()._asdict().items()}
        return arrays

    def restore(self, state: Mapping[str, Array], settings: NetworkSettings) -> None:
        for name, array in self._arrays().items():
            array[...] = stored.array(state, name, *array.shape, dtype=array.dtype)
        self.episodes, self.updates, self.idle = stored.indices(state, "counts", 2**62, 3).tolist()
        if "memory.cut" in state:
            count, empty = len(state["memory.cut"]), Transitions.zeros(0, self.problem)._asdict()
            steps = Transitions._make(
                stored.array(state, f"memory.{name}", count, *like.shape[1:], dtype=like.dtype)
                for name, like in empty.items()
            )
            if self.problem.discrete and not np.isin(steps.choices, range(self.problem.outputs)).all():
                raise ValueError("memory.choices are not among the actions")  # the kernels index by them
            self.forget(settings)
            self.remember(steps)

    def _arrays(self) -> dict[str, Array]:
        parts: dict[str, Mlp | Scaling] = {**self.networks, "scaling": self.scaling}
        return {f"{owner}.{name}": array for owner, part in parts.items() for name, array in part.state().items()}


class ReplayAgent(Agent):
    """Learns from any policy's steps, drawn at random from a replay memory."""

    @abstractmethod
    def descend(self, batch: Batch, settings: Any) -> None:
        """One gradient step."""

    def forget(self, settings: ReplaySettings) -> None:
        self._replay = Replay(settings.memory, self.problem)

    def remember(self, steps: Transitions) -> None:
        self._replay.add(steps)

    def memory(self) -> Transitions:
        return self._replay.contents()

    def learn(self, steps: Transitions, episodes: int, settings: ReplaySettings, rng: np.random.Generator) -> None:
        self.remember(steps)
        if settings.normalise:
            self.scaling.absorb(steps)
        self.episodes += episodes
        if self.episodes >= settings.random_episodes:
            rounds, self.idle = divmod(self.idle + len(steps.rewards), settings.train_every)
            for _ in range(rounds * settings.updates):
                self.updates += 1
                sizes = settings.batch_size, settings.lookahead, settings.discount
                self.descend(self._replay.draw(*sizes, self.scaling, rng), settings)
