"""report.html: one file that needs no network."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rl_control.core.channels import Space
from rl_control.core.files import write_atomically
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.identification import Identification
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Fittable, Runnable, Scenario, load_for_fitting
from rl_control.report import env_page, fit_plots, mission_plots, plots
from rl_control.report.replay import replay


def scenario_of(folder: RunFolder, overrides: Mapping[str, Any] | None = None) -> Runnable | Fittable:
    return (
        load_for_fitting(folder.params, overrides) if folder.summary()["mode"] == "fit" else folder.scenario(overrides)
    )


def write_report(folder: RunFolder, path: Path, scenario: Runnable | Fittable | None = None) -> None:
    scenario, summary = scenario or scenario_of(folder), folder.summary()
    if isinstance(scenario, EnvScenario):
        template, (figures, scene) = "env.html.j2", env_page.contents(folder, scenario)
    elif isinstance(scenario, GridScenario):
        from rl_control.report import grid_page  # it needs Numba

        template, (figures, scene) = "grid.html.j2", grid_page.contents(folder, scenario)
    elif summary["mode"] == "fit" or isinstance(scenario, Identification):
        template, (figures, scene) = "fit.html.j2", _fit(folder, scenario.plant.space, scenario.task.dt)
    elif isinstance(scenario, Scenario):
        template, (figures, scene) = "trials.html.j2", _trials(folder, scenario)
    else:
        record = mission_plots.Record(folder, scenario)
        template, figures, scene = "mission.html.j2", record.figures(), record.scene()
    settings = [entry for entry in scenario.declarations() if _used(entry.key, summary["mode"])]
    write_page(path, template, figures, summary=summary, settings=settings, scene=scene)


def write_page(path: Path, template: str, figures: Mapping[str, bytes | None], **contents: Any) -> None:
    pages = Environment(loader=PackageLoader("rl_control.report", "."), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template(template).render(
        **contents,
        figures={name: svg and b64encode(svg).decode() for name, svg in figures.items()},
        colours={"base": plots.BLUE, "link": plots.ORANGE, "target": plots.GREEN, "track": plots.GREY},
    )
    write_atomically(path, page.encode(errors="replace"))


def _trials(folder: RunFolder, scenario: Scenario) -> tuple[dict[str, bytes | None], dict[str, Any]]:
    records = folder.trials()
    dt, scene = scenario.task.dt, replay(scenario, records)
    figures = {
        "curve": plots.learning_curve(records, dt) if records else None,
        "predictions": plots.predictions(records, scenario.plant.channels, dt),
    }
    clips = [{"title": clip.title, "points": clip.points.round(3).tolist()} for clip in scene.clips]
    return figures, vars(scene) | {"clips": clips}


def _fit(folder: RunFolder, space: Space, dt: float) -> tuple[dict[str, bytes | None], dict[str, Any]]:
    errors, scene = folder.summary().get("errors"), {"units": dict(zip(space.states, space.units, strict=True))}
    if not errors:
        return {}, scene
    shown = folder.track("predictions").read()
    return {
        "predictions": fit_plots.predictions(shown, space, dt),
        "growth": fit_plots.growth(errors, space, dt),
    }, scene


def _used(key: str, mode: str) -> bool:
    if mode == "fit":
        return key.startswith(("plant.", "model.", "data.", "task.dt"))
    return not key.startswith("sim." if mode == "robot" else "robot.")
