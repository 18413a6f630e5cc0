"""Interval MPC as real processes: in simulation, and on RotorPy's vehicle."""

import signal
import time

import numpy as np
import pytest

from benchmarks.harness import wait_for
from rl_control.experiment.run_folder import RunFolder

PATIENT = "--set=guard.timeout=60"  # a busy test machine may stall any process
NO_BAG = "--set=experiment.record=false"
MPC = "/rl_control/interval_mpc"
pytestmark = pytest.mark.usefixtures("flown")  # which compiles the kernels, while no vehicle is waiting


def position(message):
    point = message.pose.pose.position
    return np.array([point.x, point.y, point.z])


def test_run_flies_the_same_flight_as_train_and_records_its_tubes(lab, flown, read_bag):
    run = lab.run(flown.params)
    assert run.process.wait(200) == 0, run.output
    assert set(run.nodes) == {"simulator", "state_estimator", "interval_mpc", "guard", "supervisor", "recorder"}
    ours, theirs = RunFolder(run.folder).track("steps").read(), flown.track("steps").read()
    for column in ("state", "command", "prediction", "alarm", "valid"):
        np.testing.assert_array_equal(ours[column], theirs[column])
    bag = {name.removeprefix("/rl_control/"): rows for name, rows in read_bag(run.folder / "bag").items()}
    assert [len(bag[topic]) for topic in ("odom", "imu", "sim/truth", "tubes")] == [301, 301, 301, 31]
    assert sum(bag["commands"][-1].data) > 5  # stopping in the air does not cut the rotors
    assert (run.folder / "model.safetensors").read_bytes() == flown.model.read_bytes()


def test_a_setpoint_and_live_settings_steer_it_and_disarming_lands_it(lab):
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Odometry

    run = lab.run(
        "quadrotor_damage", "--set=task.duration=600", "--set=task.position=[0, 0, 1]", "--set=sim.fault.time=0.3"
    )
    truth, setpoints = (
        lab.collect(Odometry, "/rl_control/sim/truth", 1),
        lab.node.create_publisher(PoseStamped, "/rl_control/setpoint", 1),
    )
    run.wait_for_text("learning starts again")
    for key, value in {"learner.relaxation": "pessimistic", "task.horizon": 1, "learner.weights.tilt": 6.0}.items():
        assert lab.set_parameter(MPC, key, value).successful
    assert "read-only" in lab.set_parameter(MPC, "task.dt", 0.01).reason
    goal = PoseStamped()
    goal.pose.position.x, goal.pose.position.z, goal.header.frame_id = 0.6, 1.2, "base_link"
    wait_for(lambda: setpoints.publish(goal) or "refused a setpoint: its frame" in run.output)
    goal.header.frame_id = "map"
    setpoints.publish(goal)
    wait_for(lambda: truth and np.linalg.norm(position(truth[-1][1]) - (0.6, 0, 1.2)) < 0.05)
    assert lab.trigger("guard/disarm").success
    assert run.process.wait(60) == 1
    assert run.summary["reason"] == "on the ground"
    assert RunFolder(run.folder).track("truth").read()["state"][:, 9].min() > -1.4
    assert RunFolder(run.folder).scenario().learner.relaxation == "pessimistic"


@pytest.mark.realtime
def test_behind_mavros_it_streams_before_offboard_and_falls_silent_without_odometry(lab):
    from geometry_msgs.msg import Vector3Stamped
    from rclpy.qos import qos_profile_sensor_data
    from std_msgs.msg import Float64MultiArray

    lab.vehicle(mavros=True, fault={"time": 0.5, "mass": 1.2, "wind": [3, 0, 0]})
    run = lab.run("quadrotor_mavros", "--robot", "--set=task.waypoints=[1, 0, 5, 1, 1, 5.5]", "--set=guard.timeout=15")
    truth = lab.collect(Float64MultiArray, "/rig/truth")
    setpoints = lab.collect(Vector3Stamped, "/mavros/setpoint_accel/accel", qos_profile_sensor_data)
    run.wait_for_text("ready")
    assert not setpoints
    lab.arm()
    wait_for(lambda: len(setpoints) > 30)
    lab.inject(offboard=True)
    wait_for(lambda: truth and np.linalg.norm(np.subtract(truth[-1][1].data[1:4], (1, 1, 5.5))) < 0.08, 20)
    for node in run.nodes:
        assert all(
            name.startswith("/rl_control/")
            for name, _ in lab.node.get_client_names_and_types_by_node(node, "/rl_control")
        )
    lab.inject(silent=True)
    wait_for(lambda: not truth[-1][1].data[4], 5, "the autopilot's failsafe")
    count = len(setpoints)
    lab.inject(silent=False)
    time.sleep(0.5)
    assert run.stop() == 0
    assert len(setpoints) == count
    assert run.summary["faults"][0]["fault"].endswith("the state is stale")


@pytest.mark.realtime
@pytest.mark.parametrize("victim", ["interval_mpc", "state_estimator", "guard", "launcher"])
def test_a_vehicle_in_the_air_is_landed_whatever_is_lost(lab, victim):
    from std_msgs.msg import Float64MultiArray

    lab.vehicle(height=1.2)
    run = lab.run("quadrotor_hummingbird", "--robot", PATIENT, NO_BAG, "--set=task.position=[0, 0, 1.2]")
    truth = lab.collect(Float64MultiArray, "/rig/truth")
    run.wait_for_text("ready")
    truth.clear()
    assert np.isnan(wait_for(lambda: truth)[-1][1].data[5])  # nothing has been commanded
    lab.inject()
    lab.arm()
    lab.inject(released=True)
    wait_for(lambda: truth and truth[-1][1].data[0] > 1.5)
    if victim == "launcher":
        run.process.send_signal(signal.SIGINT)
    else:
        run.signal_node(victim, signal.SIGKILL)
    wait_for(lambda: truth[-1][1].data[3] < 0.01 and truth[-1][1].data[5] == 0, 15, "the landing")
    path = np.array([message.data for _, message in truth if message.data[0] > 1])
    assert (np.diff(path[:, 3]) / np.diff(path[:, 0])).min() > -2
    assert np.abs(path[:, 1:3]).max() < 1
