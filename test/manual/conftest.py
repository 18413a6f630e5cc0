import numpy as np
import pytest

from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.grid_scenario import GridScenario
from rl_control.experiment.mission import Mission
from rl_control.experiment.mission_loop import make_vehicle

CHEAPEST = {
    "learner.iterations": 2,
    "learner.plans": 1,
    "learner.particles": 2,
    "learner.moments.evaluations": 2,
    "learner.moments.restarts": 1,
    "learner.random_episodes": 1,
    "model.iterations": 1,
    "model.rounds": 0,
    "model.windows": 10,
    "model.collocation": 10,
    "model.horizon": 0.1,
    "model.max_delay": 0,
    "model.width": 2,
}


@pytest.fixture(scope="session")
def cheapest():
    return CHEAPEST


@pytest.fixture(scope="session")
def briefly():
    """The overrides that end a scenario's run soon after it first learns."""

    def overrides(scenario):
        if isinstance(scenario, Mission):
            return {"task.duration": 20 * scenario.task.dt, "task.hold_time": scenario.task.dt}
        if isinstance(scenario, EnvScenario):
            return {"experiment.max_steps": 1100, "experiment.test_every": 0}
        if isinstance(scenario, GridScenario):
            return {"learner.steps": 1000}
        values, trial = scenario.values(), 10 * scenario.task.dt
        wanted = CHEAPEST | {"task.horizon": trial, "learner.exploration_time": trial}
        return {key: wanted[key] for key in wanted if key in values} | {"experiment.max_experience": 2 * trial}

    return overrides


@pytest.fixture(scope="session")
def record(explore):
    """Writes a CSV file of a scenario's plant under random inputs, with the default columns."""

    def write(scenario, path, steps=40):
        space, dt = scenario.plant.space, scenario.task.dt
        if isinstance(scenario, Mission):
            vehicle, rows, rng = make_vehicle(scenario), [], np.random.default_rng(0)
            least, most = np.array(scenario.plant.input_range, float)
            for _ in range(steps):
                effort = scenario.plant.rest_input() + 0.05 * (most - least) * rng.uniform(-1, 1, len(least))
                rows.append([*vehicle.state, *effort])
                vehicle.command(effort, vehicle.time)
                vehicle.advance(vehicle.time + round(dt * 1e9))
        else:
            ((episode, _),) = explore(scenario, 1, steps)
            rows = np.hstack([episode.states[:-1], episode.inputs])
        table, header = np.column_stack([dt * np.arange(len(rows)), rows]), ["time", *space.states, *space.inputs]
        np.savetxt(path, table, delimiter=",", header=",".join(header), comments="")
        return path

    return write
