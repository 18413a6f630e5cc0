"""The simulated graph, as real processes."""

import json
import signal
import sys
import time

import numpy as np
import psutil
import pytest

from benchmarks.harness import COMMANDS, alive, wait_for
from rl_control.experiment.parameter_file import NODES
from rl_control.experiment.run_folder import RunFolder

SLOW = "--set=learner.iterations=100000"  # keeps the run in its first optimisation
NO_BAG = "--set=experiment.record=false"  # one process fewer
OPTIMIZER = "/rl_control/policy_optimizer"


class TestAWholeRun:
    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, shared_lab):
        run = shared_lab.run("cartpole", "--seed=3", "--set=experiment.confirmations=2")
        run.wait_for_text("trial 1 ")
        maps = {
            name: " ".join(row.path for row in psutil.Process(pid).memory_maps()) for name, pid in run.nodes.items()
        }
        run.with_torch = {name for name, paths in maps.items() if "libtorch" in paths}
        assert run.process.wait(200) == 0, run.output
        return run

    def test_eight_processes_learn_and_stop_by_themselves(self, run):
        assert set(run.nodes) == set(NODES) - {"interval_mpc"}
        assert len(set(run.nodes.values())) == 8
        assert not any(map(alive, run.nodes.values()))
        assert run.summary["solved"]
        assert not run.with_torch

    def test_neither_python_nor_the_middleware_complains(self, run):
        ours = "run folder: ", "[rl_control.", "solved: ", "report: "
        assert [line for line in run.output.splitlines() if not line.startswith(ours)] == []

    def test_it_gives_the_same_trials_as_train(self, run, trained):
        def files(folder):
            return {path.name: path.read_bytes() for path in folder.rglob("*.safetensors")}

        assert files(run.folder) == files(trained.path)
        for key in ("experience_s", "validation_s", "interaction_s", "env_steps"):
            assert run.summary[key] == trained.summary()[key]

    def test_the_bag_holds_every_message(self, run, read_bag):
        bag = {name.removeprefix("/rl_control/"): rows for name, rows in read_bag(run.folder / "bag").items()}
        records = RunFolder(run.folder).trials()
        inputs = np.vstack([record.episode.inputs for record in records])
        for topic in ("joint_states", "sim/truth", "state", "samples", "markers"):
            assert len(bag[topic]) == len(inputs) + len(records), topic
        np.testing.assert_array_equal([row.data for row in bag["commands"]], [*inputs, [0]])
        assert len(bag["episode"]) == len(records)
        assert bag["policy"][-1].data.tobytes() == (run.folder / "policy.safetensors").read_bytes()
        stamps = [(row.header.stamp.sec, row.header.stamp.nanosec) for row in bag["joint_states"]]
        assert stamps == sorted(set(stamps))
        assert bag["markers"][-1].markers[0].points[-1].z == pytest.approx(0.5, abs=0.01)


def get_parameters(lab, node, names):
    from rcl_interfaces.srv import GetParameters
    from rclpy.parameter import parameter_value_to_python

    values = lab.call(GetParameters, f"{node}/get_parameters", GetParameters.Request(names=names)).values
    return [parameter_value_to_python(value) for value in values]


