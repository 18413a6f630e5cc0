"""The figures of a fit's report."""

from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Space
from rl_control.experiment.run_folder import RunFolder
from rl_control.report.plots import BLUE, GREY, ORANGE, grid_of, svg
from rl_control.report.rendering import Contents


def contents(folder: RunFolder, space: Space, dt: float) -> Contents:
    errors, scene = folder.summary().get("errors"), {"units": dict(zip(space.states, space.units, strict=True))}
    if not errors:
        return {}, scene
    shown = folder.track("predictions").read()
    return {"predictions": predictions(shown, space, dt), "growth": growth(errors, space, dt)}, scene


def predictions(shown: dict[str, Array], space: Space, dt: float) -> bytes:
    """Windows end to end, each predicted afresh from its first measured state."""
    count, steps, n = shown["predicted"].shape
    figure, grid = grid_of(n + 1, 1)
    for window in range(count):
        time, measured = dt * (window * steps + np.arange(steps + 1)), shown["measured"][window]
        predicted, band = np.vstack([measured[:1], shown["predicted"][window]]), shown["band"][window]
        labels = [None] * 3 if window else ["recording", "prediction", "95% band"]
        for index, axes in enumerate(grid[:n]):
            axes.plot(time, measured[:, index], color=ORANGE, linewidth=1.6, label=labels[0])
            axes.plot(time, predicted[:, index], color=BLUE, linewidth=1, marker=".", markevery=[0], label=labels[1])
            ends = predicted[1:, index] + np.outer([-1, 1], band[:, index])
            axes.fill_between(time[1:], *ends, color=BLUE, alpha=0.2, linewidth=0, label=labels[2])
        grid[n].plot(time[:-1], shown["inputs"][window], color=GREY, linewidth=0.8, drawstyle="steps-post")
    for index, (axes, name, unit) in enumerate(zip(grid, space.states, space.units, strict=False)):
        low, high = shown["measured"][..., index].min(), shown["measured"][..., index].max()
        room = max(0.3 * (high - low), 1.5 * np.median(shown["band"][..., index]), 1e-9)
        axes.set_ylim(low - room, high + room)  # a lost prediction would flatten the rest
        axes.set_ylabel(f"{name}\n{unit}", fontsize=9)
    grid[n].set(ylabel="inputs", xlabel="time, s")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="upper center", ncols=3, frameon=False)
    return svg(figure)


def growth(errors: dict[str, Any], space: Space, dt: float) -> bytes:
    figure, grid = grid_of(len(space.states), 2)
    for axes, name, unit in zip(grid, space.states, space.units, strict=True):
        values = [0, *errors["rmse_by_step"][name]]
        axes.plot(dt * np.arange(len(values)), values, color=BLUE)
        axes.set_ylabel(f"{name}\n{unit}", fontsize=9)
    figure.supxlabel("time predicted ahead, s", fontsize=10)
    return svg(figure)
