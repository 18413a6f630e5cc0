"""A run's files."""

import json
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from rl_control.core import artifacts
from rl_control.core.errors import InputError
from rl_control.core.files import write_atomically
from rl_control.experiment import parameter_file
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario, anchored
from rl_control.experiment.scenario import Fittable, Runnable, Scenario, build, load
from rl_control.experiment.summary import FORMAT_VERSION, read_summary
from rl_control.experiment.tracks import Track
from rl_control.experiment.trial import TrialRecord

LATCHED_TRIALS = 4000  # that the graph keeps for a learner that starts late
TOTALS = "experience_s", "validation_s", "interaction_s", "compute_s"
STUDY, FIT, BATCH = "tune", "fit", "seeds"  # the modes of folders that are not one run
Resumable = Scenario | EnvScenario
_NOT_RUNS = {
    STUDY: "a study: `train` its best.yaml, or carry on with `tune --resume`",
    FIT: "a fit, which has a model but no policy or trials",
    BATCH: "a run for each of many seeds: name one of the folders in it, or carry on with `train --resume`",
}
_FREE_ON_RESUMING = (
    "guard.",
    "homing.",
    "env.threshold.",
    "experiment.record.",
    "robot.state_topic.",
    "robot.command_topic.",
    "robot.check_wiring.",
)