class TestABusyGraph:
    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, shared_lab):
        robot = "--set=robot.command_topic=" + COMMANDS, "--set=robot.state_topic=/joint_states"
        run = shared_lab.run(
            "cartpole", SLOW, *robot, ROS_AUTOMATIC_DISCOVERY_RANGE="OFF", ROS_STATIC_PEERS="127.0.0.1"
        )
        run.wait_for_text("trial 1 ")
        return run

    def test_it_stays_on_this_computer_and_off_the_robots_topics(self, shared_lab, run):
        wait_for(lambda: shared_lab.node.count_publishers("/rl_control/commands"))
        outside = {
            name for name, _ in shared_lab.node.get_topic_names_and_types() if not name.startswith("/rl_control/")
        }
        assert outside == {"/rosout", "/parameter_events"}
        environment = psutil.Process(run.nodes["guard"]).environ()
        assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in environment

    def test_a_second_graph_is_refused(self, shared_lab, run):
        second = shared_lab.run("cartpole")
        assert second.process.wait(30) == 2
        assert "already running in /rl_control" in second.output
        assert not second.folder.exists()

    @pytest.mark.parametrize(("given", "stored"), [(2, 2.0), ("1e-3", 0.001), (0.3, 0.3)])
    def test_a_live_change_reaches_every_node_and_the_run_folder(self, shared_lab, run, given, stored):
        assert shared_lab.set_parameter(OPTIMIZER, "task.cost_width", given).successful
        for node in (OPTIMIZER, "/rl_control/guard"):
            wait_for(lambda node=node: get_parameters(shared_lab, node, ["task.cost_width"]) == [stored], 10)
        wait_for(lambda: [row["to"] for row in run.summary["changes"]][-1:] == [stored], 10)
        assert RunFolder(run.folder).scenario().task.cost_width == stored
        assert f"task.cost_width is now {stored}" in run.output

    @pytest.mark.parametrize(
        ("node", "name", "value", "reason"),
        [
            (OPTIMIZER, "task.cost_width", -1.0, "greater than or equal to 0.001"),
            (OPTIMIZER, "task.cost_width", "wide", "valid number"),
            (OPTIMIZER, "task.horizon", 0.05, "4 to 2000 steps"),
            (OPTIMIZER, "task.dt", 0.1, "read-only"),
            (OPTIMIZER, "task.cost_wdth", 0.1, "did you mean 'task.cost_width'"),
            ("/rl_control/guard", "task.cost_width", 0.11, "belongs to policy_optimizer"),
        ],
    )
    def test_a_bad_change_is_refused_with_the_reason(self, shared_lab, run, node, name, value, reason):
        result = shared_lab.set_parameter(node, name, value)
        assert not result.successful
        assert reason in result.reason

    @pytest.mark.parametrize("name", [name for name in NODES if name != "interval_mpc"])
    def test_what_a_node_lists_is_described_and_can_be_loaded_back(self, shared_lab, run, name):
        from rcl_interfaces.srv import DescribeParameters, ListParameters

        node = f"/rl_control/{name}"
        names = shared_lab.call(ListParameters, f"{node}/list_parameters").result.names
        assert any(key.startswith("sim.") for key in names) == (name == "simulator")
        request = DescribeParameters.Request(names=["task.dt", "task.horizon"])
        dt, horizon = shared_lab.call(DescribeParameters, f"{node}/describe_parameters", request).descriptors
        assert (dt.read_only, horizon.read_only, dt.description) == (True, False, "Control period [s]")
        for key, value in zip(names, get_parameters(shared_lab, node, names), strict=True):
            assert shared_lab.set_parameter(node, key, value).successful, key
        assert shared_lab.set_parameter(node, "plant.track_length", "inf").successful  # as `ros2 param load` sends it

    def test_ctrl_c_twice_leaves_a_readable_folder_and_no_process(self, run, read_bag):
        run.process.send_signal(signal.SIGINT)
        time.sleep(0.1)
        assert run.stop() == 0
        assert not any(map(alive, run.nodes.values()))
        assert "Traceback" not in run.output
        assert (run.summary["status"], run.summary["experience_s"]) == ("stopped", 2.0)
        assert "Replay" in (run.folder / "report.html").read_text()
        assert json.loads(read_bag(run.folder / "bag")["/rl_control/settings"][-1].data) == {"task.cost_width": 0.3}


class TestAGraphThatWaitsForTheOperator:
    @pytest.fixture(scope="class")
    @classmethod
    def run(cls, shared_lab):
        run = shared_lab.run(
            "cartpole", "--set=experiment.wait_for_operator=true", "--set=learner.iterations=20", NO_BAG
        )
        run.wait_for_text("waiting for supervisor/next_trial")
        return run

    def test_a_live_horizon_shapes_the_next_trial(self, shared_lab, run):
        assert shared_lab.set_parameter(OPTIMIZER, "task.horizon", 1.5).successful
        assert run.summary["trials"] == []
        for number in (1, 2):
            wait_for(lambda: shared_lab.trigger("supervisor/next_trial").success)
            run.wait_for_text(f"trial {number} ")
        first, second = RunFolder(run.folder).trials()
        assert (first.episode.steps, second.forecast.shape[1]) == (40, 2 * 30 + 1)
        assert second.episode.steps <= 2 * 30
        assert not (run.folder / "bag").exists()

    def test_nodes_do_not_outlive_a_killed_launcher(self, run):
        assert all(map(alive, run.nodes.values()))
        run.stop(signal.SIGKILL)
        wait_for(lambda: not any(map(alive, run.nodes.values())), 20)


@pytest.mark.parametrize(
    ("name", "number", "reason"),
    [
        ("model_learner", signal.SIGKILL, "killed by SIGKILL"),
        ("supervisor", signal.SIGKILL, "killed by SIGKILL"),
        ("recorder", signal.SIGKILL, "killed by SIGKILL"),
        ("simulator", signal.SIGTERM, "told to stop"),
        ("state_estimator", signal.SIGSTOP, "has not responded"),
    ],
)
def test_a_node_that_dies_or_stalls_ends_the_run_by_name(lab, read_bag, name, number, reason):
    run = lab.run("cartpole", SLOW)
    run.wait_for_text("trial 1 ")
    time.sleep(0.3)
    run.signal_node(name, number)
    assert run.process.wait(40) == 1
    assert run.summary["status"] == "faulted"
    assert run.summary["reason"].startswith(f"{name} failed")
    assert reason in run.summary["reason"]
    assert run.summary["reason"] in run.output
    assert not any(map(alive, run.nodes.values()))
    assert read_bag(run.folder / "bag")["/rl_control/state"]


