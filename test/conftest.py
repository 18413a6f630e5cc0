import json
import platform
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from rl_control.control.exploration import explorer
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.lockstep import World, run_trial
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.trial import Trial

ROOT = Path(__file__).resolve().parents[1]
WHEELS_EXIST = sys.platform == "linux" and platform.machine() == "x86_64"


def pytest_collection_modifyitems(items):
    """Where the wheels exist, a missing rclpy is a failure and not a reason to skip."""
    if not WHEELS_EXIST and not find_spec("rclpy"):
        for item in items:
            if "lab" in item.fixturenames or "shared_lab" in item.fixturenames:
                item.add_marker(pytest.mark.skip(reason="ROS 2 is not installed, and has no wheels for this machine"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def reference():
    def read(name):
        path = ROOT.parent / "shared" / "reference" / name
        if not path.exists():
            pytest.skip("../shared is absent")
        return json.loads(path.read_text())

    return read


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, **options):
        command = [sys.executable, "-m", "rl_control", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.fixture(scope="session")
def cartpole():
    return scenarios.load("cartpole")


@pytest.fixture(scope="session")
def explore():
    """Random episodes of a scenario, each with its true states."""

    def run(scenario, count=3, steps=40):
        world, channels, dt, results = World(scenario), scenario.plant.channels, scenario.task.dt, []
        for index in range(count):
            policy = explorer(channels, dt, steps, 1.0, np.random.default_rng([scenario.experiment.seed, index]))
            first = world.begin("test", index)
            runner, log, truth = run_trial(scenario, world, first, Trial(index, "exploration", "", steps), policy)
            results.append((log.episode(first.stamp, runner.steps, dt, channels, scenario.estimator), truth))
        return results

    return run


def _train(cli, folder, scenario):
    result = cli("train", scenario, "--seed", 3, "--out", folder, "--set", "experiment.confirmations=2")
    assert result.returncode == 0, result.stdout + result.stderr
    return RunFolder(folder)


@pytest.fixture(scope="session")
def trained(cli, tmp_path_factory):
    return _train(cli, tmp_path_factory.mktemp("trained"), "cartpole")


@pytest.fixture(scope="session")
def rig_policy(cli, tmp_path_factory):
    return _train(cli, tmp_path_factory.mktemp("rehearsal"), "cartpole_rig").policy


@pytest.fixture(scope="session")
def flown(cli, tmp_path_factory):
    """A short damaged flight. Its params.yaml is the scenario."""
    folder = tmp_path_factory.mktemp("flown")
    result = cli("train", "quadrotor_damage", "--out", folder, "--set=task.duration=1.5", "--set=sim.fault.time=0.4")
    assert result.returncode == 0, result.stdout + result.stderr
    return RunFolder(folder)


@pytest.fixture
def lab(tmp_path):
    from benchmarks.harness import Lab

    with Lab(tmp_path) as opened:
        yield opened


@pytest.fixture(scope="class")
def shared_lab(tmp_path_factory):
    from benchmarks.harness import Lab

    with Lab(tmp_path_factory.mktemp("lab")) as opened:
        yield opened


@pytest.fixture(scope="session")
def read_bag():
    """A bag's messages by topic, through another library than the one that wrote it."""
    from rosbags.highlevel import AnyReader

    def read(folder):
        topics = {}
        with AnyReader([folder]) as reader:
            for connection, _, data in reader.messages():
                topics.setdefault(connection.topic, []).append(reader.deserialize(data, connection.msgtype))
            assert reader.message_count == sum(map(len, topics.values()))
        return topics

    return read
