"""Finding a CSV file's separator, its header, and the columns wanted."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rl_control.core.errors import InputError
from rl_control.recordings.signals import listed

SEPARATORS = ",", ";", "\t", "|", " "
_WITH_UNIT = re.compile(r"(.*)[\[(]([^\[\]()]*)[\])]")
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d")


@dataclass(frozen=True)
class Header:
    """The first `lines` of the file come before the data. `places` and `units` are by signal."""

    separator: str
    lines: int
    names: list[str]
    places: dict[str, int]
    units: dict[str, str]


def cells(line: str, separator: str) -> list[str]:
    """One line is one row, so that a stray quotation mark spoils no other."""
    if separator == " " and '"' not in line:
        return line.split()
    row = next(csv.reader([line.strip("\n ").replace("\0", "?")], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def find_header(lines: Sequence[str], wanted: Mapping[str, str], required: Mapping[str, str]) -> Header:
    """The header is the line that names the most of the `wanted` columns.

    `wanted` has each signal's column, and `required` the setting that names it, for those that must be there.
    """
    sought = {name.casefold() for name in wanted.values()}

    def merit(candidate: tuple[int, str, list[str]]) -> tuple[int, bool, int]:
        _, separator, names = candidate
        words = sum(bool(name) and not _NUMBER.match(name) for name in names)
        found = sought & {form.casefold() for name in names for form in (name, _split(name)[0])}
        # Spaces also separate the words of a title, and the names in "time, angle, force".
        if separator == " " and any(mark in name for name in names for mark in SEPARATORS):
            return 0, False, 0
        return len(found), separator != " " and words > 1, words

    candidates = [
        (index, separator, cells(line.lstrip("# "), separator))
        for index, line in enumerate(lines)
        for separator in SEPARATORS
    ]
    index, separator, names = best = max(candidates, key=merit)
    if not merit(best)[2]:
        raise InputError(f"none of its first {len(lines)} lines names the columns; add a header row")
    while not names[-1]:
        names.pop()
    places = {signal: place for signal, name in wanted.items() if (place := _place(name, names)) is not None}
    for signal, key in required.items():
        if signal not in places:
            raise InputError(f"no column {wanted[signal]!r}; set {key} to one of its columns: {listed(names)}")
    units = {
        signal: _split(names[place])[1]
        for signal, place in places.items()
        if not _split(names[place])[1].isdigit()  # position[0] is an index
    }
    below = cells(lines[index + 1], separator) if index + 1 < len(lines) else []
    stated = {signal: below[place] for signal, place in places.items() if place < len(below) and below[place]}
    if stated and not any(_NUMBER.match(cell) or cell.casefold() in ("nan", "n/a") for cell in stated.values()):
        units |= {signal: unit for signal, cell in stated.items() if (unit := cell.strip("[]()")).strip("-")}
        index += 1
    return Header(separator, index + 1, names, places, units)


def _split(name: str) -> tuple[str, str]:
    """A name and its unit, from "angle (deg)" or "angle [deg]"."""
    match = _WITH_UNIT.fullmatch(name)
    return (match[1].rstrip(), match[2].strip()) if match else (name, "")


def _place(name: str, names: list[str]) -> int | None:
    """An exact match comes first, so that `v` and `V` can both be columns."""
    for sought, forms in (
        (name, names),
        (name.casefold(), [other.casefold() for other in names]),
        (name.casefold(), [_split(other)[0].casefold() for other in names]),
    ):
        places = [place for place, form in enumerate(forms) if form == sought]
        if len(places) > 1:
            raise InputError(f"columns {places[0] + 1} and {places[1] + 1} are both called {name!r}; rename one")
        if places:
            return places[0]
    return None
