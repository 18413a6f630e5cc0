"""Training on a Gymnasium environment: rounds of play and learning, and tests that end as soon as they fail."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from rl_control.control.network import EnvPolicy
from rl_control.core import artifacts, stored
from rl_control.core.artifacts import Artifact
from rl_control.core.errors import RunError, plain_interrupts
from rl_control.core.files import write_atomically
from rl_control.core.seeds import stream
from rl_control.experiment.env_history import History, Play
from rl_control.experiment.env_scenario import EnvScenario, period
from rl_control.experiment.players import Player, first_observation
from rl_control.experiment.run_folder import RunFolder
from rl_control.learners.model_free.experience import Transitions
from rl_control.learners.model_free.learner import MAX_MEMORY

_CHECKPOINT = "environment/checkpoint"
_SAVE_EVERY, _SAY_EVERY = 20.0, 2.0  # s
_MARGIN = 2.5  # standard errors by which a test must clear the threshold, so that fresh episodes will too


def examine(episode: Callable[[], Play], threshold: float, count: int) -> tuple[list[Play], bool]:
    """The episodes played, and whether they passed. It stops once `count` episodes like those so far would fail."""
    plays, total, squares = [], 0.0, 0.0
    for played in range(1, count + 1):
        plays.append(episode())
        total, squares = total + plays[-1].total, squares + plays[-1].total ** 2
        variance = max(squares / played - (total / played) ** 2, 0)
        if total / played - _MARGIN * (variance / count) ** 0.5 < threshold:
            return plays, False
    return plays, True


@dataclass
class Books:
    """`best` ranks the saved policy: how many episodes its test lasted, and their mean return. `cleared` is the
    threshold that it passed, if it did, by which a resumed run knows whether that test still stands."""

    trained: int = 0
    failed: int = 0
    validated: int = 0
    tested_at: int = 0
    compute_s: float = 0.0
    testing_s: float = 0.0
    best: list[float] = field(default_factory=list)
    cleared: float | None = None


class Training:
    """Carries on from the folder's checkpoint, if it has one, with new episodes."""

    def __init__(self, folder: RunFolder, scenario: EnvScenario, stack: ExitStack) -> None:
        self._folder, self._scenario = folder, scenario
        envs = [stack.enter_context(closing(scenario.make_env())) for _ in range(scenario.env.copies + 1)]
        problem, seed = scenario.problem(envs[0]), scenario.experiment.seed
        self.threshold, self._dt, self._first = scenario.threshold(envs[0]), period(envs[0]), first_observation(envs[0])
        self.agent = scenario.learner_type.agent_type()(problem, scenario.learner, stream(seed, "network"))
        self.books, self.history = Books(), History()
        if folder.checkpoint.exists():
            artifacts.load(folder.checkpoint, {_CHECKPOINT: self._restore}, 2 * MAX_MEMORY)
        self._rng, self._clock = stream(seed, "learning", self.steps), time.process_time()
        self._tester, *self._players = (
            Player(env, problem, stream(seed, f"starts {index}", self.steps)) for index, env in enumerate(envs)
        )

    @property
    def steps(self) -> int:
        return self.books.trained + self.books.failed

    @property
    def tested(self) -> bool:
        return self.threshold is not None and self._scenario.experiment.test_every > 0

    @property
    def solved(self) -> bool:
        return self.books.cleared is not None

    @property
    def exhausted(self) -> str:
        """The budget that is used up, if one is."""
        limits = self._scenario.experiment
        if self.steps >= limits.max_steps:
            return f"experiment.max_steps ({limits.max_steps}) is used up"
        if self.agent.episodes >= limits.max_episodes:
            return f"experiment.max_episodes ({limits.max_episodes}) is used up"
        return ""

    def play_round(self) -> None:
        settings, limits, agent = self._scenario.learner, self._scenario.experiment, self.agent
        actor, parts, episodes = agent.actor(settings), [], 0
        share = -(-settings.train_every // len(self._players))
        for player in self._players:
            count, most = min(share, limits.max_steps - self.steps), limits.max_episodes - agent.episodes - episodes
            if count < 1 or most < 1:
                break
            results = [player.collect(actor, actor.noise(count, self._rng), most)]
            if agent.whole_episodes and not results[0][0].cut[-1]:
                results.append(player.finish(actor, self._rng))
            for steps, ended in results:
                for made, play in ended.items():
                    self.history.add(play, self.steps + made)
                self.books.trained, episodes = self.books.trained + len(steps.cut), episodes + len(ended)
                parts.append(steps)
            if len(self._players) > 1:
                parts[-1].cut[-1] = 1
        agent.learn(parts[0] if len(parts) == 1 else Transitions.joined(parts), episodes, settings, self._rng)

    def test_if_due(self) -> None:
        """A policy that does best so far is saved, with a checkpoint that knows of it."""
        books, limits = self.books, self._scenario.experiment
        due = books.trained - books.tested_at >= limits.test_every or self.exhausted
        if not (self.tested and due and self.agent.updates):
            return
        assert self.threshold is not None
        started, actor, before = time.process_time(), self.agent.actor(self._scenario.learner), self._tester.steps
        passed = False
        try:
            plays, passed = examine(lambda: self._tester.episode(actor), self.threshold, limits.confirmations)
        finally:
            spent, books.tested_at = self._tester.steps - before, books.trained
            books.failed, books.validated = books.failed + spent * (not passed), spent * passed
            books.testing_s += time.process_time() - started
        rank = [len(plays), float(np.mean([play.total for play in plays]))]
        self.history.tests.append((self.steps, rank[1], rank[0]))
        if passed or rank >= books.best:
            books.best, books.cleared, self.history.plays[-1] = rank, self.threshold if passed else None, plays[0]
            self._save_policy()
            self.save()

    def save(self, checkpoint: bool = True, **ending: Any) -> None:
        books, folder, now = self.books, self._folder, time.process_time()
        books.compute_s, self._clock = books.compute_s + now - self._clock, now
        history, means = self.history.to_artifact(), self.history.running_means()
        if checkpoint:
            arrays = history.arrays | self.agent.state(with_memory=True)
            write_atomically(
                folder.checkpoint, Artifact(_CHECKPOINT, history.manifest | {"books": vars(books)}, arrays).to_bytes()
            )
            if not books.best and self.agent.updates:
                self._save_policy()
        write_atomically(folder.history, history.to_bytes())
        folder.update_summary(
            env=self._scenario.env.id,
            threshold=self.threshold,
            env_steps=self.steps,
            episodes=len(self.history.episodes),
            updates=self.agent.updates,
            experience_s=round(self.steps * self._dt, 6),
            validation_s=round(books.validated * self._dt, 6),
            interaction_s=round((self.steps + books.validated) * self._dt, 6),
            compute_s=books.compute_s,
            testing_s=books.testing_s,
            test_return=books.best[1] if books.best else None,
            best_mean_return=float(means.max()) if len(means) else None,
            **ending,
        )

    def _save_policy(self) -> None:
        policy = EnvPolicy(self._scenario.env.id, self._dt, self._first, self.agent.actor(self._scenario.learner))
        write_atomically(self._folder.policy, policy.to_artifact().to_bytes())

    def _restore(self, artifact: Artifact) -> None:
        self.agent.restore(artifact.arrays, self._scenario.learner)
        self.history = History.from_parts(artifact.manifest, artifact.arrays)
        self.books = books = stored.typed(Books, artifact.manifest["books"])
        books.best[:1] = map(int, books.best[:1])  # a count of episodes
        stands = books.cleared == self.threshold and books.best[:1] == [self._scenario.experiment.confirmations]
        if not self.tested or (self.solved and not stands):  # then its test was only one more that it was chosen on
            books.failed, books.validated, books.best, books.cleared = books.failed + books.validated, 0, [], None
            self.history.plays.pop(-1, None)


def train(folder: RunFolder, scenario: EnvScenario, say: Callable[[str], object]) -> None:
    with ExitStack() as stack, threadpool_limits(1), np.errstate(over="ignore", invalid="ignore"):
        run = Training(folder, scenario, stack)
        try:
            with plain_interrupts():
                _carry_on(run, say)
        except (KeyboardInterrupt, RunError):
            run.save()
            raise
        except FloatingPointError as error:
            run.save(checkpoint=False)
            raise RunError(str(error)) from None
        run.save(solved=run.solved, **_ending(run))


def _carry_on(run: Training, say: Callable[[str], object]) -> None:
    saved = said = time.monotonic()
    while not run.solved and not run.exhausted:
        run.play_round()
        run.test_if_due()
        now = time.monotonic()
        if now - said > _SAY_EVERY and (latest := [total for _, total in run.history.episodes[-10:]]):
            say(f"{run.steps} steps, {run.agent.episodes} episodes: mean return {np.mean(latest):.1f}")
            said = now
        if now - saved > _SAVE_EVERY:
            run.save()
            saved = time.monotonic()


def _ending(run: Training) -> dict[str, Any]:
    if run.solved:
        count, mean = run.books.best
        return {
            "status": "solved",
            "reason": f"a mean return of {mean:.1f} over {count} episodes clears {run.threshold:g}",
        }
    return {"status": "unsolved" if run.tested else "trained", "reason": run.exhausted}
