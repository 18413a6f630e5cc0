"""Stepping Gymnasium environments under an actor."""

import math
from typing import Any

import gymnasium
import numpy as np

from rl_control.control.actor import Actor
from rl_control.control.network import one_hot
from rl_control.core.arrays import Array
from rl_control.core.errors import RunError
from rl_control.experiment.env_history import Play
from rl_control.learners.model_free.experience import Problem, Transitions
from rl_control.learners.model_free.kernels import compiled_respond

Ended = dict[int, Play]
"""Episodes, by how many of the steps that come with them had been made when each ended."""


def first_observation(env: gymnasium.Env[Any, Any]) -> int | None:
    space = env.observation_space
    return int(space.start) if isinstance(space, gymnasium.spaces.Discrete) else None


class Player:
    """One environment, which is reset by hand: an automatic reset would add a false transition."""

    def __init__(self, env: gymnasium.Env[Any, Any], problem: Problem, rng: np.random.Generator) -> None:
        self._env, self._problem, self._rng, self._first = env, problem, rng, first_observation(env)
        self._play: Play | None = None
        self._seen = np.zeros(0, np.float32)
        self.steps = 0

    def collect(self, actor: Actor, noise: Array, most: float = math.inf) -> tuple[Transitions, Ended]:
        """A step for each row of `noise`, or until `most` episodes have ended. It also gives those that did."""
        steps = observations, choices, rewards, following, terminated, cut = Transitions.zeros(
            len(noise), self._problem
        )
        ended: Ended = {}
        network = actor.parameters, actor.sizes, actor.tanh, actor.head == "squashed", actor.normaliser
        step, play, seen, count = self._env.step, self._play, self._seen, 0
        actions = actor.actions.tolist() if actor.actions.ndim == 1 else None  # environments check an int quickest
        try:
            for row, disturbance in enumerate(noise):
                if play is None:
                    play = Play(int(self._rng.integers(2**63)))
                    seen = self._encoded(self._env.reset(seed=play.seed)[0])
                observations[row] = seen
                choices[row] = choice = actor.choice(compiled_respond(*network, observations[row], disturbance))
                play.actions.append(action := actions[choice] if actions else actor.action(choice))
                seen, reward, over, truncated, _ = step(action if actions else action.copy())
                following[row] = seen = self._encoded(seen)
                rewards[row] = reward = reward if isinstance(reward, float) else np.asarray(reward).item()
                play.total, count = play.total + float(reward), row + 1
                if over or truncated:
                    terminated[row], cut[row] = over, 1
                    ended[count], play = play, None
                    if len(ended) >= most:
                        break
        except SystemError:
            raise
        except Exception as error:  # an environment can fail in any way
            raise RunError(f"the environment failed, or broke its own spaces: {error!r:.400}") from None
        self._play, self._seen, self.steps = play, seen, self.steps + count
        if not math.isfinite(following.sum() + rewards.sum()):
            raise RunError("the environment gave an observation or a reward that is not finite")
        return steps if count == len(noise) else Transitions(*(part[:count] for part in steps)), ended

    def finish(self, actor: Actor, exploring: np.random.Generator | None = None) -> tuple[Transitions, Ended]:
        """The rest of the episode in progress, or else a new one."""
        parts = []
        while True:
            steps, ended = self.collect(actor, actor.noise(256, exploring), most=1)
            parts.append(steps)
            if ended:
                steps = Transitions.joined(parts)
                return steps, {len(steps.cut): ended.popitem()[1]}

    def episode(self, actor: Actor) -> Play:
        """Without exploring."""
        return self.finish(actor)[1].popitem()[1]

    def _encoded(self, observation: Any) -> Array:
        return observation if self._first is None else one_hot(observation, self._first, self._problem.observations)
