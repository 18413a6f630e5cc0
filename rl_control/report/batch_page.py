"""The report of many seeds: each one's curve, and how their figures spread."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.experiment.batch import Batch, Row, run_of, shown
from rl_control.experiment.env_history import History
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Runnable, Scenario
from rl_control.report.plots import BLUE, GREY, ORANGE, RED, legend_above, svg
from rl_control.report.rendering import Contents
from rl_control.report.trials_page import LEARNED_FROM, experience_before

_POINTS, _MOST_LINES = 200, 100  # of a curve; and curves that are drawn, though all count for the median
_SMOOTH = 40  # points of a curve whose single values scatter too widely to compare
_COLOURS = {"solved": BLUE, "trained": GREY, "unsolved": RED}
Curve = tuple[Array, Array]


def contents(folder: RunFolder, scenario: Runnable, page: Path) -> Contents:
    batch = Batch(folder, scenario)
    table, reports = batch.table(), {seed: run_of(folder, seed).report for seed in batch.rows}
    links = {
        seed: quote(os.fsencode(os.path.relpath(report.resolve(), page.resolve().parent)))
        for seed, report in reports.items()
        if report.exists()
    }
    figures = {"curves": _curves(batch), "spread": _spread(batch.ended, table["medians"])} if batch.ended else {}
    summary = table | batch.ending() | ({"status": "running"} if folder.summary()["status"] == "running" else {})
    return figures, {"summary": summary, "links": links, "shown": shown, "ended": batch.ended}


def _averaged(places: Any, values: Any, most: int = _POINTS) -> Curve:
    """Means over at most `most` stretches, each at its last place."""
    places, values = np.asarray(places, float), np.asarray(values, float)
    parts = np.array_split(np.arange(len(places)), min(most, len(places))) if len(places) else []
    return np.array([places[part[-1]] for part in parts]), np.array([values[part].mean() for part in parts])


def _costs(run: RunFolder, scenario: Scenario) -> Curve:
    """The tests of one policy make one point."""
    records = run.trials()
    places, index = np.unique(experience_before(records, scenario.task.dt), return_inverse=True)
    return _averaged(places, np.bincount(index, [record.cost for record in records]) / np.bincount(index))


def _distances(run: RunFolder, scenario: Mission) -> Curve:
    steps = run.track("steps").read()
    return _averaged(steps["time"], steps["distance"])


def _returns(run: RunFolder, scenario: EnvScenario) -> Curve:
    steps, returns = np.reshape(History.read(run.history).episodes, (-1, 2)).T
    return _averaged(steps, returns, _SMOOTH)


def _test_returns(run: RunFolder, scenario: EnvScenario) -> Curve:
    """The last test may be the only one that passed, so it keeps a point of its own."""
    steps, returns, _ = np.reshape(History.read(run.history).tests, (-1, 3)).T
    places, means = _averaged(steps[:-1], returns[:-1], _SMOOTH)
    return np.append(places, steps[-1:]), np.append(means, returns[-1:])


def _changes(run: RunFolder, scenario: GridScenario) -> Curve:
    """What Q-learning earns says little, since it never stops exploring."""
    curve = run.track("episodes").read(most=10**6)
    episodes, changes = _averaged(curve.get("episode", ()), curve.get("change", ()), _SMOOTH)
    return episodes[changes > 0], changes[changes > 0]


Plot = tuple[Callable[[RunFolder, Any], Curve], dict[str, str]]
_PLOTS: dict[type, Plot] = {
    Scenario: (_costs, {"xlabel": LEARNED_FROM, "ylabel": "mean cost"}),
    Mission: (_distances, {"xlabel": "time, s", "ylabel": "distance from the goal"}),
    EnvScenario: (_returns, {"xlabel": "steps of experience", "ylabel": "return in training"}),
    GridScenario: (
        _changes,
        {"xlabel": "episode of Q-learning", "ylabel": "largest change in Q", "xscale": "log", "yscale": "log"},
    ),
}
# A test can end a run long before its exploring episodes look good, so where there are tests, they are drawn.
_TESTED: Plot = _test_returns, {"xlabel": "steps of experience", "ylabel": "return in tests, without exploring"}


def _curves(batch: Batch) -> bytes | None:
    tested = any(row.get("test_return") is not None for row in batch.ended)
    (read, labels), every = _TESTED if tested else _PLOTS[type(batch.scenario)], []
    for row in batch.ended:
        with suppress(InputError):  # one damaged run must not hide the others
            every.append((row["status"], read(run_of(batch.folder, row["seed"]), batch.scenario)))
    if not (curves := [(status, curve) for status, curve in every if len(curve[0])]):
        return None
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    axes, named = figure.subplots(), set()
    for status, curve in curves[:_MOST_LINES]:
        style: dict[str, Any] = {"color": _COLOURS[status], "label": None if status in named else status}
        axes.plot(*curve, linewidth=1, alpha=0.5, marker="o", markersize=4, markevery=[-1], **style)
        named.add(status)
    places = np.unique(np.concatenate([curve[0] for _, curve in curves]))
    places = places[np.linspace(0, len(places) - 1, min(len(places), 2 * _POINTS)).round().astype(int)]
    middle = np.median([np.interp(places, *curve) for _, curve in curves], axis=0)
    axes.plot(places, middle, color=ORANGE, linewidth=2.2, label="median")
    axes.set(**labels)
    legend_above(axes)
    return svg(figure)


def _spread(rows: list[Row], medians: dict[str, float | None]) -> bytes:
    """Seeds are counted from the first, since floating point cannot tell large ones apart."""
    known, first = {name: middle for name, middle in medians.items() if middle is not None}, rows[0]["seed"]
    figure = Figure(figsize=(9, 2.4), layout="constrained")
    for axes, (name, middle) in zip(figure.subplots(1, len(known)), known.items(), strict=True):
        having = [row for row in rows if row[name] is not None]
        colours = [_COLOURS[row["status"]] for row in having]
        axes.scatter([row["seed"] - first for row in having], [row[name] for row in having], s=18, c=colours)
        axes.axhline(middle, color=ORANGE, linewidth=1.5, zorder=0)
        axes.set_title(name, fontsize=10)
        axes.set_xlabel("seed")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(lambda place, _: str(first + round(place)))
    return svg(figure)
