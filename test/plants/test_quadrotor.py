import math

import numpy as np
import pytest
from rotorpy.vehicles.hummingbird_params import quad_params
from rotorpy.vehicles.multirotor import Multirotor
from scipy.spatial.transform import Rotation

from benchmarks.flying import fly
from benchmarks.hummingbird import Hummingbird
from rl_control.core import intervals
from rl_control.core.intervals import Interval
from rl_control.experiment.mission_loop import EPOCH, make_vehicle
from rl_control.experiment.scenario import load


def test_the_rigid_body_matches_rotorpys():
    still_air = {
        "plant.drag": 0.0,
        "plant.yaw_drag": 0.0,
        "plant.yaw_torque": quad_params["k_m"] / quad_params["k_eta"],
    }
    plant, theirs = load("quadrotor_hummingbird", still_air).plant, Multirotor(quad_params, aero=False)
    rng = np.random.default_rng(0)
    for attitude in Rotation.from_rotvec(rng.normal(size=(10, 3))).as_quat():
        (position, velocity, rates), speeds = 3 * rng.normal(size=(3, 3)), rng.uniform(0, 1000, 4)
        state, thrusts = np.concatenate([position, attitude, velocity, rates]), quad_params["k_eta"] * speeds**2
        parts = {"x": position, "q": attitude, "v": velocity, "w": rates, "wind": np.zeros(3), "rotor_speeds": speeds}
        expected, terms = theirs.statedot(parts, {"cmd_motor_speeds": speeds}, 0), plant.true_terms(state, math)
        ours = plant.derivative(state, thrusts, terms, math)
        assert ours[7:] == pytest.approx([*expected["vdot"], *expected["wdot"]], rel=1e-6)
        boxes = plant.derivative(Interval.around(state, 0.01), thrusts, terms, intervals)
        assert all(box.contains(value) for box, value in zip(boxes, ours, strict=True))


def test_the_same_controller_flies_rotorpys_hummingbird_through_a_rotor_loss():
    flown = fly(load("quadrotor_hummingbird", {"task.duration": 1.5}), Hummingbird(0, {"time": 0.4, "loss": 0.5}))
    assert flown.errors.max() < 0.03 and flown.alarms == [pytest.approx(0.405)]


@pytest.mark.parametrize("late", [0, 10])
def test_the_estimator_beats_slow_and_late_odometry_and_its_box_holds_the_truth_in_a_tumble(late):
    mission = load("quadrotor_damage", {"sim.odometry_every": 4, "task.position": [0.0, 0.0, 500.0]})
    vehicle, estimator, rng = make_vehicle(mission), mission.make_estimator(), np.random.default_rng(0)
    errors, raw, odometry = [], [], {}
    for step in range(400):
        samples = vehicle.measure()
        if "odom" in samples:
            odometry[step + late] = EPOCH + vehicle.time, samples["odom"]
            raw.append(samples["odom"][:3] - vehicle.state[:3])
        assert step not in odometry or estimator.update("odom", *odometry[step]) is None
        reading = estimator.update("imu", EPOCH + vehicle.time, samples["imu"])
        if step >= late:
            assert Interval.unpack(reading.box).contains(vehicle.state).all()
            errors.append(reading.state[:3] - vehicle.state[:3])
        vehicle.command(rng.uniform(1, 3, 4), vehicle.time)
        vehicle.advance(vehicle.time + 5_000_000)
    assert np.std(errors) < 0.9 * np.std(raw)
