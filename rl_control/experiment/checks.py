"""Checks on a scenario's plant and task, beyond its settings."""

from contextlib import closing

import numpy as np

from rl_control.core.errors import InputError, RunError
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.lockstep import World
from rl_control.experiment.mission import Mission
from rl_control.experiment.scenario import Runnable, Scenario
from rl_control.plants.contract import blamed, check_functions

_SPAN = 100_000_000  # ns


def check_plant(scenario: Runnable, simulated: bool) -> None:
    """Exercise the equations as the learner and the simulator will, and name the first mistake."""
    if isinstance(scenario, EnvScenario):
        with closing(scenario.make_env()) as env:
            scenario.problem(env)
    if isinstance(scenario, EnvScenario | GridScenario):
        return
    plant = scenario.plant
    if isinstance(scenario, Mission):
        _check_mission(scenario, simulated)
    else:
        _check_joints(scenario, simulated)
        scenario.make_fitter().check(scenario.model)
    if not simulated and (
        unstated := [name for name in plant.needed_on_hardware if name not in plant.model_fields_set]
    ):
        raise InputError(f"plant.{unstated[0]} must be stated for a robot: the guard depends on it")


def examine(scenario: Scenario) -> list[str]:
    """The slower tests of a plant with joints. Raises its first mistake, and returns the guard's weaknesses."""
    from rl_control.experiment.brake_test import weaknesses
    from rl_control.models.pinn import fitter
    from rl_control.models.pinn.settings import PinnSettings
    from rl_control.plants.mechanics import mistakes

    if scenario.plant.has_equations:
        with blamed("plant"):
            if mistake := next(mistakes(scenario.plant), ""):
                raise InputError(f"plant: {mistake}")
        fitter.check(scenario.plant, PinnSettings(), scenario.task.dt)  # as `fit` would trace it
    return list(weaknesses(scenario))


def _check_mission(mission: Mission, simulated: bool) -> None:
    from rl_control.experiment.mission_loop import make_vehicle
    from rl_control.models.inclusion.model import prior

    plant = mission.plant
    prior(plant, mission.terms)
    limits = np.array(plant.input_range, float)
    if limits.shape != (2, len(plant.inputs)) or not (np.isfinite(limits).all() and (limits[0] < limits[1]).all()):
        raise InputError("plant: `input_range` must give a finite least and a greater greatest value for each input")
    if simulated:
        with blamed("plant: `true_terms`", "it must give a number for each term"):
            make_vehicle(mission).measure()


def _check_joints(scenario: Scenario, simulated: bool) -> None:
    check_functions(scenario.plant)
    states = np.random.default_rng(0).standard_normal((scenario.plant.channels.size, 16))
    with blamed("task: `cost`"):
        costs = scenario.make_task().cost(states)
    if not ((costs >= 0) & (costs <= 1)).all():
        raise InputError("task: `cost` must lie between 0 and 1; check the plant's `skeleton`")
    if simulated:
        check_functions(scenario.truth)
        _check_integration(scenario)


def _check_integration(scenario: Scenario) -> None:
    ends = []
    for step in (scenario.sim.max_step, max(scenario.sim.max_step / 4, 1e-5)):
        world = World(scenario.changed({"sim.max_step": step}))
        world.begin("check", 0)
        try:
            world.simulator.advance(scenario.truth.channels.input_limits / 2, world.simulator.stamp + _SPAN)
        except RunError as error:
            raise InputError(str(error)) from None
        ends.append(world.simulator.state)
    if not np.allclose(ends[0], ends[1], rtol=0.01, atol=0.01):
        raise InputError("sim.max_step: too long for this plant, since a shorter step gives another trajectory")
