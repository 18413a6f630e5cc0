"""REINFORCE with a baseline (Williams, 1992) and proximal policy optimisation (Schulman et al., 2017)."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from rl_control.control.actor import Head
from rl_control.core.arrays import Array
from rl_control.learners.model_free.agents import Agent
from rl_control.learners.model_free.experience import Problem, Transitions
from rl_control.learners.model_free.mlp import Mlp
from rl_control.learners.model_free.settings import GradientSettings, PpoSettings, ReinforceSettings

_BASELINE_STEPS = 8  # of REINFORCE's baseline in a round; with one, it would trail the policy


class Round(NamedTuple):
    """`likelihoods` are the logarithms, under the policy that made the choices. Observations and returns are scaled."""

    observations: Array
    choices: Array
    likelihoods: Array
    advantages: Array
    returns: Array


@njit("(f4[::1], f4[::1], f8)", cache=True)
def discounted_sums(terms: Array, cut: Array, factor: float) -> Array:
    sums, total = np.empty_like(terms), 0.0
    for row in range(len(terms) - 1, -1, -1):
        sums[row] = total = terms[row] + factor * (1 - cut[row]) * total
    return sums


class GradientAgent(Agent):
    """Learns only from its present policy's steps. The actor's extra parameters are an action's log deviations."""

    def __init__(self, problem: Problem, settings: GradientSettings, rng: np.random.Generator) -> None:
        super().__init__(problem, settings, rng)
        layers, extra = [problem.observations, *settings.layers(problem.observations)], problem.outputs
        self._actor = Mlp([*layers, problem.outputs], settings, rng, last=0.01, extra=0 if problem.discrete else extra)
        self._critic = Mlp([*layers, 1], settings, rng)
        self._actor.extra[:] = np.log(settings.exploration)
        self.networks = {"actor": self._actor, "critic": self._critic}

    @abstractmethod
    def improve(self, steps: Transitions, settings: Any, rng: np.random.Generator) -> None: ...

    def exploration(self, settings: GradientSettings) -> tuple[Head, Array]:
        return "logits" if self.problem.discrete else "mean", np.exp(self._actor.extra)

    def forget(self, settings: GradientSettings) -> None:
        self._pending = [Transitions.zeros(0, self.problem)]

    def remember(self, steps: Transitions) -> None:
        self._pending.append(steps)

    def memory(self) -> Transitions:
        steps = Transitions.joined(self._pending)
        steps.cut[-1:] = 1
        return steps

    def learn(self, steps: Transitions, episodes: int, settings: GradientSettings, rng: np.random.Generator) -> None:
        self.remember(steps)
        self.episodes, self.idle = self.episodes + episodes, self.idle + len(steps.rewards)
        if self.idle >= settings.train_every:
            steps, self.idle = self.memory(), 0
            self.forget(settings)
            self.improve(steps, settings, rng)

    def assess(self, steps: Transitions, settings: GradientSettings, trace_decay: float) -> Round:
        """Generalised advantage estimation. The likelihoods come first, as new scales change the policy a little."""
        observations = self.scaling(steps.observations)
        likelihoods = self._likelihoods(observations, steps.choices)[0]
        values, later = self._critic(observations)[:, 0], self._critic(self.scaling(steps.following))[:, 0]
        rewards = steps.rewards
        if settings.normalise:
            self.scaling.absorb(steps)
            rewards = rewards * (self.scaling.reward_factor * (1 - settings.discount) ** 0.5)
        surprises = rewards + settings.discount * (1 - steps.terminated) * later - values
        advantages = discounted_sums(surprises, steps.cut, settings.discount * trace_decay)
        standard = (advantages - advantages.mean()) / (advantages.std() + np.float32(1e-8))
        return Round(self.scaling(steps.observations), steps.choices, likelihoods, standard, values + advantages)

    def climb(self, batch: Round, clip: float, settings: GradientSettings) -> None:
        """One step up the mean of min(rho A, clip(rho) A), for the likelihood ratio rho, plus the entropy's reward."""
        likelihoods, by_output, logarithms = self._likelihoods(batch.observations, batch.choices)
        count, ratios = len(likelihoods), np.exp(np.minimum(likelihoods - batch.likelihoods, 20))
        free = np.sign(batch.advantages) * (ratios - 1) <= clip
        pulls = (batch.advantages * ratios * free / -count)[:, None]
        slopes = pulls * by_output
        if not self.problem.discrete:
            squares = (by_output * np.exp(self._actor.extra)) ** 2
            self._actor.extra_gradient[:] = (pulls * (squares - 1)).sum(axis=0) - settings.entropy_weight
        elif settings.entropy_weight:
            terms = np.exp(logarithms) * logarithms
            slopes += (terms - np.exp(logarithms) * terms.sum(axis=1, keepdims=True)) * (
                settings.entropy_weight / count
            )
        self._actor.descend(slopes, settings)
        self.updates += 1

    def fit_values(self, batch: Round, settings: GradientSettings) -> None:
        self._critic.descend((self._critic(batch.observations) - batch.returns[:, None]) / len(batch.returns), settings)

    def _likelihoods(self, observations: Array, choices: Array) -> tuple[Array, Array, Array]:
        """Each choice's log likelihood, its slope in the outputs, and that of every discrete action."""
        outputs = self._actor(observations)
        if not self.problem.discrete:
            precision = np.exp(-self._actor.extra)
            offsets = (choices - outputs) * precision
            return -(offsets * offsets / 2 + self._actor.extra).sum(axis=1), offsets * precision, outputs
        logarithms, taken = _log_softmax(outputs), (np.arange(len(outputs)), choices[:, 0].astype(np.intp))
        slopes = -np.exp(logarithms)
        slopes[taken] += 1
        return logarithms[taken], slopes, logarithms


@njit("(f4[:, ::1],)", cache=True)
def _log_softmax(logits: Array) -> Array:
    """NumPy is slow along an axis this short."""
    result = np.empty_like(logits)
    for row in range(len(logits)):
        top, total = logits[row].max(), np.float32(0)
        for logit in logits[row]:
            total += np.exp(logit - top)
        np.subtract(logits[row], top + np.log(total), result[row])
    return result


class ReinforceAgent(GradientAgent):
    """One step on whole episodes' returns. Where a time limit ended one, the baseline stands in for the rest."""

    whole_episodes = True

    def improve(self, steps: Transitions, settings: ReinforceSettings, rng: np.random.Generator) -> None:
        batch = self.assess(steps, settings, trace_decay=1)
        self.climb(batch, np.inf, settings)
        for _ in range(_BASELINE_STEPS):
            self.fit_values(batch, settings)


class PpoAgent(GradientAgent):
    def improve(self, steps: Transitions, settings: PpoSettings, rng: np.random.Generator) -> None:
        whole, count = self.assess(steps, settings, settings.trace_decay), len(steps.rewards)
        for _ in range(settings.epochs):
            for rows in np.array_split(rng.permutation(count), -(-count // settings.batch_size)):
                batch = Round(*(part.take(rows, 0) for part in whole))
                self.climb(batch, settings.clip, settings)
                self.fit_values(batch, settings)
