"""Arithmetic on single intervals, rounded outward, for compiled code.

An interval is stored as one complex number, lower end + upper end * 1j. That makes it a machine value that NumPy
arrays can hold and kernels can pass without allocating. Complex arithmetic on it means nothing: use these functions.
An interval whose lower end is above its upper end is empty.
"""

import math
import sys

from numba import njit

kernel = njit(cache=True, error_model="numpy")  # never fastmath, which would undo the rounding

ADD, SUB, MUL, DIV, NEG, SQUARE, SQRT, SIN, COS, EXP, LOG, TANH, ABS, SIGN = range(14)
EVERYTHING, EMPTY = complex(-math.inf, math.inf), complex(math.inf, -math.inf)
_ULP, _LARGEST = 2.0**-52, sys.float_info.max
_TINY = 1e-150  # covers underflow, and its own square is still a normal number, which keeps products fast
_LIBM = 4.0  # units in the last place allowed for the C library's functions, whose errors are documented as up to 2


@kernel
def outward(lo: float, hi: float, ulps: float = 1.0) -> complex:
    lo, hi = min(lo, _LARGEST), max(hi, -_LARGEST)
    return complex(lo - (abs(lo) * (ulps * _ULP) + _TINY), hi + (abs(hi) * (ulps * _ULP) + _TINY))


@kernel
def point(value: float) -> complex:
    return complex(value, value)


@kernel
def middle(a: complex) -> float:
    return 0.5 * a.real + 0.5 * a.imag


@kernel
def radius(a: complex) -> float:
    return 0.5 * a.imag - 0.5 * a.real


@kernel
def magnitude(a: complex) -> float:
    return max(-a.real, a.imag)


@kernel
def meet(a: complex, b: complex) -> complex:
    return complex(max(a.real, b.real), min(a.imag, b.imag))


@kernel
def hull(a: complex, b: complex) -> complex:
    return complex(min(a.real, b.real), max(a.imag, b.imag))


@kernel
def is_empty(a: complex) -> bool:
    return not a.real <= a.imag


@kernel
def widen(a: complex, margin: float) -> complex:
    return outward(a.real - margin, a.imag + margin, 1.0)


@kernel
def add(a: complex, b: complex) -> complex:
    return outward(a.real + b.real, a.imag + b.imag, 1.0)


@kernel
def sub(a: complex, b: complex) -> complex:
    return outward(a.real - b.imag, a.imag - b.real, 1.0)


@kernel
def _product(a: float, b: float) -> float:
    value = a * b
    return value if value == value else 0.0  # zero times an open end


@kernel
def mul(a: complex, b: complex) -> complex:
    p, q = _product(a.real, b.real), _product(a.real, b.imag)
    r, s = _product(a.imag, b.real), _product(a.imag, b.imag)
    return outward(min(min(p, q), min(r, s)), max(max(p, q), max(r, s)), 1.0)


@kernel
def scale(a: complex, factor: float) -> complex:
    p, q = _product(a.real, factor), _product(a.imag, factor)
    return outward(min(p, q), max(p, q), 1.0)


@kernel
def div(a: complex, b: complex) -> complex:
    if b.real <= 0 <= b.imag:
        return EVERYTHING
    return mul(a, outward(1 / b.imag, 1 / b.real, 1.0))


@kernel
def absolute(a: complex) -> complex:
    return complex(max(0.0, max(a.real, -a.imag)), magnitude(a))


@kernel
def sqrt(a: complex) -> complex:
    """Of the part that is not negative."""
    return EMPTY if a.imag < 0 else outward(math.sqrt(max(a.real, 0.0)), math.sqrt(a.imag), 1.0)


@kernel
def _wave(a: complex, at_lo: float, at_hi: float, peak: float) -> complex:
    """The range of a sinusoid that has a maximum at `peak` turns, from its values at the ends."""
    turns = widen(outward(a.real / math.tau, a.imag / math.tau, _LIBM), 4 * _ULP)
    if not turns.imag - turns.real < 1:
        return complex(-1, 1)
    ends = outward(min(at_lo, at_hi), max(at_lo, at_hi), _LIBM)
    crest = math.floor(turns.imag - peak) >= turns.real - peak
    trough = math.floor(turns.imag - peak - 0.5) >= turns.real - peak - 0.5
    return complex(-1.0 if trough else max(ends.real, -1.0), 1.0 if crest else min(ends.imag, 1.0))


@kernel
def apply(operation: int, a: complex, b: complex) -> complex:
    """One of the operations named above. Those of one operand ignore `b`."""
    if operation == MUL:
        return mul(a, b)
    if operation == ADD:
        return add(a, b)
    if operation == SUB:
        return sub(a, b)
    if operation == DIV:
        return div(a, b)
    if operation == NEG:
        return complex(-a.imag, -a.real)
    if operation == SQUARE:
        return meet(mul(absolute(a), absolute(a)), complex(0, math.inf))
    if operation == SQRT:
        return sqrt(a)
    if operation == SIN:
        return _wave(a, math.sin(a.real), math.sin(a.imag), 0.25)
    if operation == COS:
        return _wave(a, math.cos(a.real), math.cos(a.imag), 0.0)
    if operation == EXP:
        return outward(math.exp(a.real), math.exp(a.imag), _LIBM)
    if operation == LOG:
        return EMPTY if a.imag < 0 else outward(math.log(max(a.real, 0.0)), math.log(a.imag), _LIBM)
    if operation == TANH:
        return outward(math.tanh(a.real), math.tanh(a.imag), _LIBM)
    if operation == ABS:
        return absolute(a)
    return complex(1.0 if a.real > 0 else -1.0, -1.0 if a.imag < 0 else 1.0)  # SIGN, as the slopes of ABS
