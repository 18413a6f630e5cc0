"""The study's trials, in Optuna's storage: who is working on which, and what came of each."""

import sqlite3
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import optuna
from optuna.exceptions import ExperimentalWarning, StorageInternalError, UpdateFinishedTrialError
from optuna.trial import FrozenTrial, TrialState, create_trial
from sqlalchemy import Engine, create_engine, text
from sqlalchemy.exc import SQLAlchemyError

from rl_control.core.errors import InputError
from rl_control.tuning.distributions import distributions
from rl_control.tuning.objectives import Outcome
from rl_control.tuning.plan import Plan
from rl_control.tuning.ranking import Trial
from rl_control.tuning.server import Server
from rl_control.tuning.space import Point

FORMAT_VERSION = 1
HEARTBEAT, GRACE = 5, 60  # s between a machine's signs of life, and until others take over its trials
FAILURES = SQLAlchemyError, StorageInternalError
_LOCK = 0x726C5F74756E65  # an advisory lock's key


def explained(error: BaseException) -> str:
    """The driver's own words, without the statement and links that are wrapped around them."""
    while error.__cause__:
        error = error.__cause__
    return f"the study's storage: {' '.join(str(error).split()):.300}"


class Ledger:
    """Each trial number is held by one record that is running or complete. Failed records are abandoned attempts.

    Records hold the runs' outcomes and no value, since a trial's standing depends on all the others.
    """

    def __init__(self, plan: Plan, place: Server | Path) -> None:
        self._plan, self._closed = plan, threading.Event()
        self._held: dict[int, int] = {}  # the records of the trials that are under way here, by their numbers
        self._locks: Engine | None = None
        options: dict[str, Any]
        if isinstance(place, Server):
            url = place.engine_url
            options = {"connect_args": {"connect_timeout": 10, **place.secrets}, "pool_pre_ping": True}
            self._locks = create_engine(url.format(), **options)
        else:  # a path may hold characters that mean something in a URL
            url, options = (
                "sqlite:///file",
                {"creator": lambda: sqlite3.connect(place, timeout=60, check_same_thread=False)},
            )
        name = (plan.settings.name or plan.name) if self._locks else "study"
        try:
            with self._turn(), warnings.catch_warnings():
                warnings.simplefilter("ignore", ExperimentalWarning)
                self._storage = optuna.storages.RDBStorage(
                    url, options, heartbeat_interval=HEARTBEAT, grace_period=GRACE
                )
                self._study = optuna.create_study(storage=self._storage, study_name=name, load_if_exists=True)
                self._id = self._storage.get_study_id_from_name(name)
                definition = {"format": FORMAT_VERSION, "facts": plan.definition()}
                if not self._study.user_attrs and not self._study.trials:
                    self._study.set_user_attr("rl_control", definition)
                theirs = self._study.user_attrs.get("rl_control", {})
        except (*FAILURES, RuntimeError) as error:  # the last is for tables made by another version of Optuna
            raise InputError(explained(error)) from None
        refusal = "start another, under another tune.name" if self._locks else "its trials depend on that"
        if theirs.get("format") != FORMAT_VERSION:
            raise InputError(f"the study {name!r} was not made by this version of rl_control: {refusal}")
        plan.require_same(theirs["facts"], refusal)
        if self._locks:
            threading.Thread(target=self._beat, daemon=True).start()

    def trials(self) -> list[Trial]:
        """Those that are scored or under way, on any machine."""
        records = self._records(TrialState.COMPLETE, TrialState.RUNNING)
        return sorted(map(_trial, records), key=lambda trial: trial.number)

    def claim(self, owner: str, budget: int, propose: Callable[[int, Sequence[Trial]], Point]) -> Trial | None:
        """The first trial that nobody has, if the budgets allow one. An abandoned trial keeps its point."""
        with self._turn():
            if self._locks:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore", ExperimentalWarning)
                    optuna.storages.fail_stale_trials(self._study)
            trials = self.trials()
            free = set(range(budget)) - {trial.number for trial in trials} - set(self._held)
            if not free or self.spent(trials):
                return None
            number, start = min(free), time.process_time()
            abandoned = [_trial(record) for record in self._records(TrialState.FAIL)]
            trial = next((trial for trial in abandoned if trial.number == number), None)
            trial = trial or Trial(number, propose(number, trials), time.process_time() - start)
            template = create_trial(
                state=TrialState.WAITING,
                params=trial.point,
                distributions=distributions(self._plan.space),
                user_attrs={"number": number, "search_s": trial.search_s, "owner": owner},
            )
            record = self._storage.create_new_trial(self._id, template)
            self._storage.record_heartbeat(record)  # first: Optuna never finds a record without one to be stale
            self._storage.set_trial_state_values(record, TrialState.RUNNING)
            self._held[number] = record
            return trial

    def spent(self, trials: Sequence[Trial]) -> bool:
        return 0 < self._plan.settings.cpu_budget <= sum(trial.cpu_s for trial in trials if trial.runs)

    def finish(self, number: int, runs: Sequence[Sequence[Outcome]]) -> None:
        """If this machine was silent for so long that its trial was given up, the result is dropped."""
        record = self._held.pop(number)
        with suppress(UpdateFinishedTrialError):
            self._storage.set_trial_user_attr(record, "runs", [[asdict(run) for run in row] for row in runs])
            self._storage.set_trial_state_values(record, TrialState.COMPLETE)

    def abandon(self, owner: str) -> None:
        """Free what `owner` has left unfinished, now or before it was killed."""
        for record in self._records(TrialState.RUNNING):
            if record.user_attrs["owner"] == owner:
                with suppress(UpdateFinishedTrialError):
                    identity = self._storage.get_trial_id_from_study_id_trial_number(self._id, record.number)
                    self._storage.set_trial_state_values(identity, TrialState.FAIL)
        self._held.clear()

    def close(self) -> None:
        self._closed.set()
        self._storage.remove_session()
        self._storage.engine.dispose()
        if self._locks:
            self._locks.dispose()

    def _records(self, *states: TrialState) -> list[FrozenTrial]:
        return self._study.get_trials(deepcopy=False, states=states)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """One machine at a time. A file needs no such lock, since its folder has one."""
        if not self._locks:
            yield
            return
        with self._locks.begin() as connection:
            # A machine that vanishes in its turn must not hold up the others for good.
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '5min'"))
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_LOCK})"))
            yield

    def _beat(self) -> None:
        while not self._closed.wait(HEARTBEAT):
            with suppress(*FAILURES):  # the search meets the same failure, and reports it
                for record in list(self._held.values()):
                    self._storage.record_heartbeat(record)


def _trial(record: FrozenTrial) -> Trial:
    facts = record.user_attrs
    runs = facts["runs"] if record.state == TrialState.COMPLETE else ()
    return Trial(facts["number"], record.params, facts["search_s"], [[Outcome(**run) for run in row] for row in runs])
