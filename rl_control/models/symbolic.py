"""Tracing a user's equations with CasADi."""

from collections.abc import Iterable, Sequence
from typing import Any

import casadi
import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.errors import InputError


def stacked(values: Sequence[Any]) -> Any:
    """One symbolic column, even of no values or of plain numbers."""
    return casadi.vertcat(casadi.SX(0, 1), *values)


def recorded(owner: str, inputs: Any, outputs: Iterable[Any]) -> list[Array]:
    """A tape for each output. A function from `math` turns a symbol into NaN, for which `owner` is blamed."""
    tapes = [tape.record(inputs, [output]) for output in outputs]
    if not np.isfinite(np.vstack(tapes)).all():
        raise InputError(f"{owner}: its equations hold a number that is not finite; call functions through `xp`")
    return tapes
