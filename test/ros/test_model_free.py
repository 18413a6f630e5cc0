"""Model-free learners over topics."""

import shutil
import signal

import numpy as np
import psutil
import pytest

from benchmarks.harness import wait_for
from rl_control.experiment.run_folder import RunFolder

NO_BAG = "--set=experiment.record=false"


def test_dqn_learns_across_a_stop_what_it_learns_in_one_process(lab, command, balanced):
    run = lab.run("cartpole_dqn")
    run.wait_for_text("trial 10 ")
    assert "model_learner" not in run.nodes
    assert lab.set_parameter("/rl_control/policy_optimizer", "learner.hidden", [64, 64]).successful
    assert (run.stop(), run.summary["status"]) == (0, "stopped")
    limit = f"--set=experiment.max_experience={run.summary['experience_s'] + 5}"
    copy = RunFolder(shutil.copytree(run.folder, lab.scratch / "train"))  # the stop may have cut a trial short
    resumed = lab.run("--resume", run.folder, limit, folder=run.folder)
    assert resumed.process.wait(200) == command("train", "--resume", copy.path, limit).returncode == 1
    assert not resumed.summary["failed_updates"]
    assert RunFolder(run.folder).policy.read_bytes() == copy.policy.read_bytes()
    costs = [[trial["cost"] for trial in summary["trials"][:10]] for summary in (run.summary, balanced.summary())]
    assert costs[0] == costs[1]


@pytest.mark.realtime
def test_dqn_deploys_without_torch(lab, balanced):
    from sensor_msgs.msg import JointState

    truth = lab.collect(JointState, "/rl_control/sim/truth")
    deployed = lab.run("cartpole_dqn", "--policy", balanced.policy)
    wait_for(lambda: sum(any(row.effort) for _, row in truth) > 40)
    assert all(np.cos(row.position[1]) < -0.95 for _, row in truth)
    assert len({row.position[1] for _, row in truth}) > 40  # nothing held it
    maps = [row.path for pid in deployed.nodes.values() for row in psutil.Process(pid).memory_maps()]
    assert not any("libtorch" in path for path in maps)
    assert deployed.stop() == 0


def test_on_a_robot_a_lone_learner_is_lost_and_started_again(lab):
    arguments = "cartpole_dqn", "--robot", NO_BAG
    run = lab.run(*arguments)
    run.wait_for_text("waiting for guard/arm")
    run.signal_node("policy_optimizer", signal.SIGKILL)
    run.wait_for_text("The rig will wait")
    learners = lab.run(*arguments, "--part=learners")
    learners.wait_for_text("the learners are waiting")
    assert list(learners.nodes) == ["policy_optimizer"]
    second = lab.run(*arguments, "--part=learners")
    assert (second.process.wait(60), "already running" in second.output) == (2, True)
    assert (learners.stop(), run.stop()) == (0, 0)


def test_ppo_and_ddpg_give_the_same_trials_as_train(lab, command):
    for learner in ("ppo", "ddpg"):
        settings = f"learner={{type: {learner}, train_every: 30}}", "task.type=balance", "experiment.max_experience=5"
        arguments = "cartpole", NO_BAG, *(f"--set={text}" for text in settings)
        run = lab.run(*arguments)
        assert run.process.wait(200) == command("train", *arguments, "--out", lab.scratch / learner).returncode == 1
        assert RunFolder(run.folder).policy.read_bytes() == RunFolder(lab.scratch / learner).policy.read_bytes()
