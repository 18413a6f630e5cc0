import json
import subprocess
import sys

HEAVY = {"torch", "numba", "cvxpy", "matplotlib", "scipy", "casadi", "rclpy", "optuna", "sqlalchemy"}
KINDS = "cartpole", "cartpole_physics", "cartpole_dqn", "quadrotor_damage", "crazyflie", "acrobot_dqn", "gridworld"
SCRIPT = """
import json, sys
from rl_control.cli import main

results = []
for arguments in json.loads(sys.argv[1]):
    try:
        status = main(arguments)
    except SystemExit as exit:
        status = exit.code
    results.append([status, [name for name in sys.modules if "." not in name]])
print(json.dumps(results))
"""


def assert_answered_without(libraries, status, commands, folder):
    """In one fresh process, so that the first command to import a library is the one named."""
    done = subprocess.run([sys.executable, "-c", SCRIPT, json.dumps(commands)], capture_output=True, cwd=folder)
    assert done.returncode == 0, done.stderr
    for command, (found, modules) in zip(commands, json.loads(done.stdout.splitlines()[-1]), strict=True):
        assert (found, libraries & set(modules)) == (status, set()), command


def test_help_and_list_do_not_even_load_the_settings(tmp_path):
    commands = [["--help"], ["train", "--help"], ["list"]]
    assert_answered_without(HEAVY | {"pydantic"}, 0, commands, tmp_path)


def test_every_command_refuses_every_kind_of_scenario_without_the_heavy_libraries(root, tmp_path):
    (tmp_path / "broken.yaml").write_text("{")
    ways = ["check"], ["run"], ["run", "--robot"], ["train"], ["train", "--seeds=2"], ["tune"]
    scenarios = [*KINDS, "broken.yaml", "absent"]
    commands = [[*way, name] for way in ways for name in scenarios] + [["fit", name, "a.csv"] for name in scenarios]
    stored = root / "test" / "experiment"
    folders = ["absent", *(stored / f"format_1{kind}" for kind in ("", "_mission", "_fit", "_model_free/environment"))]
    commands += [[*way, str(folder)] for way in (["evaluate"], ["report"], ["train", "--resume"]) for folder in folders]
    assert_answered_without(HEAVY, 2, [[*command, "--set=experiment.sede=1"] for command in commands], tmp_path)


def test_checking_a_plant_needs_no_learner_and_no_plots(tmp_path):
    commands = [["check", name] for name in KINDS]
    assert_answered_without({"torch", "cvxpy", "matplotlib"}, 0, commands, tmp_path)
