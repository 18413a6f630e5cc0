"""What a study's folder says of its trials: the summary, and the winner as a scenario file."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rl_control.core.files import write_atomically
from rl_control.experiment import parameter_file, scenario
from rl_control.experiment.run_folder import TOTALS, RunFolder
from rl_control.tuning.objectives import OBJECTIVES
from rl_control.tuning.plan import Plan
from rl_control.tuning.ranking import Trial, standings
from rl_control.tuning.settings import shown
from rl_control.tuning.space import settings_at


def winner_path(folder: RunFolder, environment: int = 0) -> Path:
    return folder.path / (f"best-{environment + 1}.yaml" if environment else "best.yaml")


def publish(folder: RunFolder, plan: Plan, trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Write what the scored `trials` amount to, and return their rows of the summary."""
    rows = _rows(plan, trials)
    sound = [row for row in rows if row["status"] != "diverged"]
    best = max(sound, key=lambda row: row["percentile"], default=None)
    if best:
        _write_winner(folder, plan, best)
    runs = [run for trial in trials for row in trial.runs for run in row]
    folder.update_summary(
        **{name: sum(getattr(run, name) for run in runs) for name in TOTALS},
        cpu_s=sum(trial.cpu_s for trial in trials),
        solved=best is not None and all(run["solved"] for row in best["runs"] for run in row),
        best=best,
        trials=rows,
    )
    return rows


def describe(row: dict[str, Any]) -> str:
    """A trial in one line."""
    values = " / ".join("-" if value is None else shown(value) for value in row["values"])
    result = {"scored": values, "unsolved": f"unsolved ({row['reason']})", "diverged": f"diverged ({row['reason']})"}
    settings = ", ".join(f"{key}={shown(value)}" for key, value in row["settings"].items())
    return f"{result[row['status']]} with {settings}"


def _rows(plan: Plan, trials: Sequence[Trial]) -> list[dict[str, Any]]:
    rows, leading = [], -1.0
    for trial, standing in zip(trials, standings(trials, OBJECTIVES[plan.objective]), strict=True):
        worst = min((run for row in trial.runs for run in row), key=lambda run: (run.value is not None, run.solved))
        rows.append(
            {
                "number": trial.number + 1,
                "settings": settings_at(plan.space, trial.point),
                **asdict(standing),
                "record": standing.status != "diverged" and standing.percentile > leading,
                "reason": "" if standing.status == "scored" else worst.reason,
                "cpu_s": trial.cpu_s,
                "search_s": trial.search_s,
                "runs": [[asdict(run) for run in row] for row in trial.runs],
            }
        )
        leading = max(leading, standing.percentile)
    return rows


def _write_winner(folder: RunFolder, plan: Plan, best: dict[str, Any]) -> None:
    """With the keys that the scenario set, so that all else still follows them."""
    for index, name in enumerate(plan.scenarios):
        given = plan.values(name, best["settings"])
        valid = scenario.build(name, given).values()
        head = f"# Trial {best['number']}, the best of its study, which chose:\n" + "".join(
            f"#   {key}\n" for key in plan.space
        )
        body = parameter_file.dump({key: value for key, value in valid.items() if key in given})
        write_atomically(winner_path(folder, index), head.encode() + body)
