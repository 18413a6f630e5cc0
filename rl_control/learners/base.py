"""The interface of a learner. A learner owns no loop, so nodes and the in-process trainer call the same methods."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from rl_control.control.envelope import Envelope
from rl_control.control.loading import policy_from
from rl_control.control.policy import Policy
from rl_control.core import stored
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.core.errors import blaming
from rl_control.core.settings import Settings
from rl_control.tasks.base import Task


@dataclass(frozen=True)
class Proposal:
    """A policy, how to try it, and what the learner expects of it. This is what a policy file holds.

    steps: the length of a trial; a test is twice as long.
    trial_steps: the length of a trial that is only to learn from, if that is another.
    deadline: the step from which a test that is going well is near the goal.
    forecast: the 2.5, 50 and 97.5 percentiles of the states in a test, (3, steps + 1, state).
    """

    policy: Policy
    steps: int
    deadline: int = 0
    predicted_success: float = 0.0
    predicted_cost: float | None = None
    forecast: Array | None = None
    trial_steps: int | None = None

    @property
    def learned(self) -> bool:
        """Whether it is more than random exploration."""
        return self.predicted_cost is not None

    def to_artifact(self) -> Artifact:
        policy = self.policy.to_artifact()
        facts = {name: value for name, value in vars(self).items() if name not in ("policy", "forecast")}
        forecast = {} if self.forecast is None else {"forecast": self.forecast}
        return Artifact(policy.kind, policy.manifest | {"proposal": facts}, policy.arrays | forecast)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "Proposal":
        arrays = dict(artifact.arrays)
        forecast = arrays.pop("forecast", None)
        policy = policy_from(replace(artifact, arrays=arrays))
        with blaming("not a usable proposal"):
            proposal = cls(policy, forecast=forecast, **artifact.manifest.get("proposal", {"steps": 0}))
            facts = vars(proposal)
            for name in ("steps", "deadline", *["trial_steps"] * (proposal.trial_steps is not None)):
                stored.number(facts, name, 0, np.inf, whole=True)
            for name in ("predicted_success", *["predicted_cost"] * proposal.learned):
                stored.typed(float, facts[name])
            if forecast is not None and forecast.shape[::2] != (3, policy.channels.size):
                raise ValueError(f"forecast has the shape {forecast.shape}")
        return proposal


class Learner(ABC):
    """What `learner.type` names. The task and settings come with each call, because they can change live."""

    settings_type: ClassVar[type[Settings]]
    needs_model: ClassVar[bool] = True
    """If not, none is fitted, and `update` gets None."""

    @classmethod
    def model_defaults(cls, settings: Any) -> dict[str, Any]:
        """Values for the model's settings, where it has them and the user names none."""
        return {}

    @classmethod  # noqa: B027
    def check(cls, settings: Any, task: Task, model: Settings) -> None:
        """Raise `InputError` if these settings cannot work with the task, or with a model of those settings."""

    @abstractmethod
    def prepare(self) -> None:
        """Do slow one-off work, such as compiling, before the first update."""

    @abstractmethod
    def observe(self, episode: Episode) -> None: ...

    @abstractmethod
    def explore(self, task: Task, settings: Any, rng: np.random.Generator) -> Proposal:
        """What to try when there is no model, or no trial, to go on."""

    @abstractmethod
    def update(
        self,
        model: Any,
        previous: Policy | None,
        task: Task,
        envelope: Envelope,
        settings: Any,
        rng: np.random.Generator,
    ) -> Proposal:
        """A better policy than `previous`, which it leaves unchanged, given the `Model`. Outside `envelope`, the guard
        takes over."""
