"""The figures of a GridWorld run. Maps are images, so a large one costs a few bytes a cell."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rl_control.core.arrays import Array
from rl_control.report.plots import BLUE, GREEN, GREY, ORANGE, RED, legend_above, svg
from rl_control.sim.grid_map import BOMB, GOLD, START, WALL
from rl_control.sim.gridworld import DIRECTIONS, Grid

CELL_COLOURS = {WALL: "#444444", GOLD: "#f2c200", BOMB: RED, START: "#bfe6d6"}
_NAMES = {WALL: "wall", GOLD: "gold", BOMB: "bomb", START: "start"}
_ACTION_COLOURS = "#7b52ab", "#9ecae9", BLUE, GREEN
_MOST_ARROWS = 30  # along a side


class Panel(NamedTuple):
    title: str
    actions: Array
    values: Array
    optimal: Array  # whether each state's action is as good as any


def has_arrows(world: Grid) -> bool:
    return bool(max(world.cells.shape) <= _MOST_ARROWS)


def comparison(world: Grid, panels: Sequence[Panel]) -> bytes:
    """Each method's policy, over its values."""
    shape, live = world.cells.shape, ~world.rules.ends
    figure = Figure(figsize=(9, 2 * np.clip(2.6 * shape[0] / shape[1], 0.8, 4) + 0.9), layout="constrained")
    grid = figure.subplots(2, len(panels), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    # A few cells among bombs would take half the scale on a large map.
    least, most = np.quantile([panel.values[live] for panel in panels], (0.005, 1), method="lower")
    for (above, below), panel in zip(grid.T, panels, strict=True):
        above.set_title(panel.title, fontsize=11)
        _policy(above, world, panel)
        values = np.where(live, panel.values, np.nan).reshape(shape)
        image = below.imshow(values, "Blues", vmin=least, vmax=most, interpolation="none")
        below.imshow(_painted(world, np.zeros((*shape, 4)), WALL + GOLD + BOMB), interpolation="none")
    for axes in grid.flat:
        axes.spines[:].set_visible(False)
    figure.colorbar(image, ax=grid[1], label="value", aspect=25, panchor=False)
    named = {_NAMES[cell]: colour for cell, colour in CELL_COLOURS.items()}
    if not has_arrows(world):
        del named["start"]
        named |= dict(zip(DIRECTIONS, _ACTION_COLOURS, strict=True))
    handles = [Patch(color=colour, label=name) for name, colour in named.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)
    return svg(figure)


def convergence(curve: Mapping[str, Array], optimum: float) -> bytes:
    figure = Figure(figsize=(9, 5), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    above.plot(curve["episode"], curve["greatest"], color=GREY, linewidth=0.6, label="greatest of a batch")
    above.plot(curve["episode"], curve["change"], color=BLUE, linewidth=1, label="mean of a batch")
    above.set(xscale="log", ylabel="largest change in Q\nin an episode")
    if curve["change"].any():
        above.set_yscale("log", nonpositive="mask")
    below.plot(curve["episode"], curve["return"], color=ORANGE, linewidth=1, label="earned while exploring")
    below.axhline(optimum, color=GREEN, linestyle="--", label="optimal value")
    below.set(xlabel="episode", ylabel="discounted return")
    for axes in (above, below):
        legend_above(axes)
    return svg(figure)


def _policy(axes: Axes, world: Grid, panel: Panel) -> None:
    shape, live = world.cells.shape, np.flatnonzero(~world.rules.ends)
    if not has_arrows(world):
        colours = to_rgba_array(_ACTION_COLOURS)[panel.actions.reshape(shape)]
        axes.imshow(_painted(world, colours, WALL + GOLD + BOMB), interpolation="none")
        return
    axes.imshow(_painted(world, np.full((*shape, 4), (0.96, 0.96, 0.96, 1)), "".join(_NAMES)), interpolation="none")
    (rows, columns), (down, right) = np.divmod(live, shape[1]), np.array([*DIRECTIONS.values()])[panel.actions[live]].T
    style: dict[str, Any] = {
        "units": "xy",
        "angles": "xy",
        "scale": 1.6,
        "width": 0.07,
        "headwidth": 4,
        "pivot": "middle",
    }
    axes.quiver(columns, rows, right, down, color=np.where(panel.optimal[live], BLUE, ORANGE), **style)


def _painted(world: Grid, image: Array, cells: str) -> Array:
    for cell in cells:
        image[world.cells == cell] = to_rgba(CELL_COLOURS[cell])
    return image
