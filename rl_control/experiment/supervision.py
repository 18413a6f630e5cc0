"""Which trial comes next, when to stop, and the books on experience."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any

from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.core.errors import RunError
from rl_control.core.files import write_atomically
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import Kind, Outcome, Trial, TrialRecord, mean_cost, trials_to_learn_from
from rl_control.experiment.updates import Update
from rl_control.learners.base import Proposal

_FAILURES_IN_A_ROW = 3
_PLAUSIBLE = 0.3  # below this predicted success, one trial that reaches the goal may be luck


@lru_cache(1)
def _parsed(policy: bytes) -> Proposal:
    """The supervisor asks for the next trial on every poll while one is held."""
    return Proposal.from_artifact(Artifact.from_bytes(policy))


class Supervision:
    """Carries on from whatever `folder` holds, so a new run and a resumed one are the same thing.

    A policy is tested once its learner is confident, or once trials reach the goal. The tests that it passes
    in a row are validation. Every other trial is experience, and a failure turns those tests into experience too.
    """

    def __init__(self, folder: RunFolder, say: Callable[[str], object]) -> None:
        self._folder, self.say = folder, say
        scenario = folder.scenario()
        assert isinstance(scenario, Scenario)
        self.scenario, self.records, self.summary = scenario, folder.trials(), folder.summary()
        self.policy: Update | None = None
        if folder.policy.exists() and self.summary["policy_trials"] is not None:
            self.policy = Update(folder.policy.read_bytes(), self.summary["policy_trials"])
        self._failures = 0
        # A run may have been killed between saving a trial and saving the summary.
        driven = self._seconds([record for record in self.records if not record.episode.recorded])
        self.summary["interaction_s"] = max(self.summary["interaction_s"], round(driven, 6))

    @property
    def episodes(self) -> list[Episode]:
        return [record.experience for record in self.records]

    @property
    def wanted(self) -> int:
        """How many trials the next policy must have learned from."""
        return trials_to_learn_from(self.records)

    @property
    def awaiting_policy(self) -> bool:
        return self.policy is None or self.policy.trials != self.wanted

    def accept_model(self, update: Update) -> None:
        if update.data:
            write_atomically(self._folder.model, update.data)
        self._account("model", update)

    def accept_policy(self, update: Update) -> None:
        proposal = _parsed(update.data)
        self.scenario.check_policy(proposal.policy)
        self.policy = update
        if proposal.learned:  # random exploration is nothing to deploy
            write_atomically(self._folder.policy, update.data)
            self.summary["policy_trials"] = update.trials
            self.say(f"new policy: {proposal.predicted_success:.0%} success predicted")
        self._account("policy", update)

    def next_trial(self) -> Trial | None:
        """The next order, or None when the run is over."""
        assert self.policy
        proposal, settings, passed = self._proposal(), self.scenario.experiment, len(self._confirmations())
        if passed >= settings.confirmations:
            return None
        own = [record for record in self.records[: self.wanted] if not record.episode.recorded]
        spare = round((settings.max_experience - self._seconds(own)) / self.scenario.task.dt)
        index = len(self.records)
        reached = [record.outcome == "reached" for record in self.records[-2:]]
        shown = reached == [True, True] or (reached[-1:] == [True] and proposal.predicted_success >= _PLAUSIBLE)
        promising = proposal.learned and (passed or shown or proposal.predicted_success >= settings.confidence)
        if promising and spare >= 0:
            return Trial(index, "test", self.policy.id, 2 * proposal.steps, proposal.deadline)
        kind: Kind = "learning" if proposal.learned else "exploration"
        return (
            Trial(index, kind, self.policy.id, min(proposal.trial_steps or proposal.steps, spare))
            if spare > 0
            else None
        )

    def record(self, trial: Trial, outcome: Outcome, episode: Episode) -> TrialRecord:
        """Put a finished trial on disk."""
        proposal = self._proposal()
        costs = self.scenario.make_task().cost(episode.states[1 : proposal.steps + 1].T)
        cost = mean_cost(costs, proposal.steps, outcome in ("failed", "cut short"))
        expected = proposal.predicted_cost, proposal.predicted_success
        record = TrialRecord(trial, outcome, outcome != "passed", cost, *expected, episode, proposal.forecast)
        self._folder.save_trial(record)
        self.records.append(record)
        self.save()
        self.say(
            f"trial {trial.index + 1} ({trial.kind}, {self._seconds([record]):.2f} s): {outcome}, "
            f"mean cost {cost:.2f}, experience {self.summary['experience_s']:.2f} s"
        )
        return record

    def spend(self, seconds: float) -> None:
        """Count time for which the plant was driven, in a trial or not."""
        self.summary["interaction_s"] = round(self.summary["interaction_s"] + seconds, 6)

    def note_fault(self, fault: str) -> None:
        self.summary["faults"].append({"fault": fault, "trials": len(self.records)})
        self.save()

    def change(self, changes: Mapping[str, Any]) -> None:
        """Record settings that were changed live."""
        self.scenario = self.scenario.changed(changes)
        self.summary["changes"] = self._folder.record_changes(self.scenario, len(self.records))

    def save(self, **facts: Any) -> None:
        confirmations = self._confirmations()
        experience = self.records[: len(self.records) - len(confirmations)]
        self.summary |= facts | {
            "experience_s": self._seconds(experience),
            "env_steps": sum(record.episode.steps for record in experience),
            "validation_s": self._seconds(confirmations),
            "trials": [
                {"kind": record.trial.kind, "duration_s": self._seconds([record]), **record.facts()}
                for record in self.records
            ],
        }
        self._folder.update_summary(**self.summary)

    def conclude(self) -> None:
        """Close the books, once there is no next trial."""
        settings = self.scenario.experiment
        if len(self._confirmations()) >= settings.confirmations:
            self.save(status="solved", solved=True, reason=f"passed {len(self._confirmations())} tests in a row")
        else:
            self.save(status="unsolved", reason=f"experiment.max_experience ({settings.max_experience:g} s) is used up")

    def _account(self, stage: str, update: Update) -> None:
        self.summary["compute_s"] += update.compute_s
        if update.error:
            self.summary["failed_updates"].append({"stage": stage, "trials": update.trials, "error": update.error})
            self.say(f"the {stage} update failed, so the last good {stage} stays: {update.error}")
        self.save()
        failed = {entry["trials"] for entry in self.summary["failed_updates"]}
        if stage == "policy":
            self._failures = self._failures + 1 if update.trials in failed else 0
        if self._failures >= _FAILURES_IN_A_ROW:
            raise RunError(f"{self._failures} updates in a row failed: {self.summary['failed_updates'][-1]['error']}")

    def _proposal(self) -> Proposal:
        assert self.policy
        return _parsed(self.policy.data)

    def _confirmations(self) -> list[TrialRecord]:
        return list(takewhile(lambda record: record.outcome == "passed", reversed(self.records)))

    def _seconds(self, records: list[TrialRecord]) -> float:
        return round(sum(record.episode.steps for record in records) * self.scenario.task.dt, 9)
