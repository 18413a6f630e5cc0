import json
import shutil
import signal
import subprocess
import sys

import pytest
from PIL import Image

from benchmarks.harness import wait_for
from rl_control.core.errors import InputError
from rl_control.experiment import parameter_file
from rl_control.experiment.run_folder import RunFolder


def test_list_and_check(command):
    assert "cartpole " in command("list").stdout
    assert "trials of 30 steps" in command("check", "cartpole", "--set", "task.dt=1e-1").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "cartpol"], "neither a file nor a shipped scenario"),
        (["check", "~nobody_here/" + "a" * 300], "neither a file"),
        (["train"], "name a scenario"),
        (["run", "cartpole", "--set", "task.horizn=2"], "did you mean 'task.horizon'"),
        (["train", "cartpole", "--set", "task.horizon"], "key=value"),
        (["train", "cartpole", "--seed", "-1"], "experiment.seed"),
        (["run", "cartpole", "--policy", "absent.safetensors"], "absent.safetensors: No such file"),
        (["evaluate", "."], "not a run folder"),
        (["train", "cartpole", "--seeds", "0"], "from 1 to 1000 seeds"),
        (["train", "cartpole", "--seeds", "1000000000"], "from 1 to 1000 seeds"),
        (["train", "cartpole", "--seeds", "9-3"], "9-3 gives 0"),
        (["train", "cartpole", "--seeds", "1,2"], "a count such as 10, or a range"),
        (["train", "cartpole", "--seeds", "3-5", "--seed", "1"], "leave out --seed"),
        (["train", "cartpole", "--seeds", "2", "--seed", 2**63 - 1], "experiment.seed"),
        (["train", "cartpole", "--seeds", "2", "--workers", "0"], "at least 1"),
        (["train", "cartpole", "--seeds", "2", "--data", "absent.csv"], "absent.csv"),
        (["train", "cartpole", "--workers", "2"], "needs --seeds"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(command, tmp_path, arguments, message):
    result = command(*arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_run_folder_is_never_overwritten(command, trained):
    before = trained.summary()
    result = command("train", "cartpole", "--out", trained.path)
    assert (result.returncode, trained.summary()) == (2, before)
    assert "never overwrites" in result.stderr


def test_too_little_experience_exits_unsolved(command, tmp_path):
    result = command("train", "cartpole", "--out", tmp_path, "--set", "experiment.max_experience=0.5")
    summary = RunFolder(tmp_path).summary()
    assert (result.returncode, summary["solved"], summary["experience_s"], summary["interaction_s"]) == (
        1,
        False,
        0.5,
        0.5,
    )


def test_evaluate_tells_a_good_policy_from_a_bad_one(command, trained, tmp_path):
    assert command("evaluate", trained.path, "--starts", 5, "--out", tmp_path).returncode == 0
    assert (
        command(
            "evaluate", trained.path, "--starts", 5, "--out", tmp_path, "--set", "sim.plant.cart_mass=20"
        ).returncode
        == 1
    )
    assert json.loads((tmp_path / "evaluation.json").read_text())["successes"] == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_resumes_to_the_same_result(command, trained, tmp_path, number):
    arguments = ["train", "cartpole", "--seed=3", "--set=experiment.confirmations=2", "--out", tmp_path]
    process = subprocess.Popen([sys.executable, "-m", "rl_control", *arguments], stderr=subprocess.PIPE)
    wait_for((tmp_path / "trials" / "0001.safetensors").exists)
    process.send_signal(number)
    assert process.communicate()[1] == b""
    if number == signal.SIGINT:
        assert (process.returncode, RunFolder(tmp_path).summary()["status"]) == (0, "stopped")
        assert (tmp_path / "report.html").exists()
    assert command("train", "--resume", tmp_path).returncode == 0
    assert RunFolder(tmp_path).policy.read_bytes() == trained.policy.read_bytes()
    for key in ("experience_s", "interaction_s"):
        assert RunFolder(tmp_path).summary()[key] == trained.summary()[key]


def test_resuming_refuses_what_would_spoil_the_saved_trials(command, trained, tmp_path):
    folder = shutil.copytree(trained.path, tmp_path / "copy")
    assert "task.dt cannot change" in command("train", "--resume", folder, "--set", "task.dt=0.1").stderr
    assert "is a single run" in command("train", "--resume", folder, "--seeds", 2).stderr
    assert "must not mix" in command("run", "--robot", "--resume", folder).stderr


def test_policies_and_scenarios_load_without_the_heavy_libraries(root):
    policy = root / "test" / "experiment" / "format_1" / "policy.safetensors"
    script = (
        f"import sys, rl_control; rl_control.load_policy({str(policy)!r}).act([0, 0, 0, 0]);"
        "from rl_control.experiment import checks, scenario; checks.check_plant(scenario.load('cartpole'), True);"
        "print({'torch', 'numba', 'rclpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


def test_edits_to_the_scenario_file_count_on_resuming(trained, tmp_path):
    text = trained.source.read_text()
    (edited := tmp_path / "edited.yaml").write_text(text + "    guard: {margin: 0.3}\n")
    resumed = trained.resumed_scenario(str(edited), {}, "train")
    assert (resumed.guard.margin, resumed.experiment.seed) == (0.3, 3)
    edited.write_text(text.replace("track_length: .inf", "track_length: 1.0"))
    with pytest.raises(InputError, match=r"plant\.track_length cannot change"):
        trained.resumed_scenario(str(edited), {}, "train")


def test_a_robot_needs_its_track_length_stated(command, tmp_path):
    (tmp_path / "rig.yaml").write_text("/**: {ros__parameters: {robot: {joints: [a, b]}}}")
    result = command("run", "rig.yaml", "--robot")
    assert (result.returncode, "plant.track_length must be stated" in result.stderr) == (2, True)


def test_other_commands_know_a_study_and_copy_no_password(command, root, tmp_path):
    storage = "tune: {storage: 'postgresql://me:secret@db/studies'}"
    (tmp_path / "mine.yaml").write_text(f"/**: {{ros__parameters: {{plant: {{type: cartpole}}, {storage}}}}}")
    assert command("train", "mine.yaml", "--out=run", "--set=experiment.max_experience=0.5").stderr == ""
    assert parameter_file.read(tmp_path / "run" / "scenario.yaml")["tune.storage"] == "postgresql://..."
    study = root / "test" / "experiment" / "format_1_model_free" / "study"
    assert command("report", study, "--out=.").returncode == 0
    assert "The best is trial" in (tmp_path / "report.html").read_text()
    assert "is a study" in command("evaluate", study).stderr


def test_a_report_can_come_with_an_animation(command, root, tmp_path):
    assert command("report", root / "test" / "experiment" / "format_1", "--gif", "--out=.").returncode == 0
    assert Image.open(tmp_path / "replay.gif").n_frames > 100
