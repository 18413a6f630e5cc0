"""The launch files and parameters, through ROS 2's own `ros2` command."""

import os
import shutil
import signal
import subprocess
import time
from importlib.util import find_spec

import pytest

from benchmarks.harness import COMMANDS, alive, wait_for

pytestmark = pytest.mark.skipif(
    not (find_spec("launch_ros") and shutil.which("ros2")), reason="launch_ros and the ros2 command are not installed"
)
OPTIMIZER = "/rl_control/policy_optimizer"


@pytest.fixture
def launch(lab):
    if subprocess.run(["ros2", "pkg", "prefix", "rl_control"], capture_output=True).returncode:
        pytest.skip("rl_control has not been built with colcon and sourced")
    folder = lab.scratch / "a run"
    return lambda file, *arguments: lab.start(
        ["ros2", "launch", "rl_control", file, f"out:={folder}", *arguments], folder
    )


def test_sim_launch_learns_and_stops_by_itself(launch, trained):
    run = launch("sim.launch.py", "scenario:=cartpole", "seed:=3", "namespace:=elsewhere", "record:=false")
    assert run.process.wait(200) == 0, run.output
    assert (run.folder / "policy.safetensors").read_bytes() == trained.policy.read_bytes()
    assert "elsewhere.supervisor" in run.output
    assert not (run.folder / "bag").exists()


def test_a_bad_scenario_fails_the_launch(launch):
    run = launch("sim.launch.py", "set:=task.horizn=2")
    assert run.process.wait(60) == 1
    assert "did you mean 'task.horizon'" in run.output


@pytest.mark.realtime
def test_robot_launch_deploys_once_armed_and_ctrl_c_ends_safe(lab, launch, rig_policy):
    from std_msgs.msg import Float64MultiArray

    lab.rig()
    commands = lab.collect(Float64MultiArray, COMMANDS)
    run = launch("robot.launch.py", "scenario:=cartpole_rig", f"policy:={rig_policy}")
    run.wait_for_text("waiting for guard/arm")

    def driving():
        time.sleep(0.5)
        return commands and commands[-1][1].data[0]

    arm = ["ros2", "service", "call", "/rl_control/guard/arm", "std_srvs/srv/Trigger"]
    # The guard refuses until discovery has connected the rig, and faults if Fast DDS stalls the rig as `ros2` appears.
    wait_for(lambda: "success=True" in subprocess.check_output(arm, env=lab.environment, text=True) and driving())
    os.killpg(run.process.pid, signal.SIGINT)  # as a terminal does; launch then sends its own as well
    assert run.process.wait(60) == 0
    assert (commands[-1][1].data[0], run.summary["status"]) == (0, "stopped")
    assert not any(map(alive, run.nodes.values()))
    assert "Traceback" not in run.output


def test_ros2_param(lab, cli):
    def param(verb, *arguments):
        command = ["ros2", "param", verb, "--no-daemon", "--spin-time=5", *map(str, arguments)]
        result = subprocess.run(command, env=lab.environment, capture_output=True, text=True, timeout=60)
        return result.stdout + result.stderr

    lab.run("cartpole", "--set=experiment.wait_for_operator=true").wait_for_text("next_trial")
    assert "task.cost_width" in param("list", OPTIMIZER)
    assert "Distance scale of the cost [m]" in param("describe", OPTIMIZER, "task.cost_width")
    assert "successful" in param("set", OPTIMIZER, "learner.learning_rate", "5e-06")
    assert "read-only" in param("set", OPTIMIZER, "task.dt", "0.1")
    (dump := lab.scratch / "dump.yaml").write_text(param("dump", OPTIMIZER))
    assert "successful" in param("set", OPTIMIZER, "learner.learning_rate", "1")
    assert "failed" not in param("load", OPTIMIZER, dump)
    assert "5e-06" in param("get", OPTIMIZER, "learner.learning_rate")
    assert "learning_rate: 5e-06" in cli("check", dump, "--print").stdout
