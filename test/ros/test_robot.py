"""The graph on a rig that shares no code with it, in real time."""

import os
import resource
import signal
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from benchmarks.harness import COMMANDS, alive, wait_for
from rl_control.core.arrays import wrap
from rl_control.core.artifacts import Artifact
from rl_control.experiment.run_folder import RunFolder
from rl_control.recordings.bag_writer import seal

pytestmark = pytest.mark.realtime

# A busy test machine may stall any process, so these tests allow more time than the default. Benchmarks time it.
PATIENT = "--set=guard.timeout=8"
ENDLESS = "--set=plant.track_length=.inf"  # with nothing to brake for, the safe input is exactly zero
FAULTS = {
    "SIGKILL policy_runner": "command is stale",
    "SIGSTOP policy_runner": "command is stale",
    "SIGKILL state_estimator": "state is stale",
    "SIGSTOP state_estimator": "state is stale",
    "SIGKILL guard": "restarted",
    "NaN position": "nan",
    "NaN action": "asked for [nan]",
    "silent sensor": "state is stale",
    "paused clock": "state is stale",
}


def deployed(lab, policy, *arguments, **rig):
    from benchmarks.faults import Bench

    return Bench(lab, policy, PATIENT, *arguments, **rig)


def balances(truth):
    truth.clear()
    wait_for(lambda: len(truth) > 75 and all(np.cos(row.data[1]) < -0.97 for _, row in truth[-75:]), 30, "balance")


def diagnostics(lab):
    from diagnostic_msgs.msg import DiagnosticArray

    heard = lab.collect(DiagnosticArray, "/diagnostics")

    def latest(node):
        heard.clear()
        found = wait_for(lambda: [row.status[0] for _, row in heard if row.status[0].name == f"/rl_control/{node}"])
        return {"message": found[0].message} | {pair.key: pair.value for pair in found[0].values}

    return latest


class TestADeployedPolicy:
    @pytest.fixture(scope="class")
    @classmethod
    def bench(cls, shared_lab, rig_policy):
        return deployed(shared_lab, rig_policy, ENDLESS, track=1000)

    def test_it_sends_only_the_safe_input_until_armed(self, bench):
        wait_for(lambda: len(bench.commands) > 10)
        assert {tuple(row.data) for _, row in bench.commands} == {(0.0,)}
        assert bench.status == {"armed": False, "fault": ""}

    def test_it_refuses_to_arm_beside_another_publisher(self, bench):
        from std_msgs.msg import Float64MultiArray

        rival = bench.lab.node.create_publisher(Float64MultiArray, COMMANDS, 1)
        time.sleep(1)
        answer = bench.lab.trigger("guard/arm")
        bench.lab.node.destroy_publisher(rival)
        assert not answer.success
        assert f"/observer also publishes on {COMMANDS}" in answer.message

    def test_it_swings_up_and_reports_its_health(self, bench):
        bench.drive()
        balances(bench.truth)
        latest = diagnostics(bench.lab)
        guard = latest("guard")
        assert guard["state"] == "armed"
        assert np.isfinite([float(guard[key]) for key in ("state_age_ms", "latency_median_ms", "commands_hz")]).all()
        assert float(latest("state_estimator")["samples_hz"]) > float(latest("policy_runner")["actions_hz"]) > 0

    @pytest.mark.parametrize("fault", FAULTS)
    def test_a_fault_latches_the_safe_input(self, bench, fault):
        bench.drive()
        _, after = bench.inject(fault)
        assert FAULTS[fault] in bench.status["fault"]
        assert {force for _, force in after} == {0}
        time.sleep(0.5)  # the cause has gone, but the fault stays
        assert (bench.status["armed"], bench.commands[-1][1].data[0]) == (False, 0)

    def test_a_stalled_guard_is_replaced(self, bench):
        bench.drive()
        stalled = bench.run.nodes["guard"]
        bench.run.signal_node("guard", signal.SIGSTOP)
        wait_for(lambda: "restarted" in bench.status["fault"] and bench.commands[-1][1].data[0] == 0, 10)
        wait_for(lambda: not alive(stalled), 10)

    def test_a_silent_topic_is_named_and_blocks_arming(self, bench):
        bench.lab.inject(silent=True)
        latest = diagnostics(bench.lab)
        wait_for(lambda: "/joint_states is silent" in latest("state_estimator")["message"], 10)
        assert "no fresh state" in bench.lab.trigger("guard/arm").message

    @pytest.mark.parametrize(
        "rig",
        [
            {"best_effort": True, "split": True, "rate": 250, "drop": 0.1},
            {"rate": 1000, "sim_time": True},
            {"rate": 100, "stamped": False},
        ],
        ids=["best effort, split, lossy", "1 kHz with a clock", "unstamped"],
    )
    def test_other_drivers_work_the_same(self, bench, rig):
        bench.lab.trigger("guard/disarm")
        bench.replace_rig(**rig)
        bench.drive()
        balances(bench.truth)

    def test_ctrl_c_twice_ends_on_the_safe_input(self, bench):
        bench.drive()
        bench.run.process.send_signal(signal.SIGINT)
        time.sleep(0.05)
        assert bench.run.stop() == 0
        assert bench.commands[-1][1].data[0] == 0
        assert "Traceback" not in bench.run.output


