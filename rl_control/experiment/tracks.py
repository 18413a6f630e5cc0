"""Records over time, saved in pieces so that a run of any length takes bounded memory and survives a kill."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rl_control.core import artifacts
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.files import write_atomically

_KIND, _ROWS = "mission/track", 2000  # rows to a piece


class Track:
    """Named columns, with one row for each `add`."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name, self._pieces = folder, name, 0
        self._rows: list[Mapping[str, Any]] = []

    def add(self, row: Mapping[str, Any]) -> None:
        self._rows.append(row)
        if len(self._rows) == _ROWS:
            self.save()
            self._rows, self._pieces = [], self._pieces + 1

    def save(self) -> None:
        if self._rows:
            columns = {name: np.array([row[name] for row in self._rows]) for name in self._rows[0]}
            write_atomically(
                self._folder / f"{self._name}-{self._pieces:06}.safetensors", Artifact(_KIND, {}, columns).to_bytes()
            )

    def read(self, most: int = 20_000) -> dict[str, Array]:
        """The columns, thinned evenly to about `most` rows."""
        paths, pieces = sorted(self._folder.glob(f"{self._name}-*.safetensors")), []
        for path in paths:
            columns = artifacts.load(path, {_KIND: _columns})
            pieces.append({name: values[:: -(-len(paths) * _ROWS // most)].copy() for name, values in columns.items()})
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in (pieces[0] if pieces else ())}


def _columns(artifact: Artifact) -> dict[str, Array]:
    if len({len(values) for values in artifact.arrays.values()}) > 1:
        raise ValueError("its columns differ in length")
    return artifact.arrays
