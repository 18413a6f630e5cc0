"""The figures of a mission's report. The truth is drawn where a simulator kept it, and otherwise the estimate."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rl_control.core import rotations
from rl_control.core.clock import SECOND
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import RunFolder
from rl_control.plants.aerial import ATTITUDE, AerialPlant
from rl_control.plants.affine import UNBOUNDED
from rl_control.report.plots import BLUE, GREEN, GREY, ORANGE, RED, grid_of, svg
from rl_control.report.rendering import Contents

_MOST_POINTS, _MOST_MARKS, _MOST_ROWS = 1600, 30, 12
_CLOSE_UP = -25, 75  # steps around the first alarm


def contents(folder: RunFolder, mission: Mission) -> Contents:
    record = _Record(folder, mission)
    return record.figures(), record.scene()


class _Record:
    def __init__(self, folder: RunFolder, mission: Mission) -> None:
        self._mission, self._names = mission, mission.plant.states
        self._steps, self._tubes, truth = (folder.track(name).read() for name in ("steps", "tubes", "truth"))
        self._alarms = [row["time"] for row in folder.summary().get("events", ()) if row["kind"] in ("alarm", "bounds")]
        self._fault = (
            mission.sim.fault.time if truth and mission.truth.after(mission.sim.fault) != mission.truth else None
        )
        if self._steps:
            self._time, self._states, start = self._steps["time"], self._steps["state"], self._steps["stamp"][0]
            if truth:
                when, wanted = (truth["stamp"] - start) / SECOND, (self._steps["stamp"] - start) / SECOND
                self._states = np.column_stack([np.interp(wanted, when, column) for column in truth["state"].T])
            self._label, self._thin = (
                "truth" if truth else "estimate",
                slice(None, None, -(-len(self._time) // _MOST_POINTS)),
            )

    def figures(self) -> dict[str, bytes | None]:
        if not self._steps:
            return {}
        return {"course": self._course(), "tubes": self._close_up(), "terms": self._terms()}

    def scene(self) -> dict[str, Any]:
        """Facts for the page, and the frames of its replay: time, position, and the body's x and y axes."""
        if not self._steps:
            return {"frames": []}
        plant, states, seconds = self._mission.plant, self._states[self._thin], self._steps["seconds"]
        frames, flat = np.zeros((0, 10)), np.zeros(len(states))
        if isinstance(plant, AerialPlant):
            forward, left, _ = rotations.axes(list(np.array([plant.as_rigid(state)[ATTITUDE] for state in states]).T))
            frames = np.column_stack([self._time[self._thin], states[:, :3], *forward, *left])
        elif self._names[:3] == ("x", "y", "heading"):
            cos, sin = np.cos(states[:, 2]), np.sin(states[:, 2])
            frames = np.column_stack([self._time[self._thin], states[:, :2], flat, cos, sin, flat, -sin, cos, flat])
        return {
            "frames": frames.round(3).tolist() if len(frames) > 1 else [],
            "aerial": isinstance(plant, AerialPlant),
            "source": self._label,
            "fault": self._fault,
            "detection": next(
                (time - self._fault for time in self._alarms if self._fault is not None and time >= self._fault), None
            ),
            "step_ms": (1e3 * np.percentile(seconds, [50, 99])).tolist(),
        }

    def _course(self) -> bytes:
        steps, thin, aerial = self._steps, self._thin, isinstance(self._mission.plant, AerialPlant)
        shown = [name for name in self._names if not aerial or name in ("x", "y", "z", "wz")][:_MOST_ROWS]
        figure, grid = grid_of(len(shown) + 2, 1)
        for axes, name in zip(grid, shown, strict=False):
            index = self._names.index(name)
            axes.plot(self._time[thin], self._states[thin, index], color=ORANGE, label=self._label)
            if self._mission.weights.get(name, 1):
                axes.plot(
                    self._time[thin], steps["reference"][thin, index], "--", color=GREEN, linewidth=1, label="reference"
                )
            axes.set_ylabel(name)
        grid[-2].plot(self._time[thin], steps["distance"][thin], color=GREY)
        grid[-2].set(ylabel="distance\nfrom the goal", ylim=(0, None))
        grid[-1].plot(self._time[thin], steps["command"][thin], linewidth=0.8, label=list(self._mission.plant.inputs))
        grid[-1].set_ylabel("commands")
        grid[-1].legend(ncols=8, fontsize=8, loc="upper right", framealpha=0.7, edgecolor="none")
        return self._finish(figure, grid)

    def _close_up(self) -> bytes:
        """Around the first alarm, or from the start: the prediction of each step, and the published tubes."""
        steps, dt, n = self._steps, self._mission.task.dt, len(self._names)
        first = max(0.0, (self._alarms[0] if self._alarms else 0) + _CLOSE_UP[0] * dt)
        span = first, min(first + (_CLOSE_UP[1] - _CLOSE_UP[0]) * dt, self._time[-1] + dt)
        near = (span[0] - 5 * dt <= self._time) & (self._time <= span[1])
        near[np.argmin(np.abs(self._time - first))] = True
        aerial = isinstance(self._mission.plant, AerialPlant)
        shown = [name for name in self._names if not aerial or name in ("x", "z", "vx", "vz", "wx", "wy")][:_MOST_ROWS]
        figure, grid = grid_of(len(shown), 2)
        ahead, valid = self._time[near] + self._mission.plant.delay + dt, steps["valid"][near]
        every = zip(*(self._tubes.get(name, ()) for name in ("time", "valid", "tube")), strict=True)
        tubes = [tube for tube in every if span[0] <= tube[0] <= span[1]]
        for axes, name in zip(grid, shown, strict=False):
            index = self._names.index(name)
            lower, upper = np.clip(steps["prediction"][near, 2 * index : 2 * index + 2].T, -UNBOUNDED, UNBOUNDED)
            axes.plot(
                self._time[near], self._states[near, index], color=ORANGE, linewidth=1.2, zorder=4, label=self._label
            )
            axes.fill_between(ahead, lower, upper, valid, color=BLUE, alpha=0.45, linewidth=0, label="next step's tube")
            axes.margins(y=0.5)
            axes.set(xlim=span, ylim=axes.get_ylim())  # a tube that is not valid can be wide enough to flatten the rest
            axes.fill_between(ahead, lower, upper, ~valid, color=GREY, alpha=0.4, linewidth=0, label="not valid")
            for time, sound, tube in tubes[:: -(-len(tubes) // 12) or 1]:
                ends = np.clip(tube[:, [1 + index, 1 + n + index]].T, -UNBOUNDED, UNBOUNDED)
                axes.fill_between(time + tube[:, 0], *ends, color=BLUE if sound else GREY, alpha=0.12, linewidth=0)
            axes.set_ylabel(name)
        return self._finish(figure, grid)

    def _terms(self) -> bytes:
        steps, thin, names = self._steps, self._thin, list(self._mission.terms)[: 2 * _MOST_ROWS]
        figure, grid = grid_of(len(names), 2)
        for index, (axes, name) in enumerate(zip(grid, names, strict=False)):
            lower, upper = steps["bounds"][thin, 2 * index : 2 * index + 2].T
            known = upper - lower < UNBOUNDED / 10
            axes.fill_between(
                self._time[thin], lower, upper, known, color=BLUE, alpha=0.25, linewidth=0, label="bounds"
            )
            axes.plot(self._time[thin], steps["terms"][thin, index], color=BLUE, linewidth=0.8, label="estimate")
            axes.set_ylabel(name)
        return self._finish(figure, grid)

    def _finish(self, figure: Figure, grid: list[Axes]) -> bytes:
        for axes in grid:
            limits = axes.get_xlim()
            if self._fault is not None:
                axes.axvline(self._fault, color="black", linewidth=0.8, linestyle=":", label="fault")
            for count, time in enumerate(self._alarms[:_MOST_MARKS]):
                axes.axvline(time, color=RED, linewidth=0.8, label=None if count else "alarm")
            axes.set_xlim(limits)
        figure.supxlabel("time, s", fontsize=10)
        figure.legend(*grid[0].get_legend_handles_labels(), loc="upper center", ncols=5, frameon=False)
        return svg(figure)
