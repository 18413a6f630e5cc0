"""Checks on a scenario's plant and task, beyond its settings."""

from contextlib import closing

import numpy as np

from rl_control.core.errors import InputError, RunError
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.lockstep import World
from rl_control.experiment.mission import Mission
from rl_control.experiment.scenario import Runnable, Scenario

_SPAN = 100_000_000  # ns


def check_plant(scenario: Runnable, simulated: bool) -> None:
    """Exercise the equations as the learner and the simulator will, and name the first mistake."""
    if isinstance(scenario, EnvScenario):
        with closing(scenario.make_env()) as env:
            scenario.problem(env)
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


def _check_mission(mission: Mission, simulated: bool) -> None:
    from rl_control.experiment.mission_loop import make_vehicle
    from rl_control.models.inclusion.model import prior

    plant = mission.plant
    prior(plant, mission.terms)
    limits = np.array(plant.input_range, float)
    if limits.shape != (2, len(plant.inputs)) or not (np.isfinite(limits).all() and (limits[0] < limits[1]).all()):
        raise InputError("plant: `input_range` must give a finite least and a greater greatest value for each input")
    if simulated:
        try:
            make_vehicle(mission).measure()
        except InputError:
            raise
        except Exception as error:  # a user's plant can fail in any way
            raise InputError(f"plant: `true_terms` must give a number for each term ({error!r})") from None


def _check_joints(scenario: Scenario, simulated: bool) -> None:
    plant, channels = scenario.plant, scenario.plant.channels
    joints, rng = len(channels.joints), np.random.default_rng(0)
    if strays := [effort.joint for effort in channels.inputs if effort.joint not in channels.joint_names]:
        raise InputError(f"plant: an input drives {strays[0]!r}, which is not among the joints {channels.joint_names}")
    states = rng.standard_normal((channels.size, 16))
    efforts = channels.input_limits[:, None] * rng.uniform(-1, 1, (len(channels.inputs), 16))
    try:
        batch = np.array(np.broadcast_arrays(*plant.acceleration(states[:joints], states[joints:], efforts, np)))
        singly = np.array([plant.vector_field(*pair)[joints:] for pair in zip(states.T, efforts.T, strict=True)]).T
        costs = scenario.make_task().cost(states)
    except Exception as error:  # a user's plant can fail in any way
        raise InputError(f"plant: its equations raise {error!r}; call functions through `xp`") from None
    if batch.shape != (joints, 16) or not np.isfinite(batch).all():
        raise InputError(f"plant: `acceleration` must give {joints} finite values, one for each joint")
    if not np.allclose(batch, singly):
        raise InputError("plant: `acceleration` gives other values for a batch than for one state at a time")
    if not ((costs >= 0) & (costs <= 1)).all():
        raise InputError("task: `cost` must lie between 0 and 1; check the plant's `skeleton`")
    if simulated:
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
