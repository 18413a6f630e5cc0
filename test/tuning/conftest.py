import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

from rl_control.experiment import parameter_file
from rl_control.experiment.scenario import locate


@pytest.fixture
def study_file(tmp_path):
    """A shipped scenario with a `tune` section, as a user would write it."""

    def write(section, base="unicycle", name="mine"):
        path = tmp_path / f"{name}.yaml"
        lines = "".join(f"      {line}\n" for line in section.splitlines())
        path.write_text(f"{parameter_file.dump(parameter_file.read(locate(base))).decode()}    tune:\n{lines}")
        return path

    return write


class Running:
    """`rl-control tune`, in the background."""

    def __init__(self, folder, *arguments):
        command = [sys.executable, "-m", "rl_control", "tune", *map(str, arguments)]
        self.folder = folder
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def summary(self):
        path = self.folder / "summary.json"
        return json.loads(path.read_text()) if path.exists() else {"trials": []}

    def wait_for(self, condition):
        while not condition():
            assert self.process.poll() is None, self.process.stdout.read()
            time.sleep(0.01)

    def finish(self):
        output, _ = self.process.communicate()
        assert self.process.returncode == 0, output
        return output


@pytest.fixture
def start():
    started = []

    def run(folder, *arguments):
        started.append(Running(folder, *arguments, "--out", folder))
        return started[-1]

    yield run
    for running in started:
        running.process.kill()
        running.process.wait()
        running.process.stdout.close()


@pytest.fixture
def postgres(root):
    """The URL of the server that `.ci/run` has started, or else of one that lasts for this test."""
    if url := os.environ.get("RL_CONTROL_TEST_POSTGRES"):
        yield url
        return
    if not find_spec("psycopg"):
        pytest.skip("psycopg is not installed: it is in the `postgres` extra")
    command = [root / ".ci" / "postgres", "sh", "-c", 'echo "$RL_CONTROL_TEST_POSTGRES"; cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        if not (url := server.stdout.readline().strip()):
            assert server.wait() == 77, "PostgreSQL did not start"
            pytest.skip("PostgreSQL is not installed: `.ci/run` fetches it")
        yield url
