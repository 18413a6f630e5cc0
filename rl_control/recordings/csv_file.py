"""A CSV file's columns as signals."""

import csv
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.recordings.clocks import timeline
from rl_control.recordings.csv_header import Header, cells, find_header
from rl_control.recordings.csv_numbers import Numbers
from rl_control.recordings.settings import TIME, RecordingSettings
from rl_control.recordings.signals import Recording, Say, Series, Signal, require_within_limit
from rl_control.recordings.units import converted

MAX_BYTES, MAX_LINE = 8 * 2**30, 2**17
_HEAD_LINES, _HEAD_BYTES, _BLOCK = 200, 2**16, 2**18
_KEEP = "data.keep.column"


def read_csv(path: Path, signals: Sequence[Signal], settings: RecordingSettings, pause: float, say: Say) -> Recording:
    names = {name: settings.column(name).name or name for name in (TIME, *(signal.name for signal in signals))}
    optional = {signal.name for signal in signals if not signal.required and not settings.column(signal.name).name}
    required = {name: f"data.columns.{name}.name" for name in names if name not in optional}
    if settings.keep.column:
        names[_KEEP], required[_KEEP] = names.get(settings.keep.column, settings.keep.column), _KEEP
    _check_size(path)
    try:
        header, columns = _table(path, names, required, say)
    except csv.Error as error:
        raise InputError(f"not a table: {error}") from None

    timed = np.isfinite(columns[TIME])
    if not timed.any():
        raise InputError(f"the column {names[TIME]!r} holds no numbers")
    if not timed.all():
        say(f"dropped rows that have no time: {np.count_nonzero(~timed)}")
        columns = {name: values[timed] for name, values in columns.items()}
    clock = settings.column(TIME).model_copy(update={"offset": columns[TIME][0]})
    line = timeline(converted(columns[TIME], Signal(TIME, "s", "state"), clock, header.units.get(TIME, "")), pause, say)
    series = {
        signal.name: Series(
            line.times,
            converted(
                columns.pop(signal.name)[line.rows],
                signal,
                settings.column(signal.name),
                header.units.get(signal.name, ""),
            ),
        )
        for signal in signals
        if signal.name in columns
    }
    return Recording(series, Series(line.times, columns[_KEEP][line.rows]) if _KEEP in columns else None)


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if not size:
        raise InputError("the file is empty")
    if size > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES // 2**30} GiB for a CSV file; split the recording")
    with path.open("rb") as file:
        lines = 0
        for block in iter(partial(file.read, MAX_LINE), b""):
            ends = block.count(b"\n") or block.count(b"\r")
            if not ends and len(block) == MAX_LINE:
                raise InputError(f"not a table: a line is longer than the limit of {MAX_LINE // 1024} KiB")
            lines += ends
            require_within_limit(lines - _HEAD_LINES, "rows")


def _table(path: Path, names: dict[str, str], required: dict[str, str], say: Say) -> tuple[Header, dict[str, Array]]:
    with path.open("rb") as raw:
        guess = from_bytes(raw.read(_HEAD_BYTES), threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if guess is None or "\0" in str(guess)[:200].partition("\n")[0]:
        raise InputError("neither a bag (.mcap or .db3) nor text in UTF-8, UTF-16 or Windows-1252; export it as CSV")
    with path.open(encoding=guess.encoding, errors="replace") as file:
        head = file.readlines(2 * MAX_LINE) or [""]
        head[0] = head[0].lstrip("\ufeff")
        header = find_header(head[:_HEAD_LINES], names, required)
        numbers, lines = Numbers(header), head[header.lines :]
        while more := file.readlines(_BLOCK):
            if lines and len(more) > _HEAD_LINES:
                numbers.add(lines)
                lines = []
            lines += more
        if lines and not lines[-1].endswith("\n"):
            lines[-1] = _without_cut(lines, header, say)
        if lines:
            numbers.add(lines)
    return header, numbers.finish(say)


def _without_cut(lines: list[str], header: Header, say: Say) -> str:
    """The last line, which has no end. Its last number was cut if it is shorter than any above it."""
    width, separator = len(header.names), header.separator
    *above, last = (cells(line, separator) for line in lines[-_HEAD_LINES:])
    lengths = [len(row[width - 1].lstrip("-")) for row in above if len(row) >= width and row[width - 1]]
    if 0 < len(last) < width and any(map(str.isdigit, lines[-1])):
        say("dropped the last line, which was cut short")
        return "\n"
    if len(last) == width and width - 1 in header.places.values() and len(last[-1].lstrip("-")) < min(lengths or [0]):
        say(f"dropped the last cell, {last[-1]!r:.40}, which seems to have been cut short")
        return separator.join(f'"{cell}"' for cell in (*last[:-1], "nan"))
    return lines[-1]
