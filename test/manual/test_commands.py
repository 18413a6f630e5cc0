"""Each page's commands, in order and as they are written, but with settings added that end a run early."""

import os
import re
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from benchmarks.harness import wait_for
from rl_control.cli import parser
from rl_control.cli.common import overrides
from rl_control.experiment import scenario as scenarios

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
INSTALLING = "make", "pip", "source", "colcon", "python", "git"  # these would change the environment under test
WAITING = "--set=experiment.wait_for_operator=true"
RUNNING_ALREADY = {"scenarios.md": ["cartpole", WAITING], "flying.md": ["quadrotor_mavros", "--robot"]}


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def lines(page, program):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if program_of(line) == program]


def words(line):
    """Without any comment, or variables in front."""
    return shlex.split(re.sub(r"^(\w+=\S+ )+", "", line), comments=True)


def program_of(line):
    return Path(words(line)[0]).name


def write_bag(folder, scenario, episode):
    """As the rig's driver and controller would have been recorded."""
    store, robot, joints = get_typestore(Stores.ROS2_JAZZY), scenario.robot, len(scenario.robot.joints)

    def make(kind, *fields):
        return store.types[kind.replace("/", "/msg/")](*fields)

    with Writer(folder, version=9) as writer:
        states = writer.add_connection("/joint_states", "sensor_msgs/msg/JointState", typestore=store)
        commands = writer.add_connection(
            "/effort_controller/commands", "std_msgs/msg/Float64MultiArray", typestore=store
        )
        for step, (state, effort) in enumerate(zip(episode.states, episode.inputs, strict=False)):
            stamp, read = 10**18 + step * round(scenario.task.dt * 1e9), state * np.tile(robot.signs, 2)
            header = make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, 10**9)), "")
            reading = make("sensor_msgs/JointState", header, list(robot.joints), read[:joints], read[joints:], read[:0])
            command = make("std_msgs/Float64MultiArray", make("std_msgs/MultiArrayLayout", [], 0), effort)
            for connection, message in ((states, reading), (commands, command)):
                writer.write(connection, stamp, store.serialize_cdr(message, connection.msgtype))


@pytest.fixture
def desk(lab, monkeypatch, examples, explore, record):
    """A working folder with the files that the pages take the reader to have."""
    monkeypatch.chdir(lab.scratch)
    lab.environment["PYTHONPATH"] = os.environ["PYTHONPATH"]
    Path("examples").symlink_to(ROOT / "examples")
    Path("my_rig.yaml").write_text(blocks("hardware.md", "yaml")[0])
    Path("mine.yaml").write_text(blocks("tuning.md", "yaml")[0])
    for source, bag, table in (("cartpole", "my_bag", "other.csv"), ("my_rig.yaml", "last_week_bag", "another.csv")):
        scenario = scenarios.load(source, {"plant.track_length": np.inf})
        write_bag(Path(bag), scenario, explore(scenario, 1)[0][0])
        record(scenario.changed({"experiment.seed": 1}), table)
    return lab


def shortened(arguments, briefly):
    options = parser().parse_args(arguments)
    if getattr(options, "seeds", None):
        arguments = [*arguments, "--seeds=2"]
    if arguments[0] == "fit":
        arguments = [*arguments, "--window=0.2"]
        settings = {"model.rounds": 0, "model.windows": 10, "model.max_delay": 0, "model.width": 2}
    elif arguments[0] in ("run", "train", "tune") and options.scenario:
        own = {key: value for key, value in overrides(options).items() if not key.startswith("tune.")}
        settings = briefly(scenarios.load(options.scenario, own))
        if arguments[0] == "tune":  # with a file for storage, since the server in the example is nobody's
            settings |= {"tune.trials": 2, "tune.seeds": 1, "tune.workers": 1, "tune.storage": "''"}
    else:
        settings = {}
    return [*arguments, *(f"--set={key}={value}" for key, value in settings.items())]


@pytest.mark.parametrize("page", [page for page in PAGES if lines(page, "rl-control")])
def test_rl_control_does_what_the_page_says(page, desk, command, briefly):
    for line in lines(page, "rl-control"):
        if "box2d extra" in line and not find_spec("Box2D"):
            continue
        arguments = shortened(words(line)[1:], briefly)
        if arguments[0] == "run":
            out = getattr(parser().parse_args(arguments), "out", None)
            run = desk.run(*arguments[1:], folder=out and out.resolve())
            if "--robot" in arguments:
                run.wait_for_text("waiting for trials" if "learners" in arguments else "waiting for guard/arm")
                run.stop()
            status, said = run.process.wait(200), run.output
        else:
            result = command(*arguments)
            status, said = result.returncode, result.stdout + result.stderr
        assert status == 0 or (status == 1 and re.search("^unsolved: |not good", said, re.MULTILINE)), line + said


@pytest.mark.skipif(not shutil.which("ros2"), reason="the ros2 command is not installed")
@pytest.mark.parametrize("page", [page for page in PAGES if lines(page, "ros2")])
def test_ros2_does_what_the_page_says(page, desk, rig_policy):
    def ros2(line):
        return subprocess.run(line, shell=True, env=desk.environment, capture_output=True, text=True, timeout=100)

    if ros2("ros2 pkg prefix rl_control").returncode:
        pytest.skip("rl_control has not been built with colcon and sourced")
    desk.callback(ros2, "ros2 daemon stop")
    Path("RUN").symlink_to(rig_policy.parent)
    if run := page in RUNNING_ALREADY and desk.run(*RUNNING_ALREADY[page]):
        run.wait_for_text("supervisor]")
    for line in lines(page, "ros2"):
        if words(line)[1] == "launch":
            assert not run or run.stop() == 0, run.output
            run = desk.start(words(line))
            run.wait_for_text("supervisor]")
        else:
            result = wait_for(lambda line=line: "Node not found" not in (said := ros2(line)).stderr and said)
            assert result.returncode == 0 and "failed" not in result.stdout, line + result.stdout + result.stderr
    assert run.stop() == 0, run.output


@pytest.mark.parametrize("page", PAGES)
def test_no_command_is_left_out(page):
    programs = {program_of(line) for block in blocks(page, "sh") for line in block.splitlines()}
    assert programs <= {"rl-control", "ros2", *INSTALLING}
    for mention in re.findall(r"`rl-control (\w+ [^`]+)`", PAGES[page]):
        parser().parse_args(shlex.split(mention))
