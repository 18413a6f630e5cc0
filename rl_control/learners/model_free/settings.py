"""The model-free learners' settings."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from rl_control.core.errors import require_within
from rl_control.core.settings import Settings, setting

MOST_ACTIVATIONS = 250_000_000  # held at once, which is 1 GB
MOST_STEP_WORK, MOST_ROUND_WORK = 10**10, 10**12  # uses of a weight in learning: for each step played, and in a round


def _rate(default: float) -> Any:
    return setting(default, "Adam's step size", gt=0, le=1, live=True)


def _discount(default: float) -> Any:
    return setting(default, "Weight of the next step's value", ge=0, lt=1, live=True)


def _batch(default: int) -> Any:
    return setting(default, "Transitions for each gradient", ge=1, le=8192, live=True)


def _normalise(default: bool) -> Any:
    return setting(default, "Scale observations and rewards by their running statistics")


def _activation(default: str) -> Any:
    return setting(default, "relu or tanh")


class NetworkSettings(Settings):
    forces: tuple[float, ...] = setting(
        (), "If given, each continuous input takes only these values; not for DDPG", unit="N, N m", max_length=64
    )
    hidden: tuple[Annotated[int, Field(ge=1, le=2048, strict=True)], ...] = setting(
        (64, 64), "Units in each hidden layer", max_length=8
    )
    hidden_multiple: int = setting(
        0, "Unless 0, each hidden layer has this many units for each observed value", ge=0, le=2048
    )
    activation: Literal["relu", "tanh"] = _activation("relu")
    weight_deviation: float = setting(0.0, "Of the first weights; 0 for 1 / sqrt(a layer's inputs)", ge=0, le=10)
    bias_deviation: float = setting(0.1, "Of the first biases", ge=0, le=10)
    normalise: bool = _normalise(True)
    learning_rate: float = _rate(0.002)
    gradient_clip: float = setting(10.0, "Longest gradient; .inf for any", gt=0, allow_inf_nan=True, live=True)
    discount: float = _discount(0.99)

    def layers(self, observations: int) -> list[int]:
        return [self.hidden_multiple * observations or units for units in self.hidden]

    def check_work(self, weights: int, units: int) -> None:
        """Refuse what would exhaust the memory or run for days, with a network of that size."""


class ReplaySettings(NetworkSettings):
    batch_size: int = _batch(64)
    memory: int = setting(200_000, "Transitions that the replay memory holds", ge=1, le=100_000_000)
    random_episodes: int = setting(3, "Episodes of random actions before learning begins", ge=0, le=100_000)
    train_every: int = setting(16, "Steps between rounds of learning", ge=1, le=100_000, live=True)
    updates: int = setting(6, "Gradient steps in a round", ge=1, le=10_000, live=True)
    lookahead: int = setting(3, "Steps of real rewards in a target, before a value stands in", ge=1, le=100, live=True)

    def check_work(self, weights: int, units: int) -> None:
        work, what = self.updates * self.batch_size * weights, "learner.updates x batch_size x the network's weights"
        require_within(self.batch_size * units, MOST_ACTIVATIONS, "learner.batch_size x the network's units")
        require_within(work, MOST_ROUND_WORK, what)
        require_within(work / self.train_every, MOST_STEP_WORK, f"{what} / train_every")


class DqnSettings(ReplaySettings):
    normalise: bool = _normalise(False)
    learning_rate: float = _rate(0.008)
    discount: float = _discount(0.995)
    exploration_episodes: int = setting(
        2, "Episodes over which the share of random actions falls from 1", ge=1, le=1_000_000, live=True
    )
    final_exploration: float = setting(0.05, "The share of random actions after that", ge=0, le=1, live=True)
    target_every: int = setting(28, "Gradient steps between copies to the target network", ge=1, le=10**6, live=True)
    huber: float = setting(
        math.inf, "Error beyond which the loss grows linearly; .inf for squared", gt=0, allow_inf_nan=True, live=True
    )
    double: bool = setting(True, "Double Q-learning: the network picks the action that its target values", live=True)


class DdpgSettings(ReplaySettings):
    discount: float = _discount(0.98)
    exploration: float = setting(0.2, "Deviation of the noise, as a share of an action's reach", ge=0, le=10, live=True)
    target_rate: float = setting(0.02, "Share of the way that target networks move each step", gt=0, le=1, live=True)


class GradientSettings(NetworkSettings):
    activation: Literal["relu", "tanh"] = _activation("tanh")
    gradient_clip: float = setting(0.5, "Longest gradient; .inf for any", gt=0, allow_inf_nan=True, live=True)
    train_every: int = setting(512, "Steps collected for each round of learning", ge=2, le=100_000, live=True)
    entropy_weight: float = setting(0.0, "Reward for each nat of the policy's entropy", ge=0, le=10, live=True)
    exploration: float = setting(0.6, "First deviation of a continuous action, as a share of its reach", gt=0, le=10)

    def check_work(self, weights: int, units: int) -> None:
        require_within(self.train_every * units, MOST_ACTIVATIONS, "learner.train_every x the network's units")


class ReinforceSettings(GradientSettings):
    learning_rate: float = _rate(0.005)


class PpoSettings(GradientSettings):
    batch_size: int = _batch(128)
    epochs: int = setting(8, "Passes over a round's steps", ge=1, le=1000, live=True)
    clip: float = setting(0.2, "How far an action's likelihood ratio may move in a round", gt=0, le=10, live=True)
    trace_decay: float = setting(0.95, "Lambda of the generalised advantage estimate", ge=0, le=1, live=True)

    def check_work(self, weights: int, units: int) -> None:
        super().check_work(weights, units)
        work = self.epochs * self.train_every * weights
        require_within(work, MOST_ROUND_WORK, "learner.epochs x train_every x the network's weights")
