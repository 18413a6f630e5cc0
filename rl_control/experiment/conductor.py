"""The supervisor's side of a distributed run: news comes in any order, and orders go out when all is ready."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from rl_control.control import wiring_check
from rl_control.core.clock import SECOND
from rl_control.core.episode import Episode, Measurement
from rl_control.core.errors import RunError
from rl_control.estimation.episodes import Log
from rl_control.experiment.lockstep import require_progress
from rl_control.experiment.rig import Progress
from rl_control.experiment.supervision import Supervision
from rl_control.experiment.trial import Trial, TrialRecord
from rl_control.experiment.updates import Update

_STRAGGLERS = 0.3  # s to wait for the last messages of a trial that was broken off
_IDLE_ROWS = 2000  # of each kind, kept while no trial is known to run: its news may come after its first samples


class Outbox(Protocol):
    def send_order(self, trial: Trial | None) -> None: ...
    def send_policy(self, update: Update) -> None: ...
    def send_record(self, record: TrialRecord) -> None: ...


class Conductor:
    def __init__(self, books: Supervision, outbox: Outbox, mode: str, deploying: bool) -> None:
        self._books, self._outbox, self._mode, self._deploying = books, outbox, mode, deploying
        self._lockstep = mode == "lockstep"
        self._log = Log()
        self._order: Trial | None = None
        self._progress: Progress | None = None
        self._policy: Update | None = None
        self._broken_at: float | None = None
        self._last_stamp, self._held, self._released, self._said = 0, False, False, ""
        tried = any(not record.episode.recorded for record in books.records)
        unproven = mode == "robot" and books.scenario.robot.check_wiring and not deploying and not tried
        self._strengths = list(wiring_check.STRENGTHS) if unproven else []
        self.signs_proven, self._interrupted = not unproven, False
        self.model = Update(b"", 0)
        self.armed, self.finished = self._lockstep, False

    @property
    def activity(self) -> str:
        if self._order and self._progress:
            return f"running: {self._order.kind}"
        if not self.armed:
            return "waiting for guard/arm"
        if self._order:
            return "preparing a trial"
        return "waiting for supervisor/next_trial" if self._held else "waiting for the learners"

    def start(self) -> None:
        """Offer what a resumed run already has, or the policy to deploy."""
        for record in self._books.records:
            self._outbox.send_record(record)
        if self._books.policy:
            self._outbox.send_policy(self._books.policy)
        if self._deploying:
            assert self._books.policy
            self._outbox.send_order(Trial(0, "deployment", self._books.policy.id, 0))

    def on_step(self, estimate: Measurement, samples: Sequence[Measurement]) -> None:
        elapsed, self._last_stamp = (estimate.stamp - self._last_stamp) / SECOND, estimate.stamp
        if self.armed and not self._lockstep and 0 < elapsed < 1:
            self._books.spend(elapsed)
        self._log.samples.extend(samples)
        self._log.estimates.append(estimate)

    def on_command(self, command: Measurement) -> None:
        self._log.commands.append(command)

    def on_guard(self, armed: bool) -> None:
        """Arming again does not undo the break in a trial, however soon it comes."""
        self.armed = armed
        self._interrupted |= not armed and self._progress is not None

    def on_policy(self, update: Update) -> None:
        if update.trials >= (self._policy.trials if self._policy else 0):
            self._policy = update

    def on_progress(self, progress: Progress) -> None:
        if progress.problem:
            raise RunError(progress.problem)
        if self._order and progress.index == self._order.index:
            if self._progress is None or self._progress.start == progress.start:
                self._progress = progress
            else:  # the runner lost the trial, and has begun it again
                self._interrupted = True

    def release(self) -> bool:
        """Let the trial that is held for the operator go."""
        self._released = self._held
        return self._held

    def advance(self, now: float) -> None:
        if self._order and self._order.kind == "parking":
            self.finished = bool(self._progress) or not self.armed
        elif self._order and self._progress:
            self._collect(now)
        else:
            self._log.trim(_IDLE_ROWS)
        if not self._order and not self._deploying:
            self._learn()
            self._dispatch()
        activity = "running: deployment" if self._deploying and self.armed else self.activity
        if activity != self._said and (self._held or self._mode == "robot"):
            self._books.say(activity)
        self._said = activity

    def stop(self) -> None:
        """Keep what there is of a trial that the end of the run interrupts."""
        if self._order and self._progress and self._order.kind not in ("check", "parking"):
            self._close_trial(self._broken_off())
        self._books.save()

    def _collect(self, now: float) -> None:
        progress = self._progress
        assert progress
        if progress.outcome and self._log.reaches(progress.start, progress.end, progress.last_command):
            self._close_trial(progress)
        elif self._lockstep:
            if progress.outcome:
                require_progress(progress.steps)
        elif progress.outcome or not self.armed or self._interrupted:
            if self._broken_at is None:
                self._broken_at = now
                self._progress = progress if progress.outcome else self._broken_off()
            elif now - self._broken_at > _STRAGGLERS:
                self._close_trial(progress)

    def _broken_off(self) -> Progress:
        """The trial up to now."""
        assert self._progress and self._order
        if self._progress.outcome:
            return self._progress
        steps = self._log.steps_since(self._progress.start, self._books.scenario.task.dt)
        return replace(self._progress, steps=min(steps, self._order.steps), outcome="cut short")

    def _close_trial(self, progress: Progress) -> None:
        trial, scenario = self._order, self._books.scenario
        assert trial and progress.outcome
        episode = None
        if progress.steps > 0 and self._log.reaches(progress.start, progress.start, progress.start):
            channels = scenario.plant.channels
            episode = self._log.episode(progress.start, progress.steps, scenario.task.dt, channels, scenario.estimator)
        self._order = self._progress = self._broken_at = None
        self._interrupted = False
        self._outbox.send_order(None)
        if trial.kind == "check":
            if episode and progress.outcome != "cut short":
                self._judge_wiring(episode)
        elif episode and episode.steps:
            if self._lockstep:
                self._books.spend(episode.steps * scenario.task.dt)
            self._outbox.send_record(self._books.record(trial, progress.outcome, episode))

    def _judge_wiring(self, episode: Episode) -> None:
        scenario = self._books.scenario
        decided, problem = wiring_check.verdict(scenario.plant, scenario.task.dt, scenario.guard.braking, episode)
        self._strengths = [] if decided else self._strengths[1:]
        if problem and not self._strengths:
            raise RunError(f"the wiring check failed: {problem}")
        self.signs_proven = decided
        self._books.say("nothing moved clearly; pushing harder" if problem else "the wiring check passed")

    def _learn(self) -> None:
        books, policy = self._books, self._policy
        if not (books.awaiting_policy and policy and policy.trials == books.wanted):
            return
        if not (books.wanted and books.scenario.needs_model):
            books.accept_policy(policy)
        elif self.model.trials == books.wanted:
            books.accept_model(self.model)
            books.accept_policy(policy)

    def _dispatch(self) -> None:
        books = self._books
        if self._strengths:
            if self.armed:
                shaking = wiring_check.shaking(books.scenario.plant, books.scenario.task.dt, self._strengths[0])
                update = Update(shaking.to_artifact().to_bytes(), trials=-1)
                books.say(f"checking the wiring with {self._strengths[0]:.0%} of the input limit")
                self._outbox.send_policy(update)
                self._issue(Trial(-len(self._strengths), "check", update.id, len(shaking.arrays["inputs"])))
        elif not books.awaiting_policy:
            trial = books.next_trial()
            if trial is None:
                books.conclude()
                self._park()
                return
            self._held = books.scenario.experiment.wait_for_operator and not self._released
            if self.armed and not self._held:
                assert books.policy
                if self._mode == "robot":  # the learners' link may have gone before the runner heard from them
                    self._outbox.send_policy(books.policy)
                self._issue(trial)

    def _park(self) -> None:
        """A real plant is brought home before the run ends, by a trial of no steps."""
        assert self._books.policy
        self.finished = self._lockstep or not self.armed
        if not self.finished:
            self._issue(Trial(len(self._books.records), "parking", self._books.policy.id, 0))

    def _issue(self, trial: Trial) -> None:
        self._order, self._log, self._released = trial, Log(), False
        self._outbox.send_order(trial)
