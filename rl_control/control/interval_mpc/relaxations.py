"""Choosing one command, when its effect is known only within intervals. Each relaxation is a QP, stated once here."""

from collections.abc import Iterator
from itertools import product

import cvxpy as cp
import numpy as np

from rl_control.control.interval_mpc.compiled_qp import CompiledQp, SolveFailed
from rl_control.control.interval_mpc.posing import Choice, one_model
from rl_control.control.interval_mpc.settings import MpcSettings, Relaxation
from rl_control.core.arrays import Array

_CLEARANCE = 1e-5  # kept from the state limits, for the solver's tolerance


def _problems(states: int, inputs: int, limits: int) -> dict[Relaxation, tuple[cp.Problem, cp.Variable]]:
    def given(name: str, *shape: int) -> cp.Parameter:
        return cp.Parameter(shape, name=name)

    rows, change = states + inputs, cp.Variable(inputs)
    errors = given("slopes", rows, inputs) @ change + given("errors", rows)
    box = [change >= given("lower", inputs), change <= given("upper", inputs)]

    def keeping(extra: cp.Variable | None = None) -> list[cp.Constraint]:
        if not limits:
            return box
        use = given("use", limits, inputs) @ change
        return [
            *box,
            use + (0 if extra is None else given("extra_use", limits, extra.size) @ extra) <= given("room", limits),
        ]

    # One model.
    blend = cp.Problem(cp.Minimize(cp.sum_squares(errors) + cp.sum_squares(change)), keeping())

    # The worst of each error and of each limit, over all models. `size` stands for |change|.
    worst, size = cp.Variable(rows), cp.Variable(inputs)
    spread = given("spread_slopes", rows, inputs) @ size + given("spread", rows)
    pessimistic = cp.Problem(
        cp.Minimize(cp.sum_squares(worst) + (cp.sum_squares(change) + cp.sum_squares(size)) / 2),
        [worst >= errors + spread, worst >= spread - errors, size >= change, size >= -change, *keeping(size)],
    )

    # The best model: `luck` picks the move, in shares of its greatest radius. Within one orthant, |change| is linear.
    luck = cp.Variable(states)
    reach = given("reach_slopes", states, inputs) @ change + given("reach", states)
    lucky = errors + given("luck_slopes", rows, states) @ luck
    optimistic = cp.Problem(
        cp.Minimize(cp.sum_squares(lucky) + cp.sum_squares(change) + 1e-6 * cp.sum_squares(luck)),
        [luck <= reach, luck >= -reach, *keeping(luck)],
    )
    return {"blend": (blend, change), "pessimistic": (pessimistic, change), "optimistic": (optimistic, change)}


def instances(choice: Choice, relaxation: Relaxation, blend: float) -> Iterator[dict[str, Array]]:
    """The parameters of each QP to solve: one, or one for each orthant of the change if optimistic."""
    slopes, errors = one_model(choice, blend if relaxation == "blend" else 0.5)
    costs, lower, upper = len(errors) - len(choice.doubt), choice.changes.real, choice.changes.imag
    values = {"slopes": slopes[:costs], "errors": errors[:costs], "lower": lower, "upper": upper}
    if len(choice.doubt):
        values |= {"use": slopes[costs:], "room": -_CLEARANCE - errors[costs:]}
    if relaxation == "blend":
        yield values
        return
    base_width, gains_width = choice.base.imag - choice.base.real, choice.gains.imag - choice.gains.real
    if relaxation == "pessimistic":
        sizes = np.abs(choice.weights) / 2
        spread, spread_slopes = sizes @ base_width, sizes @ gains_width
        yield values | {
            "spread": spread[:costs],
            "spread_slopes": spread_slopes[:costs],
            "extra_use": spread_slopes[costs:],
            "room": -_CLEARANCE - errors[costs:] - spread[costs:] - choice.doubt,
        }
        return
    greatest = base_width + gains_width @ np.maximum(upper, -lower) + 1e-300
    luck_slopes = choice.weights * greatest / 2
    values |= {"reach": base_width / greatest, "luck_slopes": luck_slopes[:costs], "extra_use": luck_slopes[costs:]}
    for signs in map(np.array, product((1.0, -1.0), repeat=len(lower))):
        yield values | {
            "reach_slopes": gains_width * signs / greatest[:, None],
            "lower": np.where(signs > 0, 0, lower),
            "upper": np.where(signs > 0, upper, 0),
        }


class Chooser:
    """Holds all three problems, so that the relaxation can change between two steps."""

    def __init__(self, states: int, inputs: int, limits: int, most_iterations: int) -> None:
        problems = _problems(states, inputs, limits)
        self.programs = {name: CompiledQp(*problem, most_iterations) for name, problem in problems.items()}

    def choose(self, choice: Choice, settings: MpcSettings) -> Array:
        solutions, failure = [], None
        for values in instances(choice, settings.relaxation, settings.blend):
            try:
                solutions.append(self.programs[settings.relaxation].solve(values))
            except SolveFailed as error:
                failure = error
        if failure and not solutions:
            raise failure
        return min(solutions, key=lambda solution: solution[1])[0]
