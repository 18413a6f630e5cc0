"""report.html, for any kind of folder. Imports are late, since each kind needs only its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.run_folder import BATCH, FIT, STUDY, RunFolder
from rl_control.experiment.scenario import Runnable, Scenario, load_for_fitting

if TYPE_CHECKING:
    from rl_control.report.rendering import Contents

_FITTED = "plant.", "model.", "data.", "task.dt"


def write_report(folder: RunFolder, path: Path, overrides: Mapping[str, Any] | None = None) -> None:
    summary = folder.summary()
    if summary["mode"] == STUDY:
        from rl_control.report.study import write_study_report

        return write_study_report(folder, path)
    if summary["mode"] == FIT:
        fitted = load_for_fitting(folder.params, overrides)
        from rl_control.report import fit_page

        template, (figures, scene) = "fit", fit_page.contents(folder, fitted.plant.space, fitted.task.dt)
        settings = [entry for entry in fitted.declarations() if entry.key.startswith(_FITTED)]
    else:
        scenario, unused = folder.saved_scenario(overrides), "sim." if summary["mode"] == "robot" else "robot."
        template, (figures, scene) = _contents(folder, scenario, path)
        settings = [entry for entry in scenario.declarations() if not entry.key.startswith(unused)]
    from rl_control.report.rendering import write_page

    # A batch's runs may have moved on since its summary was written.
    write_page(path, template, figures, summary=summary | scene.pop("summary", {}), settings=settings, scene=scene)


def _contents(folder: RunFolder, scenario: Runnable, path: Path) -> "tuple[str, Contents]":
    if folder.summary()["mode"] == BATCH:
        from rl_control.report import batch_page

        return "batch", batch_page.contents(folder, scenario, path)
    if isinstance(scenario, EnvScenario):
        from rl_control.report import env_page

        return "env", env_page.contents(folder, scenario)
    if isinstance(scenario, GridScenario):
        from rl_control.report import grid_page

        return "grid", grid_page.contents(folder, scenario)
    if isinstance(scenario, Scenario):
        from rl_control.report import trials_page

        return "trials", trials_page.contents(folder, scenario)
    from rl_control.report import mission_page

    return "mission", mission_page.contents(folder, scenario)
