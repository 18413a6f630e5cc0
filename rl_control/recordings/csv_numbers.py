"""The rows of a CSV file as numbers, a block of lines at a time."""

import math
from array import array
from collections import Counter
from contextlib import suppress
from datetime import datetime, timezone
from unicodedata import normalize

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.recordings.csv_header import Header, cells
from rl_control.recordings.settings import TIME
from rl_control.recordings.signals import Say

_TOLERATED = 0.01  # the share of rows that a noisy serial line may garble; more is a form that is not understood
_SMALLEST_BLOCK = 64
_SWAPPED_MARKS = str.maketrans(",.", ".,")


class Numbers:
    """Collects the wanted columns. A cell with no digit in it, such as n/a, is NaN."""

    def __init__(self, header: Header) -> None:
        self._header, self._places = header, sorted(set(header.places.values()))
        self._columns = [array("d") for _ in self._places]
        self._line, self._rows = header.lines, 0
        self._marks: dict[str, str] = {}
        self._faults: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, lines: list[str]) -> None:
        """NumPy parses regular blocks. Halving the others leaves only a few lines to read cell by cell."""
        block = self._regular(lines)
        if block is None and len(lines) > _SMALLEST_BLOCK:
            self.add(lines[: len(lines) // 2])
            return self.add(lines[len(lines) // 2 :])
        if block is None:
            rows = [self._row(line, number) for number, line in enumerate(lines, self._line + 1)]
            block = np.array([row for row in rows if row]).reshape(-1, len(self._places))
        for column, values in zip(self._columns, block.T, strict=True):
            column.frombytes(values.tobytes())
        self._line += len(lines)
        self._rows += len(block)
        if len(self._marks) > 1:
            raise InputError(
                f"it has both decimal points ({self._marks['.']}) and commas ({self._marks[',']}); "
                "save it with one decimal mark and no thousands separators"
            )

    def finish(self, say: Say) -> dict[str, Array]:
        """Each signal's column."""
        for fault, count in self._faults.items():
            report = f"{fault}: {count}, the first at {self._examples[fault]}"
            if count > max(1, _TOLERATED * self._rows) or not self._rows:
                raise InputError(report)
            say(f"dropped {report}")
        if not self._rows:
            raise InputError("it has a header, but no rows of numbers")
        columns = dict(zip(self._places, map(np.frombuffer, self._columns), strict=True))
        return {signal: columns[place] for signal, place in self._header.places.items()}

    def _regular(self, lines: list[str]) -> Array | None:
        separator, mark = self._header.separator, "," if "," in self._marks else "."
        first = cells(next(filter(str.strip, lines), ""), separator)
        if not self._fits(first) or separator == mark:
            return None
        # Every cell is given a type, so that NumPy refuses a row of another width.
        kinds = [(f"c{place}", "f8" if place in self._places else "U1") for place in range(len(first))]
        text = lines if mark == "." else "".join(lines).translate(_SWAPPED_MARKS).split("\n")
        try:
            table = np.loadtxt(
                text, kinds, delimiter=None if separator == " " else separator, comments=None, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        if len(table) != len(lines) - lines.count("\n"):  # a quotation mark has joined rows
            return None
        if any((table[name] != "").any() for name, _ in kinds[len(self._header.names) :]):
            return None
        block = np.column_stack([table[f"c{place}"] for place in self._places])
        if mark not in self._marks and len(fractions := block[np.isfinite(block) & (block != np.rint(block))]):
            self._marks[mark] = f"{fractions[0]:g}"
        return block

    def _fits(self, row: list[str]) -> bool:
        width = len(self._header.names)
        return len(row) >= width and not any(row[width:])

    def _row(self, line: str, number: int) -> list[float] | None:
        row, names = cells(line, self._header.separator), self._header.names
        if not any(row) or row[: len(names)] == names:
            return None
        if not self._fits(row):
            if line.startswith("#") or not any(map(str.isdigit, line)):  # a remark
                return None
            hint = " (are commas both separators and decimal marks?)"
            hint *= self._header.separator == "," and len(row) > len(names)
            self._note(f"rows without the header's {len(names)} cells", f"line {number}, with {len(row)}{hint}")
            return None
        return [self._number(row[place], place, number) for place in self._places]

    def _number(self, cell: str, place: int, line: int) -> float:
        with suppress(ValueError):
            value = float(normalize("NFKC", cell).replace(",", ".").replace("\u2212", "-"))
            for mark in ",.":
                if mark in cell and mark not in self._marks:
                    self._marks[mark] = f"{cell!r:.40} at line {line}"
            return value
        if place == self._header.places[TIME]:
            with suppress(ValueError):
                moment = datetime.fromisoformat(cell.replace("Z", "+00:00"))
                return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
        if any(map(str.isdigit, cell)) and not cell.startswith("#"):  # a spreadsheet's #DIV/0! is a missing value
            wanted = "numbers" + " or ISO 8601 dates" * (place == self._header.places[TIME])
            self._note(f"cells of {self._header.names[place]!r} that are not {wanted}", f"line {line}, {cell!r:.40}")
        return math.nan

    def _note(self, fault: str, example: str) -> None:
        self._faults[fault] += 1
        self._examples.setdefault(fault, example)
