"""The model-free algorithms as `Learner`s: from a plant's trials to transitions, and from an actor to a proposal."""

from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.control.network import NetworkPolicy, features
from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.episode import Episode
from rl_control.core.errors import InputError
from rl_control.core.settings import Settings
from rl_control.learners.base import Learner, Proposal
from rl_control.learners.model_free import settings as declared
from rl_control.learners.model_free.experience import Problem, Transitions
from rl_control.models.base import Model
from rl_control.tasks.base import Task

if TYPE_CHECKING:
    from rl_control.learners.model_free.agents import Agent

MAX_PARAMETERS, MAX_MEMORY = 5_000_000, 2**31  # of a network; and bytes
_RECENT = 5  # trials that the next one is expected to resemble


class ModelFree(Learner):
    """On a plant, each policy carries the networks and optimisers that made it, and the trials are the replay memory.
    So an update depends only on the last policy and the trials, and a resumed run is the same as an unbroken one."""

    needs_model = False
    agent_path: ClassVar[tuple[str, str]]
    on_policy: ClassVar[bool] = False
    discrete: ClassVar[bool | None] = None
    """Whether its actions must be discrete, or must not be."""

    def __init__(self) -> None:
        self._episodes: list[Episode] = []
        self._agent: Agent | None = None
        self._held: tuple[int, Settings | None] = 0, None  # how many episodes the agent remembers, and for which task

    @classmethod
    def agent_type(cls) -> "type[Agent]":
        module, name = cls.agent_path
        return getattr(import_module(f"rl_control.learners.model_free.{module}"), name)

    @classmethod
    def check_problem(cls, settings: Any, problem: Problem) -> None:
        name = cls.__name__.upper()
        if cls.discrete and not problem.discrete:
            raise InputError(f"{name} needs discrete actions: list learner.forces, or use ppo or ddpg")
        if cls.discrete is False and problem.discrete:
            raise InputError(f"{name} needs continuous actions: empty any learner.forces, or use dqn or ppo")
        sizes = [problem.observations, *settings.layers(problem.observations), problem.outputs]
        if (count := sum(fan * width for fan, width in pairwise(sizes))) > MAX_PARAMETERS:
            raise InputError(
                f"learner.hidden: layers of {sizes} have {count:,} weights; the limit is {MAX_PARAMETERS:,}"
            )
        settings.check_work(count, sum(sizes))
        most = MAX_MEMORY // sum(part.nbytes for part in Transitions.zeros(1, problem))
        key = "train_every" if cls.on_policy else "memory"
        if getattr(settings, key) > most:
            raise InputError(f"learner.{key}: at most {most:,} of these transitions fit in the limit of 2 GiB")

    @classmethod
    def check(cls, settings: Any, task: Task, model: Settings) -> None:
        cls.check_problem(settings, _problem(task, settings))

    def prepare(self) -> None:
        self.agent_type()

    def agent(self, task: Task, settings: Any, rng: np.random.Generator) -> "Agent":
        """One that has learned nothing."""
        return self.agent_type()(_problem(task, settings), settings, rng)

    def observe(self, episode: Episode) -> None:
        self._episodes.append(episode)

    def explore(self, task: Task, settings: Any, rng: np.random.Generator) -> Proposal:
        return Proposal(
            self._policy(self.agent(task, settings, rng), task, settings, rng),
            task.settings.steps,
        )

    def update(
        self,
        model: Model | None,
        previous: Policy | None,
        task: Task,
        envelope: Envelope,
        settings: Any,
        rng: np.random.Generator,
    ) -> Proposal:
        starting, learning, exploring = rng.spawn(3)
        if not isinstance(previous, NetworkPolicy) or self._agent is None:
            self._agent, self._held = self.agent(task, settings, starting), (0, None)
        agent, learned = self._agent, 0
        if isinstance(previous, NetworkPolicy):
            agent.restore(previous.arrays, settings)
            learned = int(previous.arrays["trials"][0])
        if not self.on_policy and self._held != (learned, task.settings):
            agent.forget(settings)
            for episode in self._episodes[:learned]:
                agent.remember(_transitions(episode, task, _applied(episode, agent.problem)))
        self._held = 0, None
        for episode in self._episodes[learned:]:
            if not self.on_policy:
                choices = _applied(episode, agent.problem)
            elif episode.explorer and isinstance(previous, NetworkPolicy):
                choices = _drawn(episode, previous)
            else:
                continue
            agent.learn(_transitions(episode, task, choices), 1, settings, learning)
        self._held = len(self._episodes), task.settings

        success, cost = _outlook(self._episodes[-_RECENT:], task)
        steps = task.settings.steps
        return Proposal(self._policy(agent, task, settings, exploring), steps, steps, success, cost)

    def _policy(self, agent: "Agent", task: Task, settings: Any, rng: np.random.Generator) -> NetworkPolicy:
        form, arrays = agent.actor(settings).parts()
        arrays |= {name: array.copy() for name, array in agent.state(with_memory=self.on_policy).items()}
        arrays |= {
            "target": task.target,
            "seed": rng.integers(2**63, size=1),
            "trials": np.array([len(self._episodes)]),
        }
        return NetworkPolicy(task.channels, task.settings.dt, arrays, form)


