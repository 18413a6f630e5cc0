"""Arrays of intervals, rounded outward. This module is also an array namespace, so a plant's equations run on it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from rl_control.core import interval_kernels as single
from rl_control.core.arrays import Array, pack


class Interval:
    """`Interval(lo, hi)`, or `Interval(values)` for exact ones. Operators broadcast, and mix with plain numbers."""

    __array_ufunc__ = None  # so that `array * interval` comes here

    def __init__(self, lo: Any, hi: Any = None) -> None:
        self.packed = pack(lo, lo if hi is None else hi)
        if not (self.lo <= self.hi).all():
            raise ValueError(f"an interval needs lo <= hi, and no NaN; got {self}")

    @classmethod
    def unpack(cls, packed: Array) -> "Interval":
        interval = cls.__new__(cls)
        interval.packed = np.asarray(packed)
        return interval

    @classmethod
    def around(cls, centre: Any, error: Any) -> "Interval":
        return cls.of(centre) + cls(np.negative(error), error)

    @classmethod
    def of(cls, value: Any) -> "Interval":
        return value if isinstance(value, Interval) else cls(value)

    @property
    def lo(self) -> Array:
        return self.packed.real

    @property
    def hi(self) -> Array:
        return self.packed.imag

    @property
    def middle(self) -> Array:
        return middles(self.packed.ravel()).reshape(self.packed.shape)

    @property
    def width(self) -> Array:
        return self.hi - self.lo

    def contains(self, values: Any) -> Array:
        other = Interval.of(values)
        return (self.lo <= other.lo) & (other.hi <= self.hi)

    def __getitem__(self, index: Any) -> "Interval":
        return Interval.unpack(self.packed[index])

    def __len__(self) -> int:
        return len(self.packed)

    def __iter__(self) -> Iterator["Interval"]:
        return map(Interval.unpack, self.packed)

    def __repr__(self) -> str:
        return f"Interval({self.lo.tolist()}, {self.hi.tolist()})"

    def __add__(self, other: Any) -> "Interval":
        return _apply(single.ADD, self, other)

    def __sub__(self, other: Any) -> "Interval":
        return _apply(single.SUB, self, other)

    def __rsub__(self, other: Any) -> "Interval":
        return _apply(single.SUB, other, self)

    def __mul__(self, other: Any) -> "Interval":
        return _apply(single.MUL, self, other)

    def __truediv__(self, other: Any) -> "Interval":
        return _apply(single.DIV, self, other)

    def __rtruediv__(self, other: Any) -> "Interval":
        return _apply(single.DIV, other, self)

    def __neg__(self) -> "Interval":
        return _apply(single.NEG, self)

    def __abs__(self) -> "Interval":
        return _apply(single.ABS, self)

    def __pow__(self, power: int) -> "Interval":
        if not isinstance(power, int) or power < 1:
            raise ValueError(f"an interval's power must be a whole number from 1, not {power!r}")
        if power == 1:
            return self
        return self * self ** (power - 1) if power % 2 else _apply(single.SQUARE, self ** (power // 2))

    __radd__, __rmul__ = __add__, __mul__


@single.kernel
def middles(packed: Array) -> Array:
    centres = np.empty(len(packed))
    for index in range(len(packed)):
        centres[index] = single.middle(packed[index])
    return centres


@single.kernel
def _apply_to_each(operation: int, left: Array, right: Array) -> Array:
    for index in range(len(left)):
        left[index] = single.apply(operation, left[index], right[index])
    return left


def _apply(operation: int, left: Any, right: Any = 0.0) -> Interval:
    a, b = np.broadcast_arrays(Interval.of(left).packed, Interval.of(right).packed)
    return Interval.unpack(_apply_to_each(operation, a.flatten(), b.flatten()).reshape(a.shape))


sqrt, sin, cos, exp, log, tanh, fabs = (
    partial(_apply, operation)
    for operation in (single.SQRT, single.SIN, single.COS, single.EXP, single.LOG, single.TANH, single.ABS)
)
