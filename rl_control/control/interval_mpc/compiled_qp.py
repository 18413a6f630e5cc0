"""A CVXPY problem, canonicalised once, whose data then go straight to the solver."""

from collections.abc import Mapping

import cvxpy as cp
import daqp
import numpy as np

from rl_control.core.arrays import Array

_EQUALITY = 5  # DAQP's code for such a row
_FAILURES = {-1: "it is infeasible", -4: "it reached learner.solver_iterations"}


class SolveFailed(Exception):
    """The message says why."""


class CompiledQp:
    """For a strictly convex QP whose parameters all end up in its constraints, as those of a sum of squares do."""

    def __init__(self, problem: cp.Problem, decision: cp.Variable, most_iterations: int) -> None:
        self.problem, self.decision, self._most_iterations = problem, decision, most_iterations
        for parameter in problem.parameters():
            parameter.value = np.zeros(parameter.shape)
        data = problem.get_problem_data(cp.OSQP, enforce_dpp=True)[0]
        program = data[cp.settings.PARAM_PROB]
        self._hessian, self._gradient = data["P"].toarray(), data["q"]
        self._rows, size = data["n_eq"] + data["n_ineq"], data["n_var"]
        self._sense = np.repeat([_EQUALITY, 0], [data["n_eq"], data["n_ineq"]]).astype(np.intc)
        self._open_ends = np.where(self._sense, 0, 1e30)

        # CVXPY's map gives [A b], column by column, from the parameters; its rows mean A x + b = 0, then >= 0.
        places = np.arange(self._rows * (size + 1)).reshape((self._rows, size + 1), order="F")
        self._map = program.A.tocsr()[np.concatenate([places[:, :size].ravel(), places[:, size]])]
        self._values = np.ones(self._map.shape[1])
        self._views = {
            item.name(): self._values[program.param_id_to_col[item.id] :][: item.size].reshape(item.shape, order="F")
            for item in problem.parameters()
        }
        self._first = program.var_id_to_col[decision.id]

    def solve(self, values: Mapping[str, Array]) -> tuple[Array, float]:
        """The decision and the cost, for the parameters' values by name."""
        for name, view in self._views.items():
            view[...] = values[name]
        data = self._map @ self._values
        if not np.isfinite(data).all():
            raise SolveFailed("the inclusion is unbounded")
        matrix, least = data[: -self._rows].reshape(self._rows, -1), -data[-self._rows :]
        solution, cost, status, _ = daqp.solve(
            self._hessian,
            self._gradient,
            matrix,
            least + self._open_ends,
            least,
            self._sense.copy(),
            iter_limit=self._most_iterations,
        )
        if status != 1:
            raise SolveFailed(_FAILURES.get(status, f"DAQP's status is {status}"))
        return solution[self._first : self._first + self.decision.size], cost