def test_sim_time_offsets_and_scales_then_sigterm(lab, rig_policy):
    from sensor_msgs.msg import JointState

    settings = "use_sim_time=true", "robot.offsets=[0.25, 2]", "robot.effort_scales=[0.999]"
    options = {"sim_time": True, "stamped": False, "angle_offset": 2.0, "cart_offset": 0.25, "rate": 250}
    bench = deployed(lab, rig_policy, *(f"--set={text}" for text in settings), **options)
    states = lab.collect(JointState, "/rl_control/state")
    bench.drive()
    balances(bench.truth)
    assert states[-1][1].header.stamp.sec < 1000
    assert abs(bench.truth[-1][1].data[0]) < 0.2
    assert max(abs(row.data[0]) for _, row in bench.commands) <= 9.99
    assert bench.run.stop(signal.SIGTERM) == 0
    assert bench.commands[-1][1].data[0] == 0


def ends_safely(bench):
    """The run fails, with the guard disarmed, no force, and no end stop hit."""
    assert bench.run.process.wait(30) == 1
    assert (bench.status["armed"], bench.commands[-1][1].data[0], bench.truth[-1][1].data[2]) == (False, 0, 0)


def test_losing_the_supervisor_stops_the_run_safely(lab, rig_policy):
    bench = deployed(lab, rig_policy)
    bench.drive()
    bench.run.signal_node("supervisor", signal.SIGKILL)
    ends_safely(bench)
    assert "supervisor failed" in bench.run.output


def test_losing_the_recorder_to_a_full_disk_gives_a_clear_error_and_a_safe_stop(lab, rig_policy):
    bench = deployed(lab, rig_policy)
    bench.drive()
    resource.prlimit(bench.run.nodes["recorder"], resource.RLIMIT_FSIZE, (20_000, 20_000))
    ends_safely(bench)
    assert "recorder failed: cannot write" in bench.run.summary["reason"]
    assert "Traceback" not in bench.run.output


def test_a_damaged_or_mismatched_policy_is_refused_before_anything_starts(lab, rig_policy, tmp_path):
    data, artifact = rig_policy.read_bytes(), Artifact.from_bytes(rig_policy.read_bytes())
    artifact.manifest["channels"]["joints"][0]["name"] = "arm"
    longer = Artifact.from_bytes(data)
    longer.manifest["plant"]["reach"] = 2.0
    cases = {"links are 2 m long": longer.to_bytes()} | {
        "checksum": data[:-1] + bytes([data[-1] ^ 1]),
        "for the joints ['arm', 'pole']": artifact.to_bytes(),
    }
    for message, content in cases.items():
        (tmp_path / "policy").write_bytes(content)
        run = lab.run("cartpole_rig", "--robot", "--policy", tmp_path / "policy")
        assert (run.process.wait(30), run.folder.exists()) == (2, False)
        assert message in run.output


def test_wrong_names_and_signs_are_found_before_any_trial(lab):
    from std_msgs.msg import Float64MultiArray

    lab.rig(friction=0.0)
    commands = lab.collect(Float64MultiArray, COMMANDS)
    run = lab.run("cartpole_rig", "--robot", "--set=robot.joints=[slider_to_cart, pendulum]", "--part=rig")
    run.wait_for_text("no position for ['pendulum']")
    run.stop()
    run = lab.run("cartpole_rig", "--robot", PATIENT, "--set=robot.signs=[-1, -1]", "--part=rig")
    lab.arm()
    assert run.process.wait(60) == 1
    assert "moved cart the wrong way" in run.summary["reason"]
    assert max(abs(row.data[0]) for _, row in commands) == 1.5  # no brake, which here would have been a drive
    assert run.summary["trials"] == []


