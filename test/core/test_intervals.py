"""Seeded property tests against mpmath, at 200 bits."""

import operator

import casadi
import mpmath
import numpy as np
import pytest

from rl_control.core import intervals, tape
from rl_control.core.arrays import pack
from rl_control.core.errors import InputError
from rl_control.core.intervals import Interval
from rl_control.core.small_solvers import minimise_in_box

COUNT = 1500
FUNCTIONS = "sqrt", "sin", "cos", "exp", "log", "tanh", "fabs"
UNARY = {name: (getattr(intervals, name), getattr(mpmath, name)) for name in FUNCTIONS}
UNARY |= {f"power {power}": (lambda x, power=power: x**power,) * 2 for power in (2, 3, 4)} | {
    "neg": (operator.neg,) * 2
}


def draw(rng, largest=300.0, positive=False):
    """Intervals of all sizes and widths, some on multiples of pi / 2 or zero, each with points of its own."""
    centres = rng.choice([-1, 1], COUNT) * 10 ** rng.uniform(*rng.choice([(-3, 2), (-310, largest)], COUNT).T)
    centres[::7] = rng.integers(-9, 9, len(centres[::7])) * np.pi / 2
    others = centres + np.abs(centres) * rng.choice([0, 1e-16, 1e-8, 0.1, 3], COUNT) * rng.uniform(-1, 1, COUNT)
    lo, hi = np.sort(np.abs([centres, others]) + 1e-320 if positive else [centres, others], axis=0)
    return Interval(lo, hi), (lo, hi, np.clip(lo + (hi - lo) * rng.random(COUNT), lo, hi))


def assert_encloses(result, exact, *points):
    with mpmath.workprec(200):
        for lo, hi, *values in zip(result.lo, result.hi, *points, strict=True):
            assert mpmath.mpf(lo) <= exact(*map(mpmath.mpf, values)) <= mpmath.mpf(hi), values


@pytest.mark.parametrize("name", UNARY)
def test_a_function_encloses_the_exact_value(name):
    ours, exact = UNARY[name]
    x, points = draw(np.random.default_rng(0), 3 if name == "exp" else 300, positive=name in ("sqrt", "log"))
    for values in points:
        assert_encloses(ours(x), exact, values)


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_an_operation_encloses_the_exact_value(operation):
    rng = np.random.default_rng(1)
    (x, lefts), (y, rights) = draw(rng), draw(rng)
    for left in lefts:
        for right in rights:
            usable = right != 0
            assert_encloses(operation(x, y)[usable], operation, left[usable], right[usable])


@pytest.mark.parametrize("name", ["sqrt", "sin", "cos", "exp", "log", "fabs"])
def test_a_function_is_no_wider_than_mpmaths_own_intervals(name):
    rng = np.random.default_rng(2)
    lo, hi = np.sort(rng.uniform(0.01 if name in ("sqrt", "log") else -9, 9, (2, 300)), axis=0)
    theirs = [getattr(mpmath.iv, name)(mpmath.iv.mpf(ends)) for ends in zip(lo, hi, strict=True)]
    assert UNARY[name][0](Interval(lo, hi)).width == pytest.approx([float(one.delta) for one in theirs], abs=1e-10)


def test_rounding_is_outward_where_floats_would_miss():
    total = Interval(0.1) + 0.2
    assert total.lo < 0.1 + 0.2 < total.hi


def test_operators_broadcast_and_mix_with_arrays():
    result = np.array([[1.0], [-2.0]]) * Interval([0, 1, 2], [1, 2, 3]) - 1
    assert result.lo == pytest.approx(np.array([[-1, 0, 1], [-3, -5, -7]]))
    assert (1 / Interval(-1, 1)).width == np.inf
    assert (0 * Interval(-np.inf, np.inf)).width < 1e-100


@pytest.mark.parametrize("ends", [(2, 1), (np.nan, 1)])
def test_an_interval_that_is_empty_is_refused(ends):
    with pytest.raises(ValueError, match="lo <= hi"):
        Interval(*ends)


def formula(x, y, xp):
    return [xp.sin(x) * y**2 - 1 / (2 + xp.cos(y)), xp.exp(-x) * xp.tanh(y) + xp.sqrt(xp.fabs(x) + 1), 2 * x, 0 * x]


def test_a_tape_computes_and_encloses_what_was_traced():
    symbols, rng = casadi.SX.sym("x", 2), np.random.default_rng(3)
    recorded = tape.record(symbols, formula(symbols[0], symbols[1], casadi))
    for point in rng.normal(size=(50, 2)):
        assert tape.evaluate(recorded, point) == pytest.approx(formula(*point, np))
        box = Interval.unpack(tape.enclose(recorded, pack(point - rng.random(2), point + rng.random(2))))
        assert box.contains(tape.evaluate(recorded, point)).all()


def test_narrowing_keeps_what_obeys_a_constraint_and_drops_the_rest():
    symbols = casadi.SX.sym("x", 2)
    circle, box = tape.record(symbols, [casadi.sumsqr(symbols)]), pack([0.6, -0.1], [0.8, 5.0])
    assert tape.narrow(circle, box, pack([1.0], [1.0]))
    assert box.view(float) == pytest.approx([0.6, 0.8, 0.6, 0.8])
    assert not tape.narrow(circle, pack([2.0, 0.0], [3.0, 1.0]), pack([1.0], [1.0]))


def test_an_operation_without_intervals_is_named():
    symbol = casadi.SX.sym("x")
    with pytest.raises(InputError, match="atan"):
        tape.record(symbol, [casadi.atan(symbol)])


def test_the_box_solver_meets_the_conditions_for_a_minimum():
    rng = np.random.default_rng(4)
    for _ in range(200):
        root, gradient, lower, upper = rng.normal(size=(7, 5)), 3 * rng.normal(size=5), -rng.random(5), rng.random(5)
        x = minimise_in_box(root.T @ root, gradient, lower, upper)[0]
        assert x == pytest.approx(np.clip(x - (root.T @ root @ x + gradient), lower, upper), abs=1e-5)