def test_a_graph_that_only_discovery_can_see_is_refused(lab):
    """As one on another computer would be, so the probe listens as long as it does on a network."""
    import rclpy

    script = (
        "from rl_control.ros import territory\n"
        "territory._LOCAL_DISCOVERY = territory._DISCOVERY\n"
        "with territory.claim('/rl_control', ['supervisor', 'policy_optimizer'], ()): pass"
    )
    lab.callback(rclpy.create_node("policy_optimizer", namespace="/rl_control", context=lab.node.context).destroy_node)
    claim = lab.start([sys.executable, "-c", script])
    assert (claim.process.wait(60), "a graph is already running" in claim.output) == (1, True)


def test_a_simulation_will_not_share_a_namespace_with_a_driver(lab):
    from sensor_msgs.msg import JointState

    lab.node.create_publisher(JointState, "/rl_control/joint_states", 1)
    run = lab.run("cartpole")
    assert run.process.wait(60) in (1, 2)  # 1 if discovery was slow, and the simulator was the one to notice
    assert "may be a real robot" in run.output


@pytest.mark.realtime
def test_a_saved_policy_balances_in_real_time(lab, trained):
    from sensor_msgs.msg import JointState

    truth = lab.collect(JointState, "/rl_control/sim/truth")
    run = lab.run("cartpole", "--policy", trained.policy)
    wait_for(lambda: len(truth) > 40 and all(np.cos(row.position[1]) < -0.98 for _, row in truth[-40:]))
    assert truth[-1][0] - truth[-41][0] > 1.5  # no faster than the wall clock
    assert "model_learner" not in run.nodes
    assert run.stop() == 0
    assert (run.summary["experience_s"], run.summary["interaction_s"] > 2) == (0, True)


def test_a_fast_late_sensor_gives_the_same_trials_too(lab, rig_policy, read_bag):
    run = lab.run("cartpole_rig", "--seed=3", "--set=experiment.confirmations=2")
    assert run.process.wait(200) == 0, run.output
    assert (run.folder / "policy.safetensors").read_bytes() == rig_policy.read_bytes()
    samples = sum(25 * record.episode.steps + 1 for record in RunFolder(run.folder).trials())
    assert len(read_bag(run.folder / "bag")["/rl_control/joint_states"]) == samples


@pytest.mark.parametrize(
    ("name", "setting"), [("double_cartpole", "learner.iterations=10"), ("cartpole", "learner.propagation=moments")]
)
def test_another_plant_or_propagation_gives_the_same_trials_too(lab, command, name, setting):
    brief = (
        "learner.plans=4",
        "learner.moments.evaluations=20",
        "experiment.max_experience=2.5",
        "experiment.confidence=1",
    )
    arguments = name, NO_BAG, *(f"--set={text}" for text in (setting, *brief))
    run = lab.run(*arguments)
    assert run.process.wait(200) == command("train", *arguments, "--out", lab.scratch / "train").returncode
    assert not run.summary["failed_updates"]
    assert (run.folder / "policy.safetensors").read_bytes() == (lab.scratch / "train/policy.safetensors").read_bytes()
    assert "Replay" in (run.folder / "report.html").read_text()


def test_a_physics_informed_model_learns_live_and_its_bag_serves_a_fit_and_another_run(lab, command):
    physics = "--set=model.type=pinn", "--set=model.rounds=0", "--set=model.residual=0", "--set=sim.plant.cart_mass=0.8"
    quick = "--set=experiment.confirmations=1", "--set=learner.iterations=60"
    run = lab.run("cartpole", *physics, *quick)
    assert run.process.wait(250) == 0, run.output
    assert run.summary["experience_s"] <= 8
    result = command("fit", "cartpole", run.folder / "bag", "--out", lab.scratch / "fit", *physics)
    assert result.returncode == 0, result.stderr
    assert RunFolder(lab.scratch / "fit").summary()["constants"]["cart_mass"]["value"] == pytest.approx(0.8, abs=0.03)
    again = lab.run("cartpole", *physics, *quick, NO_BAG, "--data", run.folder)
    assert again.process.wait(250) == 0, again.output
    assert [trial["kind"] for trial in again.summary["trials"]] == ["recording"] * len(run.summary["trials"]) + ["test"]
