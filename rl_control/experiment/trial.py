"""One trial: its order, running it a step at a time, and its record."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Literal

from rl_control.control.policy import Policy
from rl_control.core import stored
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.tasks.base import NEARLY, Task

Kind = Literal["check", "exploration", "learning", "test", "evaluation", "parking", "deployment", "recording"]
Outcome = Literal["reached", "missed", "passed", "failed", "cut short", "read"]


@dataclass(frozen=True)
class Trial:
    """An order to run a policy, known by its `policy_id`. A test must be near the goal from `deadline` on."""

    index: int
    kind: Kind
    policy_id: str
    steps: int
    deadline: int = 0


class TrialRunner:
    """Judges a trial from estimated states alone, and ends a test as soon as it has failed."""

    def __init__(self, trial: Trial, policy: Policy, task: Task) -> None:
        self.trial, self.policy, self._task = trial, policy, task
        self.steps = 0
        self.outcome: Outcome = "cut short"
        policy.reset()
        if trial.kind in ("exploration", "learning"):
            policy.explore()

    def step(self, state: Array, missed: int = 0) -> Array | None:
        """The input for this step, or None once the trial is over. `missed` ticks have gone by since the last."""
        trial = self.trial
        if self._task.beyond_limits(state) if trial.kind == "check" else self._task.forfeited(state):
            return None
        if self.policy.lost and trial.kind != "deployment":
            self.outcome = "failed" if trial.kind == "test" else "missed"
            return None
        if trial.kind == "test":
            holding = self.steps >= trial.steps - self._task.settings.hold_steps
            if (holding or self.steps >= trial.deadline) and not self._task.in_goal(state, 1 if holding else NEARLY):
                self.outcome = "failed"
                return None
        if trial.kind != "deployment" and self.steps >= trial.steps:
            self.outcome = "passed" if trial.kind == "test" else "reached" if self._task.in_goal(state) else "missed"
            return None
        self.steps += 1
        if missed > 0:
            self.policy.skip(missed)
        return self.policy.act(state)


@dataclass(frozen=True)
class _Result:
    outcome: Outcome
    learn: bool
    cost: float
    predicted_cost: float | None
    predicted_success: float


@dataclass(frozen=True)
class TrialRecord:
    """A finished trial. `forecast` was made before it ran, and `learn` says whether an update follows it."""

    trial: Trial
    outcome: Outcome
    learn: bool
    cost: float
    predicted_cost: float | None
    predicted_success: float
    episode: Episode
    forecast: Array | None

    kind = "trial/record"

    @property
    def experience(self) -> Episode:
        """The episode, as learners get it."""
        return replace(self.episode, explorer=self.trial.policy_id if self.trial.kind == "learning" else "")

    def facts(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("trial", "episode", "forecast")}

    def to_artifact(self) -> Artifact:
        arrays = {name: getattr(self.episode, name) for name in ("states", "inputs", "observed")}
        arrays |= {} if self.forecast is None else {"forecast": self.forecast}
        return Artifact(self.kind, {"trial": asdict(self.trial), "result": self.facts()}, arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "TrialRecord":
        def read(_: Artifact) -> "TrialRecord":
            manifest, arrays = artifact.manifest, artifact.arrays
            trial, result = stored.typed(Trial, manifest["trial"]), stored.typed(_Result, manifest["result"])
            states, forecast = stored.array(arrays, "states", None, None), arrays.get("forecast")
            inputs = stored.array(arrays, "inputs", len(states) - 1, None)
            episode = Episode(
                states, inputs, stored.array(arrays, "observed", *states.shape), trial.kind == "recording"
            )
            if forecast is not None and forecast.shape[::2] != (3, states.shape[1]):
                raise ValueError(f"forecast has the shape {forecast.shape}")
            return cls(trial=trial, episode=episode, forecast=forecast, **vars(result))

        return artifact.build({cls.kind: read})


def mean_cost(costs: Array, steps: int, broken_off: bool) -> float:
    """Over `steps`. Those that never came cost the most if the trial was `broken_off`, or else as its last did."""
    return float(costs.sum() + (steps - len(costs)) * (1 if broken_off else costs[-1])) / steps


def trials_to_learn_from(records: Iterable[TrialRecord]) -> int:
    """How many trials the next policy must have learned from: all but the tests just passed."""
    return max((record.trial.index + 1 for record in records if record.learn), default=0)
