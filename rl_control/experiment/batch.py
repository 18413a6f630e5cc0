"""The folder of `train --seeds`: an ordinary run folder for each seed, and a table of how they did."""

from collections import Counter
from collections.abc import Callable
from statistics import median
from typing import Any

from rl_control.core import stored
from rl_control.core.errors import InputError, blaming
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.logbook import mean_distance
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import TOTALS, RunFolder
from rl_control.experiment.scenario import Runnable, Scenario

ENDED, _UNFINISHED = ("solved", "trained", "unsolved"), ("stopped", "running", "waiting")
Row = dict[str, Any]


def _of_trials(run: RunFolder, summary: Row, scenario: Scenario) -> tuple[float | None, ...]:
    trials = summary["trials"]
    return len(trials), trials[-1]["cost"] if trials else None


def _of_mission(run: RunFolder, summary: Row, scenario: Mission) -> tuple[float | None, ...]:
    return summary["steps_to_target"], mean_distance(run)


def _of_environment(run: RunFolder, summary: Row, scenario: EnvScenario) -> tuple[float | None, ...]:
    return summary["best_mean_return"], summary["test_return"]


def _of_grid(run: RunFolder, summary: Row, scenario: GridScenario) -> tuple[float | None, ...]:
    method = summary["methods"][scenario.learner.type]
    return method["predicted_value"], method["tests"]["gold"] / method["tests"]["episodes"]


_FIGURES: dict[type, tuple[tuple[str, ...], Callable[[RunFolder, Row, Any], tuple[float | None, ...]]]] = {
    Scenario: (("trials", "last_cost"), _of_trials),
    Mission: (("steps_to_target", "mean_distance"), _of_mission),
    EnvScenario: (("best_mean_return", "test_return"), _of_environment),
    GridScenario: (("predicted_value", "gold_share"), _of_grid),
}


def seeds_of(folder: RunFolder) -> list[int]:
    with blaming(f"{folder.path}/summary.json is damaged"):
        return stored.typed(list[int], folder.summary()["seeds"])


def run_of(folder: RunFolder, seed: int) -> RunFolder:
    return RunFolder(folder.path / f"seed-{seed}")


def shown(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:.0f}" if abs(figure) >= 1000 else f"{figure:.4g}"


class Batch:
    """Each row is read from its seed's own folder. Only a run that has ended has figures, so only those count."""

    def __init__(self, folder: RunFolder, scenario: Runnable) -> None:
        self.folder, self.scenario, summary = folder, scenario, folder.summary()
        self._names, self._figures = _FIGURES[type(scenario)]
        self.columns = "experience_s", "compute_s", *self._names
        faults = {row["seed"]: row for row in summary["runs"] if row["status"] == "faulted"}
        self.rows: dict[int, Row] = {}
        for seed in seeds_of(folder):
            row = self.read(seed)
            if seed in faults and all(row[name] == faults[seed][name] for name in TOTALS):  # it has not run since
                self.rows[seed] = faults[seed]

    def read(self, seed: int, fault: str = "") -> Row:
        """Bring a row up to date. `fault` is what went wrong, if the run may not have been able to save that."""
        run = run_of(self.folder, seed)
        row: Row = {"seed": seed, "folder": run.path.name, "status": "waiting", "reason": ""}
        row |= dict.fromkeys(TOTALS, 0.0) | dict.fromkeys(self._names)
        try:
            if run.exists():
                summary = run.summary()
                row |= {key: summary[key] for key in ("status", "reason", *TOTALS)}
                if row["status"] in ENDED:
                    with blaming(f"{run.path} is damaged"):
                        row |= zip(self._names, self._figures(run, summary, self.scenario), strict=True)
        except InputError as error:  # one damaged run must not hide the others
            fault = fault or str(error)
        self.rows[seed] = row | ({"status": "faulted", "reason": fault} if fault else {})
        return self.rows[seed]

    @property
    def ended(self) -> list[Row]:
        return [row for row in self.rows.values() if row["status"] in ENDED]

    def table(self) -> Row:
        """The part of the summary that the rows decide."""
        rows = list(self.rows.values())
        known = {name: [row[name] for row in self.ended if row[name] is not None] for name in self.columns}
        return {name: round(sum(row[name] for row in rows), 9) for name in TOTALS} | {
            "solved": all(row["status"] == "solved" for row in rows),
            "medians": {name: median(values) if values else None for name, values in known.items()},
            "runs": rows,
        }

    def ending(self, stopped: bool = False) -> dict[str, str]:
        """The status is that of the worst run, unless the user has `stopped` them."""
        counts = Counter(row["status"] for row in self.rows.values())
        present = [status for status in (*ENDED, "faulted", *_UNFINISHED) if counts[status]]
        tally = ", ".join(f"{counts[status]} {status}" for status in present)
        status = "stopped" if stopped or present[-1] in _UNFINISHED else present[-1]
        return {"status": status, "reason": f"of {len(self.rows)} seed{'s' * (len(self.rows) > 1)}, {tally}"}
