"""A study's report.html, drawn from its summary."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rl_control.core.settings import declarations
from rl_control.experiment.run_folder import RunFolder
from rl_control.report.plots import BLUE, GREY, ORANGE, legend_above, svg
from rl_control.report.rendering import write_page
from rl_control.tuning.objectives import OBJECTIVES
from rl_control.tuning.settings import TuneSettings, shown

Row = dict[str, Any]


def write_study_report(folder: RunFolder, path: Path) -> None:
    summary = folder.summary()
    rows, objective = summary["trials"], OBJECTIVES[summary["objective"]]
    label = objective.label if len(summary["environments"]) == 1 else "mean percentile in the environments"
    figures = {"progress": progress(rows, label), "effects": effects(rows, summary)} if rows else {}
    write_page(
        path,
        "study",
        {name: svg(figure) for name, figure in figures.items()},
        summary=summary,
        settings=declarations(TuneSettings(**summary["request"]["settings"]), "tune"),
        scene={"objective": objective, "shown": shown},
    )


def progress(rows: Sequence[Row], label: str) -> Figure:
    """Each trial's score, and the best so far. Trials that diverged or were unsolved are marked along the foot."""
    figure = Figure(figsize=(9, 3.8))
    figure.subplots_adjust(0.09, 0.15, 0.98, 0.89)
    axes = figure.subplots()
    if scored := [row for row in rows if row["status"] == "scored"]:
        records = [row for row in scored if row["record"]]
        numbers, scores = [row["number"] for row in records], [row["score"] for row in records]
        axes.step(
            [*numbers, rows[-1]["number"]], [*scores, scores[-1]], where="post", color=ORANGE, label="best so far"
        )
        axes.plot(*zip(*[(row["number"], row["score"]) for row in scored], strict=True), "o", color=BLUE, label="trial")
    else:
        axes.set_yticks([])
    for status, marker in (("unsolved", "v"), ("diverged", "x")):
        if failed := [row["number"] for row in rows if row["status"] == status]:
            foot = axes.get_xaxis_transform()
            axes.plot(failed, [0.03] * len(failed), marker, color=GREY, transform=foot, label=status)
    axes.margins(y=0.12)
    axes.set(xlabel="trial", ylabel=label, xlim=(0.5, rows[-1]["number"] + 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend_above(axes)
    return figure


def effects(rows: Sequence[Row], summary: Row) -> Figure:
    """Each trial's percentile against each setting, which shows where a range should move."""
    columns = min(3, len(summary["space"]))
    lines = -(-len(summary["space"]) // columns)
    figure = Figure(figsize=(9, 2.1 * lines), layout="constrained")
    for index, key in enumerate(summary["space"]):
        axes = figure.add_subplot(lines, columns, index + 1)
        _effect(axes, rows, key, summary["request"]["entries"][key], summary["best"])
        axes.set_ylabel("" if index % columns else "percentile")
    return figure


def _effect(axes: Axes, rows: Sequence[Row], key: str, fields: Row, best: Row | None) -> None:
    places = [row["settings"][key] for row in rows]
    if "choices" in fields:
        names = list(dict.fromkeys(map(shown, places)))
        places = [names.index(shown(place)) for place in places]
        axes.set_xticks(range(len(names)), [f"{name:.24}" for name in names], parse_math=False)
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif fields.get("log"):
        axes.set_xscale("log")
        axes.tick_params(which="minor", labelbottom=max(places) < 10 * min(places), labelsize=7)
    colours = [ORANGE if row == best else BLUE if row["status"] == "scored" else GREY for row in rows]
    axes.scatter(places, [row["percentile"] for row in rows], s=18, c=colours)
    axes.set_ylim(-0.05, 1.05)
    axes.set_xlabel(key)
