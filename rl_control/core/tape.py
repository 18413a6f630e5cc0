"""Equations as data: a list of arithmetic steps, run on numbers or on intervals.

A tape is an array of rows (operation, a, b). Each row's operands are the results of earlier rows. The first row gives
the number of outputs. Being data, one compiled kernel serves every plant, and a tape can be saved.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from rl_control.core import interval_kernels as single
from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.interval_kernels import (
    ABS,
    ADD,
    COS,
    DIV,
    EXP,
    LOG,
    MUL,
    NEG,
    SIN,
    SQRT,
    SQUARE,
    SUB,
    TANH,
    kernel,
)

_LANES = 32
_MOST_OUTPUTS = 10**6
INPUT, CONSTANT, OUTPUT = range(single.SIGN + 1, single.SIGN + 4)  # input a; the number a; output b is row a


def record(inputs: Any, outputs: Sequence[Any]) -> Array:
    """The tape of CasADi expressions. Matrices are laid out row by row."""
    import casadi

    names = "ADD SUB MUL DIV NEG SQ SQRT SIN COS EXP LOG TANH FABS SIGN"
    known = {getattr(casadi, f"OP_{name}"): operation for operation, name in enumerate(names.split())}
    flat = casadi.vertcat(casadi.SX(0, 1), *(casadi.vec(casadi.SX(output).T) for output in outputs))
    flat = casadi.sparsify(casadi.cse(flat))
    function, places = casadi.Function("tape", [inputs], [flat]), flat.sparsity().row()
    rows: list[tuple[float, float, float]] = [(CONSTANT, flat.numel(), 0), (CONSTANT, 1, 0)]
    held: dict[int, int] = {}  # the row whose result each of CasADi's registers holds
    for index in range(function.n_instructions()):
        kind, source = function.instruction_id(index), function.instruction_input(index)
        target = function.instruction_output(index)
        if kind == casadi.OP_OUTPUT:
            rows.append((OUTPUT, held[source[0]], places[target[1]]))
            continue
        if kind == casadi.OP_INPUT:
            rows.append((INPUT, source[1], 0))
        elif kind == casadi.OP_CONST:
            rows.append((CONSTANT, function.instruction_constant(index), 0))
        elif kind == casadi.OP_INV:
            rows.append((DIV, 1, held[source[0]]))
        elif kind in known or kind == casadi.OP_TWICE:
            rows.append((known.get(kind, ADD), held[source[0]], held[source[-1]]))
        else:
            name = next(name for name in dir(casadi) if name.startswith("OP_") and getattr(casadi, name) == kind)
            raise InputError(
                f"plant: its equations use {name[3:].lower()}, but models have only "
                "+ - * /, whole powers, sqrt, sin, cos, exp, log, tanh and fabs"
            )
        held[target[0]] = len(rows) - 1
    return np.array(rows, float)


def checked(tape: Array, outputs: int, inputs: int) -> Array:
    """A tape from a file, unless it would reach outside its arrays: the kernels do not look."""
    tape = np.array(tape, float)
    (operation, a, b), row = tape.T, np.arange(len(tape))
    most_a = np.where(operation == INPUT, inputs, row)
    most_b = np.where(operation == OUTPUT, outputs, row)
    inside = (operation == CONSTANT) | ((a >= 0) & (a < most_a) & (b >= 0) & (b < most_b))
    if tape[0, 1] != outputs or not (inside & np.isin(operation, range(OUTPUT + 1))).all():
        raise ValueError("its equations are damaged")
    operands = np.concatenate([a[(operation < INPUT) | (operation == OUTPUT)], b[operation < INPUT]]).astype(int)
    unset = (operands == 0) | (operation[operands] == OUTPUT)  # these rows have no result
    if unset.any() or np.isnan(tape).any() or not 0 <= outputs <= _MOST_OUTPUTS:
        raise ValueError("its equations are damaged")
    return tape


@njit(inline="always")
def _run(tape: Array, inputs: Array, dtype: Any, constant: Any, apply: Any) -> tuple[Array, Array]:
    """Each row's result, and the outputs, in the arithmetic that `constant` and `apply` define."""
    results, outputs = np.empty(len(tape), dtype), np.zeros(int(tape[0, 1]), dtype)
    for row in range(1, len(tape)):
        operation = int(tape[row, 0])
        if operation == CONSTANT:
            results[row] = constant(tape[row, 1])
            continue
        first, second = np.uint32(tape[row, 1]), np.uint32(tape[row, 2])
        if operation == INPUT:
            results[row] = inputs[first]
        elif operation == OUTPUT:
            outputs[second] = results[first]
        else:
            results[row] = apply(operation, results[first], results[second])
    return results, outputs


