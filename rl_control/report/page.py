"""report.html: one file that needs no network."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rl_control.core.files import write_atomically
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import AnyScenario, Scenario
from rl_control.report import mission_plots, plots
from rl_control.report.replay import replay


def write_report(folder: RunFolder, path: Path, scenario: AnyScenario | None = None) -> None:
    scenario, summary = scenario or folder.scenario(), folder.summary()
    if isinstance(scenario, Scenario):
        template, (figures, scene) = "trials.html.j2", _trials(folder, scenario)
    else:
        record = mission_plots.Record(folder, scenario)
        template, figures, scene = "mission.html.j2", record.figures(), record.scene()
    pages = Environment(loader=PackageLoader("rl_control.report", "."), autoescape=True, undefined=StrictUndefined)
    page = pages.get_template(template).render(
        summary=summary,
        settings=[entry for entry in scenario.declarations() if _used(entry.key, summary["mode"])],
        figures={name: svg and b64encode(svg).decode() for name, svg in figures.items()},
        scene=scene,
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


def _used(key: str, mode: str) -> bool:
    return not key.startswith("sim." if mode == "robot" else "robot.")
