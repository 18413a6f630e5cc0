"""The loop of a study on one machine: claim trials, hand their runs to workers, and record what comes back."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import product

from rl_control.core.errors import RunError
from rl_control.core.pool import Pool
from rl_control.experiment.run_folder import RunFolder
from rl_control.tuning.ledger import FAILURES, Ledger
from rl_control.tuning.objectives import OBJECTIVES, Outcome
from rl_control.tuning.plan import Plan
from rl_control.tuning.proposals import Proposer
from rl_control.tuning.ranking import Trial
from rl_control.tuning.results import describe, publish
from rl_control.tuning.scoring import score
from rl_control.tuning.space import plain, settings_at

_POLL = 1.0  # s between looks at what other machines have done
_SHARE, _LONGEST = 100, 10.0  # the summary lags by at most one trial in so many, and by so many seconds


class Search:
    def __init__(self, folder: RunFolder, plan: Plan, ledger: Ledger, say: Callable[[str], object]) -> None:
        self._folder, self._plan, self._ledger, self._say = folder, plan, ledger, say
        self._owner, self._proposer = folder.summary()["id"], Proposer(plan)
        self._pool: Pool[tuple[int, str, int]] = Pool(plan.settings.workers)
        self._outcomes: dict[int, dict[tuple[str, int], Outcome]] = {}
        self._told = {row["number"] for row in folder.summary()["trials"]}
        self._published = time.monotonic()

    def run(self) -> str:
        """Until the whole study is over, since a machine that dies leaves its trials to the others. Returns why."""
        plan, budget = self._plan, self._proposer.budget
        goal = OBJECTIVES[plan.objective]
        self._say(
            f"{plan.settings.method} search to {'maximise' if goal.highest else 'minimise'} the {goal.label}: "
            f"{budget} trials, up to {self._pool.size} runs at once"
        )
        for key, dimension in plan.space.items():
            self._say(f"  {key}: {dimension}")
        self._ledger.abandon(self._owner)
        while True:
            while self._pool.load < self._pool.size and self._start():
                pass
            self._publish(trials := self._ledger.trials())
            scored = sum(bool(trial.runs) for trial in trials)
            if not self._pool.load and scored == len(trials) and (scored >= budget or self._ledger.spent(trials)):
                break
            for (number, name, repeat), answer in self._pool.collect(_POLL):
                self._record(number, name, repeat, Outcome(**answer))
        self._publish(trials, final=True)
        if not (summary := self._folder.summary())["best"]:
            raise RunError(f"every trial diverged; the first: {summary['trials'][0]['reason']}")
        if scored < budget:
            return f"tune.cpu_budget ({plan.settings.cpu_budget:g} s) is used up after {scored} trials"
        return f"{scored} trials are scored{', which is every point' * (budget < plan.settings.trials)}"

    def close(self) -> None:
        """End the workers, give back the trials under way, and bring the folder up to date."""
        self._pool.close()
        with suppress(*FAILURES):  # what cannot be done now is done on resuming
            self._ledger.abandon(self._owner)
            self._publish(self._ledger.trials(), final=True)

    def _start(self) -> bool:
        plan, keep = self._plan, self._plan.settings.keep_runs
        trial = self._ledger.claim(self._owner, self._proposer.budget, self._proposer.propose)
        if trial is None:
            return False
        self._outcomes[trial.number], settings = {}, settings_at(plan.space, trial.point)
        for (index, name), repeat in product(enumerate(plan.scenarios), range(plan.settings.seeds)):
            values = {key: plain(value) for key, value in plan.values(name, settings, repeat).items()}
            path = self._folder.path / "trials" / f"{trial.number + 1:04}-{index + 1}-{repeat + 1}"
            self._pool.submit((trial.number, name, repeat), score, name, values, plan.objective, str(path), keep)
        return True

    def _record(self, number: int, name: str, repeat: int, outcome: Outcome) -> None:
        names, seeds, outcomes = self._plan.scenarios, self._plan.settings.seeds, self._outcomes[number]
        outcomes[name, repeat] = outcome
        if len(outcomes) == len(names) * seeds:
            self._ledger.finish(number, [[outcomes[name, repeat] for repeat in range(seeds)] for name in names])
            del self._outcomes[number]

    def _publish(self, trials: list[Trial], final: bool = False) -> None:
        """The summary is written whole, so a long study gathers a few trials first. The ledger has them meanwhile."""
        scored = [trial for trial in trials if trial.runs]
        urgent = final or time.monotonic() - self._published > _LONGEST
        if len(scored) - len(self._told) <= (0 if urgent else len(self._told) // _SHARE):
            return
        rows, self._published = publish(self._folder, self._plan, scored), time.monotonic()
        best = max(rows, key=lambda row: row["percentile"])
        for row in [row for row in rows if row["number"] not in self._told]:
            self._told.add(row["number"])
            self._say(f"trial {row['number']}{' (best so far)' * (row is best and row['record'])}: {describe(row)}")
