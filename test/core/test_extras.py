"""Each optional feature, without its extra."""

import shlex
import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError

import pytest

from rl_control.core import extras
from rl_control.core.errors import InputError

ABSENT = "rclpy", "optuna", "sqlalchemy", "greenlet", "psycopg", "pygame"


def test_the_advice_is_a_command_for_this_python_and_names_only_that_extras_libraries(monkeypatch):
    declared = ["numpy<3", 'optuna<6,>=5.1; extra == "tune"', "a[b]; (os_name == 'x') and extra == 'tune'"]
    monkeypatch.setattr(extras, "requires", lambda _: [*declared, 'ruff; extra == "lint"'])
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(InputError, match="cannot import optuna") as refusal:
        extras.require("tune")
    command = shlex.split(str(refusal.value).partition(": ")[2])
    assert command == [sys.executable, "-m", "pip", "install", "optuna<6,>=5.1", "a[b]"]


def test_a_checkout_that_was_never_installed_is_told_to_install_itself(monkeypatch):
    def requires(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(extras, "requires", requires)
    monkeypatch.setitem(sys.modules, "pygame", None)
    assert extras.advice("render").endswith("-m pip install '.[render]'")


@pytest.fixture(scope="module")
def bare(root, tmp_path_factory):
    """Runs commands in one process that can import no extra. Returns its folder, and what each printed."""
    folder, stored = tmp_path_factory.mktemp("bare"), root / "test" / "experiment" / "format_1_model_free"
    for name in ("study", "environment"):
        shutil.copytree(stored / name, folder / name)
    commands = "run cartpole", "tune dqn_study", "report study", "report environment"
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); sys.stderr = sys.stdout\n"
        "from rl_control.cli import main\n"
        f"for command in {commands}: print('status', main(command.split()), end='\\0')"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    return folder, dict(zip(commands, output.split("\0"), strict=False))


@pytest.mark.parametrize(
    ("command", "words"),
    [("run cartpole", ["`ros` extra", "rl-control train"]), ("tune dqn_study", ["`tune` extra"])],
)
def test_a_command_says_what_to_install_before_it_starts(bare, command, words):
    folder, said = bare
    message, status = said[command].splitlines()
    assert status == "status 2"
    assert [text for text in (*words, "-m pip install") if text not in message] == []
    assert not (folder / "runs").exists()


def test_reports_need_no_extra_and_say_why_an_animation_is_missing(bare):
    folder, said = bare
    assert said["report study"].endswith("status 0") and said["report environment"].endswith("status 0")
    assert "`render` extra" in (folder / "environment" / "report.html").read_text(encoding="utf-8")
