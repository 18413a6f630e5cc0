"""A scenario in which tabular methods solve a GridWorld."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.files import write_atomically
from rl_control.experiment.configuration import Configuration
from rl_control.experiment.settings import RunSettings
from rl_control.learners.tabular.settings import TabularSettings
from rl_control.sim.grid_map import names_file, rows_of
from rl_control.sim.grid_settings import GridSettings

if TYPE_CHECKING:
    from rl_control.sim.gridworld import Grid

_MAP, _SAVED_MAP = "grid.map", "map.txt"


@dataclass(frozen=True)
class GridScenario(Configuration):
    """`learner.type` is a plain setting here, since a run compares the three methods under the same settings."""

    TYPES: ClassVar[dict[str, tuple[type, dict[str, str]]]] = {}
    PLAIN = "grid", "learner", "experiment"
    TRUTHS: ClassVar[dict[str, tuple[str, str]]] = {}

    grid: GridSettings
    learner: TabularSettings
    experiment: RunSettings

    @classmethod
    def build(cls, name: str, values: Mapping[str, Any]) -> "GridScenario":
        kinds: dict[str, Any] = {"grid": GridSettings, "learner": TabularSettings, "experiment": RunSettings}
        scenario = cls.validate(name, anchored(values, Path()), kinds)
        scenario = replace(scenario, types={"learner": scenario.learner.type})
        _ = scenario.world  # the map is read and checked now, and only now
        return scenario

    @cached_property
    def world(self) -> "Grid":
        from rl_control.sim.gridworld import Grid  # every node imports this module, and this needs Numba

        return Grid(self.grid)

    def outline(self) -> str:
        rows, columns = self.world.cells.shape
        return f"a map of {rows} x {columns}, with episodes of up to {self.world.rules.max_moves} moves"

    def check_policy(self, actions: Array) -> None:
        if actions.shape != self.world.cells.shape:
            theirs, ours = (" x ".join(map(str, cells.shape)) for cells in (actions, self.world.cells))
            raise InputError(f"the policy is for a map of {theirs}, but grid.map is {ours}")

    def save_map(self, folder: Path) -> dict[str, Any]:
        """Copy the map into `folder`, and return the values for a parameter file there, which a map could overfill."""
        write_atomically(folder / _SAVED_MAP, "".join(f"{row}\n" for row in rows_of(self.world.cells)).encode())
        return self.values() | {_MAP: _SAVED_MAP}


def is_grid(values: Mapping[str, Any]) -> bool:
    return any(key.partition(".")[0] == "grid" for key in values)


def anchored(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """`values`, with any map's file taken as relative to `folder`."""
    if not names_file(values.get(_MAP)):
        return dict(values)
    # Unlike pathlib's, this never raises on an unknown user.
    return {**values, _MAP: str(folder.absolute() / os.path.expanduser(values[_MAP].strip()))}  # noqa: PTH111
