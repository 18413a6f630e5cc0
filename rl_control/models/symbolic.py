"""Tracing a user's equations with CasADi, and naming what goes wrong. `owner` is the group of settings to blame."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import casadi
import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.errors import InputError

_ADVICE = "call functions through `xp`"


def stacked(values: Sequence[Any]) -> Any:
    """One symbolic column, even of no values or of plain numbers."""
    return casadi.vertcat(casadi.SX(0, 1), *values)


@contextmanager
def blaming(owner: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a user's code can fail in any way
        raise InputError(f"{owner}: its equations raise {error!r:.200}; {_ADVICE}") from None


def recorded(owner: str, inputs: Any, outputs: Iterable[Any]) -> list[Array]:
    """A tape for each output. A function from `math` turns a symbol into NaN, which shows here."""
    tapes = [tape.record(inputs, [output]) for output in outputs]
    if not np.isfinite(np.vstack(tapes)).all():
        raise InputError(f"{owner}: its equations hold a number that is not finite; {_ADVICE}")
    return tapes