class RunFolder:
    """Every file is replaced whole, so the folder is readable whenever a run stops."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.params, self.policy, self.model = (
            path / "params.yaml",
            path / "policy.safetensors",
            path / "model.safetensors",
        )
        self.source = path / "scenario.yaml"
        self.checkpoint, self.history = path / "checkpoint.safetensors", path / "history.safetensors"
        self.bag, self.report = path / "bag", path / "report.html"
        self._summary, self._trials = path / "summary.json", path / "trials"

    @classmethod
    def create(cls, path: Path | None, scenario: Runnable | Fittable, mode: str, **more: Any) -> "RunFolder":
        """A new folder, by default runs/<scenario>-<time>, with `more` in its summary. It must hold nothing."""
        if not isinstance(scenario, GridScenario):  # whose map gets a file of its own
            parameter_file.require_readable(scenario.values())
        stem = f"runs/{scenario.name}-{time.strftime('%Y%m%d-%H%M%S')}"
        for attempt in count(1):
            folder = cls(path or Path(stem if attempt == 1 else f"{stem}-{attempt}"))
            try:
                if folder.path.exists() and any(folder.path.iterdir()):
                    raise FileExistsError
                folder._trials.mkdir(parents=True)  # of two runs that race for a name, only one can make this
                break
            except FileExistsError:
                if path:
                    raise InputError(f"{path} is not empty, and a run never overwrites: choose another --out") from None
            except OSError as error:
                raise InputError(f"cannot create the run folder {folder.path}: {error.strerror}") from None
        folder.save_scenario(scenario)
        totals = dict.fromkeys(TOTALS, 0.0)
        facts = {
            "format": FORMAT_VERSION,
            "id": uuid4().hex,
            "scenario": scenario.name,
            "mode": mode,
            "seed": scenario.experiment.seed,
        }
        progress = {
            "status": "running",
            "reason": "",
            "solved": False,
            "deployment": False,
            "env_steps": 0,
            "policy_trials": None,
        }
        folder._save_summary(
            facts | progress | totals | {"changes": [], "failed_updates": [], "faults": [], "trials": []} | more
        )
        return folder

    def exists(self) -> bool:
        return self._summary.is_file()

    def summary(self) -> dict[str, Any]:
        return read_summary(self._summary)

    def update_summary(self, **changes: Any) -> None:
        self._save_summary(self.summary() | changes)

    def _save_summary(self, summary: dict[str, Any]) -> None:
        write_atomically(self._summary, json.dumps(summary, indent=2).encode() + b"\n")

    def scenario(self, overrides: Mapping[str, Any] | None = None) -> Runnable:
        """Of one run. Any other kind of folder is refused."""
        if (mode := self.summary()["mode"]) in _NOT_RUNS:
            raise InputError(f"{self.path} is {_NOT_RUNS[mode]}")
        return self.saved_scenario(overrides)

    def saved_scenario(self, overrides: Mapping[str, Any] | None = None) -> Runnable:
        """Of a run, or what the runs of a batch or a study start from."""
        values = anchored(parameter_file.read(self.params), self.path)
        return build(self.summary()["scenario"], values | dict(overrides or {}))

    def resumed_scenario(self, named: str | None, overrides: Mapping[str, Any], mode: str) -> Runnable:
        """The saved scenario with `overrides`, if they and the mode suit the trials already made."""
        summary, saved = self.summary(), self.saved_scenario() if mode == BATCH else self.scenario()
        if not (resumable := isinstance(saved, Resumable)) and mode != BATCH:
            raise InputError(f"{self.path} is a run of {saved.types['learner']}, with nothing to resume: run it again")
        if named and self.source.exists():  # what has been edited in the file since then counts as an override
            now = load(named).values()
            # A map's file lies beside the original, and not beside this copy.
            then = load(self.source, {key: now[key] for key in now.keys() & {"grid.map"}}).values()
            overrides = {key: value for key, value in now.items() if value != then.get(key)} | dict(overrides)
        if summary["deployment"]:
            raise InputError(f"{self.path} is a deployment, with nothing to resume: use --policy again")
        if (summary["mode"] == "robot") != (mode == "robot"):
            need = "with" if summary["mode"] == "robot" else "without"
            raise InputError(f"simulated and real trials must not mix: resume {self.path} {need} --robot")
        scenario, before = saved.changed(overrides), saved.values()
        for entry in scenario.declarations():
            free = resumable and (entry.live or f"{entry.key}.".startswith(_FREE_ON_RESUMING))
            if entry.value != before.get(entry.key) and not free:
                raise InputError(f"{entry.key} cannot change on resuming: the saved trials depend on it")
        if len(self.trials()) > LATCHED_TRIALS and mode != "train":
            raise InputError(
                f"{self.path} has more than {LATCHED_TRIALS} trials, which is the limit for resuming over ROS"
            )
        return scenario

    def reopen(self, scenario: Runnable | Fittable) -> None:
        """Carry on, under what may be changed settings."""
        self.record_changes(scenario, self.summary().get("episodes", len(self.trials())))
        self.update_summary(status="running", reason="", solved=False)

    def record_changes(self, scenario: Runnable | Fittable, trials: int) -> list[dict[str, Any]]:
        """Make `scenario` the run's own, and return all changes so far."""
        before = self.saved_scenario().values()
        changes: list[dict[str, Any]] = self.summary()["changes"] + [
            {"key": key, "from": before[key], "to": value, "trials": trials}
            for key, value in scenario.values().items()
            if value != before[key]
        ]
        self.save_scenario(scenario)
        self.update_summary(changes=changes)
        return changes

    def adopt_policy(self, data: bytes) -> None:
        """Make this the folder of a deployment."""
        write_atomically(self.policy, data)
        self.update_summary(deployment=True, policy_trials=0)

    def lock(self, patience: float = 0.0) -> AbstractContextManager[object]:
        """Held for as long as a run writes here. It waits `patience` seconds for one that does."""
        try:
            return FileLock(self._trials / ".lock").acquire(timeout=patience)
        except Timeout:
            raise InputError(f"{self.path} is in use by a run that is still going") from None

    def save_scenario(self, scenario: Runnable | Fittable) -> None:
        values = scenario.save_map(self.path) if isinstance(scenario, GridScenario) else scenario.values()
        write_atomically(self.params, parameter_file.dump(values))

    def track(self, name: str) -> Track:
        """Of a mission, whose one trajectory is its only trial; or of a fit."""
        return Track(self._trials, name)

    def trials(self) -> list[TrialRecord]:
        readers = {TrialRecord.kind: TrialRecord.from_artifact}
        records = [artifacts.load(path, readers) for path in self._trials.glob("[0-9]*.safetensors")]
        records.sort(key=lambda record: record.trial.index)
        for index, record in enumerate(records):
            if record.trial.index != index:
                raise InputError(f"{self._trial_path(index)} is missing")
        return records

    def save_trial(self, record: TrialRecord) -> None:
        write_atomically(self._trial_path(record.trial.index), record.to_artifact().to_bytes())

    def _trial_path(self, index: int) -> Path:
        return self._trials / f"{index:04}.safetensors"
