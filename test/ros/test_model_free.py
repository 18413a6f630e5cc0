"""Model-free learners over topics."""

import signal

import numpy as np
import psutil
import pytest

from benchmarks.harness import wait_for
from rl_control.experiment.run_folder import RunFolder

QUICK = "--set=experiment.confirmations=8"


@pytest.mark.realtime
def test_dqn_learns_across_a_stop_and_deploys_without_torch(lab):
    from sensor_msgs.msg import JointState

    run = lab.run("cartpole_dqn", QUICK)
    run.wait_for_text("trial 20 ")
    assert "model_learner" not in run.nodes
    assert lab.set_parameter("/rl_control/policy_optimizer", "learner.hidden", [64, 64]).successful
    assert run.stop() == 0
    resumed = lab.run("--resume", run.folder, folder=run.folder)
    assert resumed.process.wait(200) == 0, resumed.output
    assert resumed.summary["solved"] and not resumed.summary["failed_updates"]

    truth = lab.collect(JointState, "/rl_control/sim/truth")
    deployed = lab.run("cartpole_dqn", "--policy", run.folder / "policy.safetensors")
    wait_for(lambda: sum(any(row.effort) for _, row in truth) > 40)
    assert all(np.cos(row.position[1]) < -0.95 for _, row in truth)
    assert len({row.position[1] for _, row in truth}) > 40  # nothing held it
    maps = [row.path for pid in deployed.nodes.values() for row in psutil.Process(pid).memory_maps()]
    assert not any("libtorch" in path for path in maps)
    assert deployed.stop() == 0


def test_on_a_robot_a_lone_learner_is_lost_and_started_again(lab):
    arguments = "cartpole_dqn", "--robot", "--set=experiment.record=false"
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


def test_ppo_and_ddpg_give_the_same_trials_as_train(lab, cli):
    for learner in ("ppo", "ddpg"):
        settings = f"learner={{type: {learner}, train_every: 30}}", "task.type=balance", "experiment.max_experience=5"
        arguments = "cartpole", *(f"--set={text}" for text in settings)
        run = lab.run(*arguments)
        assert run.process.wait(200) == cli("train", *arguments, "--out", lab.scratch / learner).returncode == 1
        assert RunFolder(run.folder).policy.read_bytes() == RunFolder(lab.scratch / learner).policy.read_bytes()