def _problem(task: Task, settings: Any) -> Problem:
    channels = task.channels
    count, limits = channels.size + len(channels.angles), channels.input_limits
    return Problem.bounded(count, -limits, limits, settings.forces)


def _transitions(episode: Episode, task: Task, choices: Array) -> Transitions:
    """The policy's view of each step. The reward is 1 minus the cost of the smoothed state that it led to."""
    seen, after = features(episode.observed, task.target, task.channels), episode.states[1:].T
    terminated = task.forfeited(episode.observed[1:].T)
    cut = terminated | (np.arange(episode.steps) == episode.steps - 1)
    parts = seen[:-1], choices, 1 - task.cost(after), seen[1:], terminated, cut
    return Transitions(*(np.ascontiguousarray(part, np.float32) for part in parts))


def _applied(episode: Episode, problem: Problem) -> Array:
    """The choices nearest to the commands that the guard let through."""
    if problem.discrete:
        return np.linalg.norm(episode.inputs[:, None] - problem.actions, axis=2).argmin(axis=1)[:, None]
    return episode.inputs / problem.actions[1]


def _drawn(episode: Episode, policy: NetworkPolicy) -> Array:
    """The choices before any limit or guard changed them, as a likelihood needs. The policy's seed repeats them."""
    policy.explore()
    return np.array([policy.choose(state) for state in episode.observed[:-1]]).reshape(episode.steps, -1)


def _outlook(episodes: Sequence[Episode], task: Task) -> tuple[float, float]:
    """The share of these that lasted and ended in the goal, and their mean cost. A step that never came costs 1."""
    steps = task.settings.steps
    reached = [episode.steps >= steps and bool(task.in_goal(episode.states[-1])) for episode in episodes]
    gains = [(1 - task.cost(episode.states[1 : steps + 1].T)).sum() / steps for episode in episodes]
    return sum(reached) / _RECENT, 1 - float(np.mean(gains))


class Dqn(ModelFree):
    settings_type, agent_path, discrete = declared.DqnSettings, ("dqn", "DqnAgent"), True


class Ddpg(ModelFree):
    settings_type, agent_path, discrete = declared.DdpgSettings, ("ddpg", "DdpgAgent"), False


class Ppo(ModelFree):
    settings_type, agent_path, on_policy = declared.PpoSettings, ("policy_gradient", "PpoAgent"), True


class Reinforce(ModelFree):
    settings_type, agent_path, on_policy = declared.ReinforceSettings, ("policy_gradient", "ReinforceAgent"), True


TYPES = {kind.__name__.lower(): f"{__name__}:{kind.__name__}" for kind in (Dqn, Ppo, Ddpg, Reinforce)}
