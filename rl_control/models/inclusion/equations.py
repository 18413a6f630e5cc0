"""A plant's equations and their derivatives, traced once into tapes."""

from typing import Any, NamedTuple

from rl_control.core.arrays import Array, pack
from rl_control.core.errors import InputError
from rl_control.core.interval_kernels import SIGN
from rl_control.plants.affine import AffinePlant
from rl_control.plants.contract import blamed

MOST_STATES, MOST_INPUTS, MOST_TERMS = 32, 8, 64


class Equations(NamedTuple):
    """Every tape takes (x, u, p, dx, dp): the state, inputs and terms, then a direction of change of x and of p.

    With F the derivative of the state and G = dF/du, the tapes give:
    field: F.  gains: G.  field_change, gains_change: their derivatives along (dx, dp).
    factors: for each row of F and then of the sensed values, its factor on each term, and last its known part.
    jacobian: for each row of F, its value and then its derivatives by x, u and p.
    tracked: for each value that the cost compares, the value and then its derivatives by x.
    constraints: expressions that lie within `allowed`.  constraint_rates: derivatives along (dx, dp) that are zero.
    """

    field: Array
    gains: Array
    field_change: Array
    gains_change: Array
    factors: Array
    jacobian: Array
    tracked: Array
    constraints: Array
    constraint_rates: Array
    allowed: Array


def trace(plant: AffinePlant) -> tuple[Equations, list[str]]:
    """The tapes, and the names of the terms that are in a constraint."""
    import casadi

    from rl_control.models.symbolic import recorded, stacked

    names = list(plant.unknowns())
    n, m = len(plant.states), len(plant.inputs)
    if not (0 < n <= MOST_STATES and 0 < m <= MOST_INPUTS and 0 < len(names) <= MOST_TERMS):
        raise InputError(f"plant: it needs 1 to {MOST_STATES} states, {MOST_INPUTS} inputs and {MOST_TERMS} terms")
    x, u, p, dx, dp = (casadi.SX.sym("z", size) for size in (n, m, len(names), n, len(names)))
    arguments = casadi.vertsplit(x), casadi.vertsplit(u), dict(zip(names, casadi.vertsplit(p), strict=True)), casadi

    def change(values: Any) -> Any:
        return casadi.jtimes(values, casadi.vertcat(x, p), casadi.vertcat(dx, dp)) if values.numel() else values

    with blamed("plant: one of its equations"):
        field, sensed = stacked(plant.derivative(*arguments)), stacked(plant.sensed(*arguments))
        constraints, groups = plant.constraints(*arguments), plant.tracked(arguments[0], casadi)
    rows = casadi.vertcat(field, sensed)
    if field.numel() != n:
        raise InputError(f"plant: `derivative` must give {n} values, one for each state")
    for values, symbols, what in ((field, u, "inputs"), (rows, p, "terms")):
        if casadi.depends_on(casadi.jacobian(values, symbols), symbols):
            raise InputError(f"plant: its equations must be linear in its {what}")

    gains, relations = casadi.jacobian(field, u), stacked([row[1] for row in constraints])
    steady = [value for low, value, high in constraints if low == high and not casadi.depends_on(value, u)]
    tracked = stacked([value for _, values in groups.values() for value in values])
    outputs = (
        field,
        gains,
        change(field),
        change(casadi.vec(gains.T)),
        casadi.horzcat(casadi.jacobian(rows, p), casadi.substitute(rows, p, casadi.SX.zeros(len(names)))),
        casadi.horzcat(field, casadi.jacobian(field, casadi.vertcat(x, u, p))),
        casadi.horzcat(tracked, casadi.jacobian(tracked, x)),
        relations,
        change(stacked([value for value in steady if casadi.depends_on(value, p)])),
    )
    tapes = recorded("plant", casadi.vertcat(x, u, p, dx, dp), outputs)
    if any(SIGN in tapes[Equations._fields.index(name)][:, 0] for name in ("field", "factors", "constraints")):
        raise InputError("plant: its equations use sign, whose jump no Taylor step can bound; use tanh")
    allowed = pack([row[0] for row in constraints], [row[2] for row in constraints])
    constrained = [name for index, name in enumerate(names) if casadi.depends_on(relations, p[index])]
    return Equations._make([*tapes, allowed]), constrained
