import json
import os
import platform
import signal
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from filelock import FileLock

# Before NumPy loads. As in `rl-control`, idle pools of threads would only take time from the other worker.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# Containers often set this, and then each of the tests' hundreds of processes would compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from benchmarks.common import explored
from rl_control.cli import main
from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.garbage import collect_seldom
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.run_folder import RunFolder
from rl_control.plants.base import Plant
from rl_control.plants.cartpole import CartPole

ROOT = Path(__file__).resolve().parents[1]
WHEELS_EXIST = sys.platform == "linux" and platform.machine() == "x86_64" and sys.version_info < (3, 15)
KERNELS = (  # three shares of those that are compiled on import
    ("learners.pilco.moments.passes",),
    ("learners.model_free.policy_gradient",),
    (
        "models.harmonic.kernel",
        "models.gp_kernel",
        "learners.pilco.adjoint",
        "control.lqr",
        "learners.tabular.planning",
    ),
)


class Pendulum(Plant):
    """Too weak to lift straight up. A scenario names it as test.conftest:Pendulum."""

    torque_limit: float = 8.0
    length: float = 1.0

    @property
    def channels(self):
        return Channels((Joint("arm", angular=True),), (Input("arm", self.torque_limit),))

    def acceleration(self, position, velocity, effort, xp):
        return [effort[0] - 0.1 * velocity[0] - 15 * xp.sin(position[0])]

    def skeleton(self, position, xp):
        return (0, 0), (self.length * xp.sin(position[0]), -self.length * xp.cos(position[0]))


class DrivenCartPole(CartPole):
    @property
    def channels(self):
        return Channels(super().channels.joints, (Input("cart", 10.0), Input("pole", 0.5)))

    def acceleration(self, position, velocity, effort, xp):
        cart, pole = super().acceleration(position, velocity, effort, xp)
        return cart, pole + 20 * effort[1]


def _needs_ros(item):
    return "lab" in item.fixturenames or "shared_lab" in item.fixturenames


def _is_realtime(item):
    return item.get_closest_marker("realtime") is not None


def _is_worker(config):
    return hasattr(config, "workerinput")


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session):
    """In a fresh checkout, each worker compiles a share of the kernels, and then finds the others in Numba's cache."""
    collect_seldom()
    if _is_worker(session.config):
        for name in KERNELS[int(session.config.workerinput["workerid"].removeprefix("gw")) % len(KERNELS)]:
            import_module(f"rl_control.{name}")


def _share_out(items):
    """One worker takes the real-time tests, first and one at a time. Beside them run the tests that start no graph, a
    file at a time, so that its fixtures are made once. The other graphs come last, in pieces that keep all busy."""
    items.sort(key=lambda item: (not _is_realtime(item), _needs_ros(item)))
    for item in items:
        if _is_realtime(item):
            item.add_marker(pytest.mark.xdist_group("realtime"))
        elif item.cls or not _needs_ros(item):
            item.add_marker(pytest.mark.xdist_group(item.parent.name))


@pytest.hookimpl(tryfirst=True)  # before pytest-xdist reads the groups
def pytest_collection_modifyitems(config, items):
    """Where the wheels exist, a missing rclpy is a failure and not a reason to skip."""
    if not WHEELS_EXIST and not find_spec("rclpy"):
        for item in filter(_needs_ros, items):
            item.add_marker(pytest.mark.skip(reason="ROS 2 is not installed, and has no wheels for this machine"))
    if _is_worker(config):
        _share_out(items)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Other tests give way to the real-time ones, and are level with their learners. A worker may be unable to take its
    priority back, but those came first."""
    if _is_worker(item.config) and not _is_realtime(item):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture
def examples(monkeypatch):
    """Their scenario files by name, with the Furuta package as if it were installed."""
    package = ROOT / "examples" / "furuta"
    monkeypatch.syspath_prepend(package)
    monkeypatch.setenv("PYTHONPATH", str(package), prepend=os.pathsep)
    return {path.stem: path for path in ROOT.glob("examples/*/*.yaml")}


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


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """`rl-control` in this process, which saves its imports, and with `tmp_path` as the working folder."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        try:
            return subprocess.CompletedProcess(arguments, main(list(map(str, arguments))), *capsys.readouterr())
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    return run


@pytest.fixture(scope="session")
def cartpole():
    return scenarios.load("cartpole")


@pytest.fixture(scope="session")
def explore():
    """Random episodes of a scenario, each with its true states."""
    return lambda scenario, count=3, steps=40: explored(scenario, count, steps, purpose="test")


@pytest.fixture(scope="session")
def train_once(cli, pytestconfig, tmp_path_factory):
    """A run folder that all workers share, so tests must not change it. The first worker to ask trains it."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if _is_worker(pytestconfig) else own

    def train(scenario, *arguments):
        folder = shared / f"trained-{scenario}"
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                draft = tmp_path_factory.mktemp("training")
                result = cli("train", scenario, *arguments, "--out", draft)
                assert result.returncode == 0, result.stdout + result.stderr
                draft.rename(folder)
        return RunFolder(folder)

    return train


@pytest.fixture(scope="session")
def trained(train_once):
    return train_once("cartpole", "--seed=3", "--set=experiment.confirmations=2")


@pytest.fixture(scope="session")
def rig_policy(train_once):
    return train_once("cartpole_rig", "--seed=3", "--set=experiment.confirmations=2").policy


@pytest.fixture(scope="session")
def balanced(train_once):
    return train_once("cartpole_dqn", "--set=experiment.confirmations=8")


@pytest.fixture(scope="session")
def flown(train_once):
    """A short damaged flight. Its params.yaml is the scenario."""
    return train_once("quadrotor_damage", "--set=task.duration=1.5", "--set=sim.fault.time=0.4")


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
