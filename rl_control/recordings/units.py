"""From recorded numbers to a signal's unit."""

import re
from functools import cache
from typing import Any

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.recordings.settings import Column
from rl_control.recordings.signals import Signal

# As engineers write them. To Pint, Nm is a yarn count and Hz is one radian a second.
_SPELLINGS = {"Nm": "N*m", "mNm": "mN*m", "Ncm": "N*cm", "RPM": "rpm", "rev": "turn", "Hz": "(turn/s)"}
_LONGEST = 40  # characters
_SMALL_POWER = re.compile(r"(?<=[A-Za-z])\s*(\*\*|\^)\s*-?\d(?!\w)|(?<=[A-Za-z])\u207b?[\xb9\xb2\xb3](?!\w)")
_POWER = re.compile(r"\*\s*\*|[\^\xb9\xb2\xb3\u2070-\u207b]")


def converted(values: Array, signal: Signal, column: Column, stated: str = "") -> Array:
    """`stated` is the unit that the file gives. It describes the bare readings, so a scale other than -1 voids it."""
    unit = column.unit or (stated if abs(column.scale) == 1 else "")
    factor = column.scale * _factor(unit, signal)
    return values if factor == 1 and not column.offset else factor * (values - column.offset)


def _factor(unit: str, signal: Signal) -> float:
    if unit in ("", "-", signal.unit):
        return 1.0
    try:
        source, target = (_quantity(text) for text in (unit, signal.unit))
        # Pint counts an angle as a pure number, and would turn counts or percent into radians.
        if source.to_root_units().units == target.to_root_units().units:
            return float(source.to(target.units).magnitude / target.magnitude)
    except Exception:  # Pint's parser raises many kinds
        pass
    raise InputError(
        f"cannot convert {signal.name} from {unit!r:.40} to {signal.unit or 'a pure number'}; "
        f"set data.columns.{signal.name}.unit, and its scale if need be"
    )


def _quantity(text: str) -> Any:
    if len(text) > _LONGEST or _POWER.search(_SMALL_POWER.sub("", text)):
        raise ValueError("Pint would work out a tower of powers, however long that took")
    return _registry().Quantity(1.0, re.sub(r"[A-Za-z]+", lambda word: _SPELLINGS.get(word[0], word[0]), text))


@cache
def _registry() -> Any:
    import pint  # a third of a second, which recordings in SI units never need

    return pint.UnitRegistry()
