"""Whether the guard keeps a plant within its limits, by the plant's own equations."""

import math
from collections.abc import Iterator

import numpy as np

from rl_control.core.errors import RunError
from rl_control.experiment.lockstep import guarded, lockstep_guard
from rl_control.experiment.scenario import Scenario
from rl_control.sim.simulator import SimSettings, Simulator

_FLIPS = 0.25, 0.6, math.inf  # s between reversals of the full input
_DURATION, _MOST_STEPS = 3.0, 300  # s


def weaknesses(scenario: Scenario) -> Iterator[str]:
    """A sentence for each limit that the guard does not keep."""
    channels, dt = scenario.plant.channels, scenario.task.dt
    limited = np.flatnonzero(np.isfinite(channels.position_limits)).tolist()
    braked = {coaster.joint for coaster in scenario.plant.coasters(np.zeros(channels.size), math)}
    for joint in set(limited) - braked:
        yield f"{channels.joint_names[joint]} has no motor, so the guard cannot brake it: it faults at its limit"
    if not (braked.intersection(limited) and scenario.truth.has_equations):
        return
    furthest = np.zeros(len(channels.joints))
    for flip in _FLIPS:
        guard = lockstep_guard(scenario)
        simulator = Simulator(scenario.truth, SimSettings(max_step=scenario.sim.max_step), dt)
        try:
            for step in range(min(round(_DURATION / dt), _MOST_STEPS)):
                simulator.step(guarded(guard, simulator.state, (-1) ** (step * dt // flip) * channels.input_limits))
        except RunError:
            furthest = np.maximum(furthest, np.abs(simulator.state[: len(furthest)]))
    for joint in braked.intersection(np.flatnonzero(furthest > channels.position_limits)):
        yield (
            f"under its full input, {channels.joint_names[joint]} runs past its limit before the guard can stop it: "
            "lower guard.braking or task.dt, or raise guard.margin"
        )
