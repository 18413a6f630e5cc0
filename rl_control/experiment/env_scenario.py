"""A scenario in which a model-free learner plays a Gymnasium environment."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Settings, setting
from rl_control.experiment.configuration import Configuration
from rl_control.experiment.settings import SeedSettings
from rl_control.learners.model_free import learner
from rl_control.learners.model_free.experience import MAX_ACTIONS, Problem

MAX_OBSERVATIONS = 4096
_CUSTOMARY = {"Pendulum-v1": -200.0}  # thresholds that Gymnasium does not state
_UNLIMITED = 1000  # steps in an episode, where neither the environment nor the user sets a limit


class EnvSettings(Settings):
    id: str = setting("CartPole-v1", "A Gymnasium id; module:id imports the module first", min_length=1, max_length=200)
    max_steps: int = setting(0, "Longest episode; 0 for the environment's own limit, or else 1000", ge=0, le=1_000_000)
    threshold: float | None = setting(None, "Mean return that solves it; if left out, the environment's own")
    copies: int = setting(1, "Environments that take turns within a round of learning", ge=1, le=256)


class PlaySettings(SeedSettings):
    max_steps: int = setting(
        500_000, "Give up after this many steps, failed tests included", ge=1, le=10**10, live=True
    )
    max_episodes: int = setting(100_000, "Or after this many episodes of training", ge=1, le=10**7, live=True)
    test_every: int = setting(1000, "Steps of training between tests; 0 for none", ge=0, le=10**10, live=True)
    confirmations: int = setting(100, "Episodes in the test that a policy must pass", ge=1, le=10_000, live=True)


@dataclass(frozen=True)
class EnvScenario(Configuration):
    TYPES: ClassVar[dict[str, tuple[type, dict[str, str]]]] = {"learner": (learner.ModelFree, learner.TYPES)}
    PLAIN = "env", "experiment"
    TRUTHS: ClassVar[dict[str, tuple[str, str]]] = {}

    learner: Any
    env: EnvSettings
    experiment: PlaySettings

    @classmethod
    def build(cls, name: str, values: Mapping[str, Any]) -> "EnvScenario":
        return cls.validate(name, values, cls.kinds(values) | {"env": EnvSettings, "experiment": PlaySettings})

    def outline(self) -> str:
        return f"up to {self.experiment.max_steps} steps of {self.env.id}"

    @property
    def learner_type(self) -> "type[learner.ModelFree]":
        return self.resolve("learner", self.types["learner"])

    def make_env(self, **options: Any) -> gymnasium.Env[Any, Any]:
        name = self.env.id
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                env = gymnasium.make(
                    name, max_episode_steps=self.env.max_steps or None, disable_env_checker=True, **options
                )
        except gymnasium.error.UnregisteredEnv:
            raise InputError(f"env.id: {name!r} is unknown; did you mean {_nearest_id(name)!r}?") from None
        except Exception as error:  # an environment can fail in any way
            raise InputError(f"env.id: cannot make {name!r}: {' '.join(str(error).split()):.400}") from None
        limited = env.spec and env.spec.max_episode_steps
        return env if limited else gymnasium.wrappers.TimeLimit(env, _UNLIMITED)

    def threshold(self, env: gymnasium.Env[Any, Any]) -> float | None:
        if self.env.threshold is not None or not env.spec:
            return self.env.threshold
        return _CUSTOMARY.get(env.spec.id, env.spec.reward_threshold)

    def problem(self, env: gymnasium.Env[Any, Any]) -> Problem:
        """Refuses what the learner cannot play."""
        seen, chosen, name = env.observation_space, env.action_space, self.env.id
        if not (isinstance(seen, Discrete) or (isinstance(seen, Box) and len(seen.shape) == 1)):
            raise InputError(f"env.id: observations must be vectors or discrete, and those of {name} are {seen!s:.100}")
        count, forces = gymnasium.spaces.flatdim(seen), self.learner.forces
        if count > MAX_OBSERVATIONS:
            raise InputError(f"env.id: {name} has {count} observed values, and the limit is {MAX_OBSERVATIONS}")
        if isinstance(chosen, Discrete) and chosen.n <= MAX_ACTIONS:
            if forces:
                raise InputError(f"learner.forces: {name} has discrete actions of its own, so leave this out")
            problem = Problem(count, np.arange(chosen.start, chosen.start + chosen.n), True)
        elif isinstance(chosen, Box) and len(chosen.shape) == 1 and chosen.is_bounded() and chosen.dtype.kind == "f":
            problem = Problem.bounded(count, chosen.low, chosen.high, forces)
        else:
            raise InputError(
                f"env.id: actions must be a bounded vector, or at most {MAX_ACTIONS} discrete ones, "
                f"and those of {name} are {chosen!s:.100}"
            )
        self.learner_type.check_problem(self.learner, problem)
        return problem


def _nearest_id(name: str) -> str:
    ids = {known.lower(): known for known in gymnasium.registry}
    return ids[nearest(name, ids)]


def period(env: gymnasium.Env[Any, Any]) -> float:
    """The seconds in a step. Gymnasium has no one name for that, and a game without time gets 1."""
    found = [getattr(env.unwrapped, name, None) for name in ("dt", "tau")]
    own = [float(value) for value in found if isinstance(value, float | int | np.floating) and 0 < value < np.inf]
    return own[0] if own else 1 / (env.metadata.get("render_fps") or 1)