def test_learning_survives_a_fault_a_clock_jump_dead_learners_and_kill_9(lab, read_bag):
    from std_msgs.msg import Float64MultiArray, String

    lab.rig()
    truth, commands = lab.collect(Float64MultiArray, "/rig/truth"), lab.collect(Float64MultiArray, COMMANDS)
    progress = lab.collect(String, "/rl_control/trial/progress")
    arguments = "cartpole_rig", "--robot", PATIENT, "--set=learner.iterations=20"
    run = lab.run(*arguments)
    lab.arm()

    def into_trial(index):
        wait_for(lambda: any(f'"index": {index},' in row.data for _, row in progress), 120, f"trial {index}")
        time.sleep(0.7)

    into_trial(0)
    assert "the wiring check passed" in run.output
    run.signal_node("policy_runner", signal.SIGKILL)
    run.wait_for_text("new policy")
    (cut,) = RunFolder(run.folder).trials()
    assert (cut.outcome, cut.learn) == ("cut short", True)
    assert 10 <= cut.episode.steps < 40
    sent = [row.data[0] for _, row in commands]
    assert all(np.abs(np.subtract(sent, force)).min() < 0.5 for force in cut.episode.inputs[:3, 0])

    lab.arm()
    into_trial(1)
    lab.inject(clock_offset=-30.0)
    run.signal_node("model_learner", signal.SIGKILL)
    run.wait_for_text("trial 2 ")
    jumped = RunFolder(run.folder).trials()[1]
    assert (jumped.outcome, jumped.episode.steps < 40) == ("cut short", True)
    wait_for(lambda: all(row.data[0] == 0 for _, row in commands[-30:]), 90, "the rig to wait")
    assert (run.process.poll(), len(run.summary["trials"])) == (None, 2)
    learners = lab.run(*arguments, "--part=learners")
    into_trial(2)
    learners.stop()

    lab.trigger("guard/disarm")
    run.wait_for_text("trial 3 ")
    saved = {path: path.read_bytes() for path in (run.folder / "trials").glob("*.safetensors")}
    time.sleep(1)
    # With the guard dead too, this rig would hold a braking force for ever.
    wait_for(lambda: all(row.data[0] == 0 for _, row in commands[-30:]), 60, "the braking to end")
    assert truth[-1][1].data[2] == 0
    for process in run.family():
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGKILL)
    lab.inject(reset=True)  # an operator steps in: nothing guards the cart now, and its pole still swings
    assert seal(run.folder / "bag")
    assert len(read_bag(run.folder / "bag")["/rl_control/episode"]) == 3

    resumed = lab.run("--robot", "--resume", run.folder, folder=run.folder)
    resumed.wait_for_text("waiting for guard/arm")
    lab.arm()
    resumed.wait_for_text("trial 4 ")
    assert resumed.stop() == 0
    assert {path: path.read_bytes() for path in saved} == saved
    assert len(read_bag(run.folder / "bag")["/rl_control/episode"]) >= 7
    assert truth[-1][1].data[2] == 0


def test_angle_conventions_and_message_layouts_give_the_same_estimates_and_training_data(lab):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Float64MultiArray

    from rl_control.ros.messages import set_stamp

    run = lab.run("cartpole", "--robot", "--part=rig")
    states, samples = (
        lab.collect(JointState, "/rl_control/state"),
        lab.collect(Float64MultiArray, "/rl_control/samples"),
    )
    driver = lab.node.create_publisher(JointState, "/rl_control/joint_states", 100)
    run.wait_for_text("waiting for guard/arm")
    wait_for(lambda: driver.get_subscription_count() == 2 and lab.node.count_publishers("/rl_control/samples"))
    time.sleep(1)
    styles = [
        lambda x, a: [(["cart", "pole"], [x, a + 6 * np.pi])],
        lambda x, a: [(["pole", "lamp", "cart"], [a % (2 * np.pi), 1.0, x])],
        lambda x, a: [(["pole"], [float(wrap(a))]), (["cart"], [x])],
    ]
    for start, style in enumerate(styles, 1):
        for step in range(20):
            for names, positions in style(0.01 * step, -0.5 + 0.03 * step**2):
                driver.publish(set_stamp(JointState(name=names, position=positions), start * 10**10 + step * 5 * 10**7))
            wait_for(lambda count=20 * (start - 1) + step + 1: len(states) == len(samples) == count, 10)
    estimates = np.reshape([row.position + row.velocity for _, row in states], (3, 20, 4))
    readings = np.reshape([row.data[1:3] for _, row in samples], (3, 20, 2))
    assert estimates[0, -1, 1] == pytest.approx(-0.5 + 0.03 * 19**2, abs=0.01)
    for series in (estimates, readings):
        np.testing.assert_allclose(series[1:], [series[0]] * 2, atol=1e-8)


def test_a_busy_learner_yields_and_a_flood_leaves_no_backlog(lab):
    from sensor_msgs.msg import JointState

    lab.rig(rate=1000)
    states = lab.collect(JointState, "/rl_control/state")
    run = lab.run(
        "cartpole_rig", "--robot", PATIENT, "--set=learner.iterations=100000", "--set=robot.check_wiring=false"
    )
    lab.arm()
    run.wait_for_text("trial 1 ")
    latest = diagnostics(lab)
    wait_for(
        lambda: latest("model_learner")["message"] == "idle" and latest("policy_optimizer")["message"] == "computing"
    )
    time.sleep(3)
    threads = psutil.Process(run.nodes["policy_optimizer"]).threads()
    assert [os.sched_getscheduler(thread.id) for thread in threads].count(os.SCHED_IDLE) >= 1
    assert (latest("guard")["state"], latest("supervisor")["trials"], run.summary["faults"]) == ("armed", "1", [])

    run.signal_node("state_estimator", signal.SIGSTOP)
    time.sleep(3)
    states.clear()
    woken = time.time()
    run.signal_node("state_estimator", signal.SIGCONT)
    wait_for(lambda: len(states) > 20)
    assert sum(row.header.stamp.sec + row.header.stamp.nanosec / 1e9 < woken for _, row in states) < 10  # of 60 missed
