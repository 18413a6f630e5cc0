import json

import numpy as np
import pytest

import rl_control
from rl_control.core.artifacts import Artifact
from rl_control.core.errors import InputError
from rl_control.experiment import parameter_file
from rl_control.experiment.checks import check_plant
from rl_control.experiment.mission_loop import make_pilot, make_vehicle, steps
from rl_control.experiment.scenario import load


def test_a_run_folder_holds_the_flight_and_its_report(flown):
    summary, page = flown.summary(), flown.report.read_text()
    assert summary["solved"] and summary["alarms"] == 1
    assert (summary["env_steps"], summary["experience_s"], summary["interaction_s"]) == (300, 1.5, 1.5)
    assert "the alarm came 5 ms later" in page and page.count("image/svg+xml") == 3


def test_the_saved_model_predicts_the_damaged_vehicle(flown):
    model, taken, truth = rl_control.load_model(flown.model), flown.track("steps").read(), flown.track("truth").read()
    damaged = flown.scenario().changed({"sim.fault.time": 0.0})
    vehicle, commands = make_vehicle(damaged), taken["command"][-20:]
    vehicle.state = truth["state"][-20].copy()
    predicted = model.rollout(vehicle.state, commands)
    for command in commands:
        vehicle.command(command, vehicle.time)
        vehicle.advance(vehicle.time + 5_000_000)
    assert np.abs(vehicle.state[10:12]).min() > 0.5  # a jolt, since both start from the healthy trim
    assert predicted[-1] == pytest.approx(vehicle.state, rel=0.2, abs=0.05)


def test_the_saved_policy_flies_through_another_fault(flown):
    policy, rng = rl_control.load_policy(flown.policy), np.random.default_rng(0)
    vehicle = make_vehicle(flown.scenario().changed({"sim.fault.rotor": 3}))
    policy.reset()
    for _ in range(300):
        vehicle.command(policy.act(vehicle.state + rng.uniform(-0.004, 0.004, 13)), vehicle.time)
        vehicle.advance(vehicle.time + round(policy.dt * 1e9))
    assert vehicle.state[:3] == pytest.approx([0, 0, 5], abs=0.05)


def test_a_model_whose_equations_point_outside_their_arrays_is_refused(flown, tmp_path):
    artifact = Artifact.from_bytes(flown.model.read_bytes())
    field = artifact.arrays["field"].copy()
    field[-1, 1] = 1e9
    (tmp_path / "m").write_bytes(
        Artifact(artifact.kind, artifact.manifest, artifact.arrays | {"field": field}).to_bytes()
    )
    with pytest.raises(InputError, match="damaged"):
        rl_control.load_model(tmp_path / "m")


def test_evaluate_flies_fresh_seeds(cli, flown, tmp_path):
    assert cli("evaluate", flown.path, "--starts", 2, "--out", tmp_path).returncode == 0
    assert json.loads((tmp_path / "evaluation.json").read_text())["successes"] == 2


@pytest.mark.parametrize("name", ["quadrotor_damage", "quadrotor_mavros", "unicycle", "aircraft_damage"])
def test_a_dump_of_the_settings_loads_back(name, tmp_path):
    mission = load(name)
    (tmp_path / "all.yaml").write_bytes(parameter_file.dump(mission.values()))
    assert load(tmp_path / "all.yaml").values() == mission.values()


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("quadrotor_damage", {"sim.fault.rotor": 4}, "sim.fault.rotor"),
        ("quadrotor_damage", {"model.terms.rotr0.lipschitz": 1}, "did you mean 'model.terms.rotor0.lipschitz'"),
        ("quadrotor_damage", {"model.terms.lift.range": [1, 0]}, "range must be"),
        ("quadrotor_damage", {"model.terms.lift.depends_on": ["vzz"]}, "did you mean 'vz'"),
        ("quadrotor_damage", {"task.type": "waypoints", "task.waypoints": [1, 2]}, "x, y and z for each"),
        ("quadrotor_damage", {"learner.limits.z": [3, 1]}, "learner.limits.z"),
        ("quadrotor_damage", {"task.position": [0, 0, -5]}, "task.position: a height of -5"),
        ("quadrotor_damage", {"learner.type": "pilco"}, "interval_mpc"),
        ("quadrotor_damage", {"task.horizon": 1e9}, "task.horizon"),
        ("unicycle", {"sim.fault.loss": 0.5}, "no such fault"),
        ("unicycle", {"model.terms.g11.min_slopes": [2.0]}, "no slope obeys"),
        ("cartpole", {"learner.type": "interval_mpc"}, "pilco"),
    ],
)
def test_a_mistake_is_named(name, changes, message):
    with pytest.raises(InputError, match=message):
        check_plant(load(name, changes), simulated=True)


@pytest.mark.parametrize(("key", "side"), [("sample_lower", 1), ("sample_upper", -1)])
def test_samples_keep_to_one_stated_bound_that_is_beyond_the_default_of_the_other(key, side):
    mission = load("unicycle", {"learner.sample_lower": [], "learner.sample_upper": [], f"learner.{key}": [side, side]})
    flight = steps(mission, make_pilot(mission), make_vehicle(mission))
    assert side * [next(flight).command for _ in range(5)][-1] == pytest.approx([1, 1])
