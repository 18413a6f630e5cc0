"""GridWorld's text map, from what people type to checked rows."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError, naming
from rl_control.core.files import read_text

FREE, WALL, START, GOLD, BOMB = ".", "#", "S", "G", "B"
MAX_SIDE, MAX_BYTES = 500, 4 * 2**20
_LEGEND = ". (free), # (wall), S (start), G (gold) or B (bomb)"
_SEPARATED = re.compile(r"[^\s,;]((\s*[,;]\s*|\s+)[^\s,;])+")


def names_file(source: object) -> bool:
    """A map has two rows or more, so one line of text is a file's name."""
    return isinstance(source, str) and len(source.strip().splitlines()) == 1


def read_map(source: str | Sequence[str]) -> Array:
    """The cells, as letters with the shape (rows, columns), from a file's name, a block of text or a list of rows."""
    if not isinstance(source, str):
        return _cells("\n".join(source))
    if not names_file(source):
        return _cells(source)
    if not os.path.exists(name := source.strip()):  # noqa: PTH110 (pathlib's raises on an overlong name)
        raise InputError(
            f"cannot read the file {name!r:.200}: there is none. "
            "To give the rows themselves, put them on the lines after `map: |`"
        )
    with naming(name):
        return _cells(read_text(Path(name), MAX_BYTES))


def rows_of(cells: Array) -> list[str]:
    return ["".join(row) for row in cells.tolist()]


def starts_of(cells: Array) -> Array:
    """The cells marked as starts or, with none, all free ones."""
    return np.flatnonzero(cells == (START if START in cells else FREE))


def _cells(text: str) -> Array:
    rows = [row for line in text.lstrip("\ufeff").splitlines() if (row := line.strip().rstrip(",;"))]
    if len(rows) < 2:
        raise InputError(f"a map needs at least 2 rows, and this has {len(rows)}")
    # Only where most rows are spaced out: elsewhere a blank may be meant as a cell, and dropping it would move others.
    if 2 * sum(bool(_SEPARATED.fullmatch(row)) for row in rows) > len(rows):
        rows = [re.sub(r"\s*[,;]\s*|\s+", "", row) if _SEPARATED.fullmatch(row) else row for row in rows]
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        raise InputError(f"{len(rows)} rows of {len(rows[0])} cells are beyond the limit of {MAX_SIDE} x {MAX_SIDE}")
    for number, row in enumerate(rows, 1):
        if stray := re.search(r"[^.#SGBsgb]", row):
            raise InputError(f"row {number}, column {stray.start() + 1}: {stray[0]!r} is not {_LEGEND}")
        if len(row) != len(rows[0]):
            column = min(len(row), len(rows[0])) + 1
            raise InputError(
                f"row {number}, column {column}: this row has {len(row)} cells, but row 1 has {len(rows[0])}"
            )
    cells = np.array([list(row.upper()) for row in rows])
    _check_route(cells)
    return cells


def _check_route(cells: Array) -> None:
    from scipy.ndimage import label  # every node imports this module, and none has a map

    if GOLD not in cells:
        raise InputError("it has no gold (G)")
    if not len(starts := starts_of(cells)):
        raise InputError("it has no start (S) and no free cell (.)")
    regions = label((cells != WALL) & (cells != BOMB))[0]
    if not np.isin(regions.flat[starts], regions[cells == GOLD]).any():
        row, column = divmod(int(starts[0]), cells.shape[1])
        raise InputError(f"row {row + 1}, column {column + 1}: walls and bombs cut the start off from all gold")
