"""The two stages of learning. Each keeps its last good result when an update fails."""

import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.core.seeds import stream
from rl_control.experiment.scenario import Scenario
from rl_control.learners.base import Proposal


@dataclass(frozen=True)
class Update:
    """A model or a policy, as the bytes of its artifact, made after `trials` trials."""

    data: bytes
    trials: int
    compute_s: float = 0.0
    error: str = ""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:16]


def _attempt(work: Callable[[], Artifact], fallback: Callable[[], bytes], trials: int) -> Update:
    # One BLAS thread: the matrices are small, the control loop needs the other core, and results stay the same.
    with threadpool_limits(1):
        started = time.process_time()
        try:
            data, error = work().to_bytes(), ""
        except (ArithmeticError, ValueError, RuntimeError, MemoryError) as failure:
            data, error = fallback(), f"{type(failure).__name__}: {failure}"
        return Update(data, trials, time.process_time() - started, error)


def _model(data: bytes) -> object:
    from rl_control.models.loading import model_from

    return model_from(Artifact.from_bytes(data))


class ModelStage:
    def __init__(self, scenario: Scenario) -> None:
        self._fitter, self._last = scenario.make_fitter(), b""

    def prepare(self) -> None:
        self._fitter.prepare()

    def update(self, episodes: Sequence[Episode], scenario: Scenario) -> Update:
        update = _attempt(
            lambda: self._fitter.fit(episodes, scenario.model).to_artifact(), lambda: self._last, len(episodes)
        )
        self._last = update.data
        return update


class PolicyStage:
    """`period` is how often the guard sees the state. `last` is the latest policy that was learned."""

    def __init__(self, scenario: Scenario, period: float) -> None:
        self._learner, self._envelope = scenario.make_learner(), scenario.guard.envelope(scenario.plant, period)
        self._observed = 0
        self.last = b""

    def prepare(self) -> None:
        if self._learner.needs_model:
            from rl_control.models import loading  # noqa: F401
        self._learner.prepare()

    def update(self, episodes: Sequence[Episode], model: bytes, scenario: Scenario) -> Update:
        noise = scenario.estimator.per_joint(scenario.plant.channels)[0].ravel()
        latest, informed = Update(self.last, 0).id, bool(model if self._learner.needs_model else episodes)
        for episode in episodes[self._observed :]:
            self._learner.observe(replace(episode, noise=noise, explorer=latest if episode.explorer == latest else ""))
        self._observed = len(episodes)
        task, rng = scenario.make_task(), stream(scenario.experiment.seed, "policy", len(episodes))

        def explore() -> Artifact:
            return self._learner.explore(task, scenario.learner, rng).to_artifact()

        def improve() -> Artifact:
            previous = Proposal.from_artifact(Artifact.from_bytes(self.last)).policy if self.last else None
            fitted = _model(model) if model else None
            artifact = self._learner.update(fitted, previous, task, self._envelope, scenario.learner, rng).to_artifact()
            return replace(artifact, manifest=artifact.manifest | {"plant": scenario.identity()})

        update = _attempt(improve if informed else explore, lambda: self.last or explore().to_bytes(), len(episodes))
        if informed and not update.error:
            self.last = update.data
        return update