@kernel
def evaluate(tape: Array, inputs: Array) -> Array:
    return _run(tape, inputs, np.float64, float, _on_numbers)[1]


@njit(cache=True, nogil=True, error_model="numpy")
def evaluate_many(tape: Array, inputs: Array) -> Array:
    """For inputs (group, input, batch). The batch goes through each step together, which the processor does at once."""
    (groups, _, count), results = inputs.shape, np.empty((len(tape), _LANES))
    outputs = np.zeros((groups, int(tape[0, 1]), count))
    for group in range(groups):
        for start in range(0, count, _LANES):
            lanes, place = min(_LANES, count - start), np.uint64(start)
            for row in range(1, len(tape)):
                operation, first, second = int(tape[row, 0]), np.uint64(abs(tape[row, 1])), np.uint64(tape[row, 2])
                if operation == MUL:
                    for lane in range(lanes):
                        results[row, lane] = results[first, lane] * results[second, lane]
                elif operation in (ADD, SUB):
                    sign = 1.0 if operation == ADD else -1.0
                    for lane in range(lanes):
                        results[row, lane] = results[first, lane] + sign * results[second, lane]
                elif operation == DIV:
                    for lane in range(lanes):
                        results[row, lane] = results[first, lane] / results[second, lane]
                elif operation == NEG:
                    for lane in range(lanes):
                        results[row, lane] = -results[first, lane]
                elif operation == CONSTANT:
                    for lane in range(lanes):
                        results[row, lane] = tape[row, 1]
                elif operation == INPUT:
                    for lane in range(lanes):
                        results[row, lane] = inputs[group, first, place + np.uint64(lane)]
                elif operation == OUTPUT:
                    for lane in range(lanes):
                        outputs[group, second, place + np.uint64(lane)] = results[first, lane]
                else:
                    for lane in range(lanes):
                        results[row, lane] = _on_numbers(operation, results[first, lane], results[second, lane])
    return outputs


@kernel
def _on_numbers(operation: int, a: float, b: float) -> float:
    if operation in (MUL, SQUARE):
        return a * b
    if operation == ADD:
        return a + b
    if operation == SUB:
        return a - b
    if operation == DIV:
        return a / b
    if operation == NEG:
        return -a
    if operation == SQRT:
        return math.sqrt(a)
    if operation == SIN:
        return math.sin(a)
    if operation == COS:
        return math.cos(a)
    if operation == EXP:
        return math.exp(a)
    if operation == LOG:
        return math.log(a)
    if operation == TANH:
        return math.tanh(a)
    return abs(a) if operation == ABS else float(np.sign(a))


@kernel
def _forward(tape: Array, inputs: Array) -> tuple[Array, Array]:
    return _run(tape, inputs, np.complex128, single.point, single.apply)


@kernel
def enclose(tape: Array, inputs: Array) -> Array:
    """Intervals that hold the outputs for all inputs within theirs."""
    return _forward(tape, inputs)[1]


@kernel
def narrow(tape: Array, inputs: Array, allowed: Array) -> bool:
    """Shrink `inputs` to what can put every output within `allowed`, by one pass back through the arithmetic.

    Returns False if nothing can.
    """
    results = _forward(tape, inputs)[0]
    for row in range(len(tape) - 1, 0, -1):
        operation, result = int(tape[row, 0]), results[row]
        if operation != OUTPUT and single.is_empty(result):
            return False
        if operation == CONSTANT:
            continue
        first, second = int(tape[row, 1]), int(tape[row, 2])
        if operation == INPUT:
            inputs[first] = single.meet(inputs[first], result)
        elif operation == OUTPUT:
            results[first] = single.meet(results[first], allowed[second])
        else:
            a, b = _operands(operation, result, results[first], results[second])
            results[first] = single.meet(results[first], a)
            results[second] = single.meet(results[second], b)
    return True


@kernel
def _operands(operation: int, result: complex, a: complex, b: complex) -> tuple[complex, complex]:
    """What the operands must be, to give `result`. Functions that are not inverted here leave them as they are."""
    if operation == ADD:
        return single.sub(result, b), single.sub(result, a)
    if operation == SUB:
        return single.add(result, b), single.sub(a, result)
    if operation == MUL:
        return single.div(result, b), single.div(result, a)
    if operation == DIV:
        return single.mul(result, b), single.div(a, result)
    if operation == NEG:
        return single.apply(NEG, result, result), b
    if operation == SQRT:
        return single.apply(SQUARE, result, result), b
    if operation in (SQUARE, ABS):
        size = single.sqrt(result) if operation == SQUARE else result
        above, below = single.meet(a, size), single.meet(a, single.apply(NEG, size, size))
        return above if single.is_empty(below) else below if single.is_empty(above) else single.hull(above, below), b
    return a, b
