"""The cost of everything after the next step, by iterative LQR within the input limits on the inclusion's estimate.

A node's state is the plant's, then the lagged inputs. Each iteration starts from the plan of the step before.
"""

from typing import NamedTuple

import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.interval_kernels import kernel
from rl_control.core.small_solvers import cholesky, minimise_in_box, solve, solve_lower
from rl_control.models.inclusion.flow import Estimate, flow

_STRIDES = 1.0, 0.5, 0.2, 0.05
_WALL = 1e3  # stiffness of the state limits, against the largest weight


class Cost(NamedTuple):
    """Half the sum, over the nodes, of

    holds * (weights . (tracked(next state) - goals)^2 + a wall beyond `limits`)
    + spans * (effort . (command - rest)^2 + smoothness . (command - lagged input)^2).
    """

    tracked: Array
    weights: Array
    spans: Array
    holds: Array
    limits: Array
    effort: Array
    smoothness: Array
    rest: Array
    lower: Array
    upper: Array


class Plan(NamedTuple):
    """states (nodes + 1, size); commands (nodes, input); gains (nodes, input, size), the feedback around them."""

    states: Array
    commands: Array
    gains: Array


@kernel
def tracked_values(tracked: Array, states: Array) -> Array:
    """What the cost compares, for each row of `states`."""
    stride = states.shape[1] + 1
    values = np.empty((len(states), int(tracked[0, 1]) // stride))
    for node in range(len(states)):
        table = tape.evaluate(tracked, states[node])
        for index in range(values.shape[1]):
            values[node, index] = table[index * stride]
    return values


@kernel
def _state_cost(cost: Cost, goals: Array, node: int, state: Array, slope: Array, curvature: Array) -> float:
    """The cost of arriving at `state`. Its Gauss-Newton expansion is added to `slope` and `curvature`, if given."""
    n, table, total = len(cost.limits), tape.evaluate(cost.tracked, state), 0.0
    for index in range(len(cost.weights)):
        weight, row = cost.holds[node] * cost.weights[index], index * (n + 1) + 1
        error = table[row - 1] - goals[node, index]
        total += weight * error**2 / 2
        for i in range(n if len(slope) else 0):
            if table[row + i] != 0:
                slope[i] += weight * error * table[row + i]
                for j in range(n):
                    curvature[i, j] += weight * table[row + i] * table[row + j]
    for i in range(n):
        excess = state[i] - min(max(state[i], cost.limits[i].real), cost.limits[i].imag)
        if excess != 0:
            wall = _WALL * cost.holds[node] * cost.weights.max()
            total += wall * excess**2 / 2
            if len(slope):
                slope[i] += wall * excess
                curvature[i, i] += wall
    return total


@kernel
def _roll_out(
    model: Estimate, cost: Cost, goals: Array, start: Array, plan: Plan, change: Array, stride: float
) -> tuple[Array, Array, float]:
    (nodes, m), size = plan.commands.shape, len(start)
    states, commands, total = np.empty((nodes + 1, size)), np.empty((nodes, m)), 0.0
    no_slope, no_matrix = np.empty(0), np.empty((0, 0))
    for i in range(size):
        states[0, i] = start[i]
    for node in range(nodes):
        for index in range(m):
            command = plan.commands[node, index] + stride * change[node, index]
            for i in range(size):
                command += plan.gains[node, index, i] * (states[node, i] - plan.states[node, i])
            commands[node, index] = command = min(max(command, cost.lower[index]), cost.upper[index])
            total += cost.spans[node] * cost.effort[index] * (command - cost.rest[index]) ** 2 / 2
            total += cost.spans[node] * cost.smoothness[index] * (command - states[node, size - m + index]) ** 2 / 2
        flow(model, states[node], commands[node], cost.spans[node], states[node + 1], no_matrix)
        total += _state_cost(cost, goals, node, states[node + 1], no_slope, no_matrix)
    return states, commands, total if total < np.inf else np.inf


@kernel
def _sweep_back(model: Estimate, cost: Cost, goals: Array, plan: Plan, change: Array) -> tuple[Array, Array]:
    """Fill in the gains, and the best `change` of each command. Returns the expansion of the cost from node 1 on."""
    (nodes, m), size = plan.commands.shape, plan.states.shape[1]
    slope, curvature = np.zeros(size), np.zeros((size, size))
    jacobian, end = np.empty((size, size + m)), np.empty(size)
    block, pull, below, above = np.empty((m, m)), np.empty(m), np.empty(m), np.empty(m)
    for node in range(nodes - 1, -1, -1):
        state, command, span = plan.states[node], plan.commands[node], cost.spans[node]
        _state_cost(cost, goals, node, plan.states[node + 1], slope, curvature)
        flow(model, state, command, span, end, jacobian)
        first, second = slope @ jacobian, jacobian.T @ (curvature @ jacobian)
        for index in range(m):
            lagged, own = size - m + index, size + index
            effort, smoothness = span * cost.effort[index], span * cost.smoothness[index]
            first[own] += effort * (command[index] - cost.rest[index]) + smoothness * (command[index] - state[lagged])
            first[lagged] -= smoothness * (command[index] - state[lagged])
            second[own, own] += effort + smoothness
            second[lagged, lagged] += smoothness
            second[own, lagged] -= smoothness
            below[index], above[index] = cost.lower[index] - command[index], cost.upper[index] - command[index]
            pull[index] = first[own]
            for other in range(m):
                block[index, other] = second[own, size + other]
        step, factor = minimise_in_box(block, pull, below, above)
        for i in range(size):
            for index in range(m):
                pull[index] = -second[size + index, i]
            feedback = solve(factor, pull)
            for index in range(m):
                plan.gains[node, index, i], change[node, index] = feedback[index], step[index]
        for i in range(size if node else 0):
            slope[i] = first[i]
            for index in range(m):
                slope[i] += second[size + index, i] * step[index]
            for j in range(i + 1):
                value = second[i, j]
                for index in range(m):
                    value += second[size + index, i] * plan.gains[node, index, j]
                curvature[i, j] = curvature[j, i] = value
    return slope, curvature


@kernel
def improve(
    model: Estimate, cost: Cost, goals: Array, start: Array, plan: Plan, iterations: int
) -> tuple[Plan, Array, Array]:
    """The improved plan, and W and c such that the cost from a state z at node 1 on is about |W z + c|^2 / 2."""
    change, size = np.zeros_like(plan.commands), len(start)
    states, commands, total = _roll_out(model, cost, goals, start, plan, change, 0.0)
    root, offset = np.zeros((size, size)), np.full(size, np.nan)
    for _ in range(iterations if total < np.inf else 0):
        plan = Plan(states, commands, plan.gains)
        slope, curvature = _sweep_back(model, cost, goals, plan, change)
        factor = cholesky(curvature, np.ones(size, np.bool_))
        offset = solve_lower(factor, slope)
        for i in range(size):
            for j in range(size):
                root[i, j] = factor[j, i]
                offset[i] -= factor[j, i] * states[1, j]
        for stride in _STRIDES:
            trial = _roll_out(model, cost, goals, start, plan, change, stride)
            if trial[2] < total:
                states, commands, total = trial
                break
    return Plan(states, commands, plan.gains), root, offset
