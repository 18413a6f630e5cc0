import itertools
import math

import cvxpy as cp
import numpy as np
import pytest

from benchmarks.flying import fly
from benchmarks.scarce_data import arrival
from rl_control.control.interval_mpc.compiled_qp import SolveFailed
from rl_control.control.interval_mpc.posing import Choice
from rl_control.control.interval_mpc.relaxations import Chooser, instances
from rl_control.control.interval_mpc.settings import MpcSettings
from rl_control.core.arrays import pack
from rl_control.experiment.mission_loop import EPOCH, make_pilot, make_vehicle
from rl_control.experiment.scenario import load

RELAXATIONS = "blend", "optimistic", "pessimistic"
SHORT = {"task.duration": 2.0, "sim.fault.time": 0.4}


def choice(rng):
    """Three states, two inputs and two limits."""
    base, gains = 0.1 * rng.normal(size=3), rng.normal(size=(3, 2))
    weights, direct = np.vstack([3 * rng.normal(size=(5, 3)), np.eye(3)[:2]]), np.zeros((7, 2))
    direct[:5] = rng.normal(size=(5, 2))
    offset = np.append(4 * rng.normal(size=5), [-0.5, -0.5])
    spreads = pack(base - 0.05, base + 0.05), pack(gains - 0.2, gains + 0.2)
    return Choice(weights, direct, offset, *spreads, pack([-1.0, -0.5], [1.0, 1.5]), np.array([0.02, 0.01]))


@pytest.fixture(scope="module")
def chooser():
    return Chooser(3, 2, 2, 200)


def events(flown):
    return [event for step in flown.steps for event in step.events]


@pytest.mark.parametrize("relaxation", RELAXATIONS)
def test_the_solver_agrees_with_cvxpys_own_solve(chooser, relaxation):
    rng, program = np.random.default_rng(0), chooser.programs[relaxation]
    for _ in range(10):
        for values in instances(choice(rng), relaxation, 0.7):
            for parameter in program.problem.parameters():
                parameter.value = values[parameter.name()]
            decision, cost = program.solve(values)
            assert cost == pytest.approx(program.problem.solve(cp.CLARABEL), rel=1e-5)
            assert decision == pytest.approx(program.decision.value, abs=1e-3)


def test_the_pessimistic_choice_keeps_the_limits_for_every_model_and_the_blend_does_not(chooser):
    rng, worst = np.random.default_rng(1), dict.fromkeys(("blend", "pessimistic"), -np.inf)
    for _, relaxation in itertools.product(range(30), worst):
        posed = choice(rng)
        change = chooser.choose(posed, MpcSettings(relaxation=relaxation))
        farthest = posed.base.imag + np.maximum(posed.gains.real * change, posed.gains.imag * change).sum(axis=1)
        worst[relaxation] = max(worst[relaxation], *(farthest[:2] + posed.offset[5:] + posed.doubt))
    assert -1e-3 < worst["pessimistic"] <= 0 < worst["blend"]


def test_the_costs_run_from_optimistic_through_the_blend_to_pessimistic(chooser):
    posed = choice(np.random.default_rng(2))
    costs = {
        name: min(chooser.programs[name].solve(one)[1] for one in instances(posed, name, 0.5)) for name in RELAXATIONS
    }
    assert costs["optimistic"] < costs["blend"] < costs["pessimistic"]


def test_a_limit_that_cannot_be_kept_is_a_failure(chooser):
    posed = choice(np.random.default_rng(3))
    posed.offset[5] = 100
    with pytest.raises(SolveFailed, match="infeasible"):
        chooser.choose(posed, MpcSettings())


def test_a_failed_solve_is_reported_and_the_plan_flies_on():
    flown = fly(load("quadrotor_damage", SHORT | {"learner.solver_iterations": 1}))
    assert any(step.failed for step in flown.steps)  # as soon as a rotor saturates
    assert [text for kind, text in events(flown) if kind == "solver" and "learner.solver_iterations" in text]
    assert flown.errors.max() < 0.05


@pytest.mark.parametrize(("loss", "peak"), [(0.1, 0.02), (0.8, 0.05), (1.0, 0.3)])
def test_a_rotor_loss_raises_one_alarm_and_is_flown_through(loss, peak):
    flown = fly(load("quadrotor_damage", SHORT | {"sim.fault.loss": loss, "sim.fault.rotor": 2}))
    (alarm,) = flown.alarms
    index, (tubes, escapes) = round(alarm / 0.005), flown.escapes()
    assert 0.4 < alarm < 0.475 and flown.errors.max() < peak
    assert [step.valid for step in flown.steps[index - 1 : index + 11]] == [True, *[False] * 10, True]
    assert tubes > 350 and not escapes
    assert flown.steps[-1].terms[:4].argmin() == 2


@pytest.mark.parametrize("truth", [{"sim.plant.delay": 0.015}, {"sim.plant.inertia": [0.0018, 0.0015, 0.003]}])
def test_a_vehicle_outside_its_bounds_is_complained_of_and_still_flown(truth):
    flown = fly(load("quadrotor_damage", SHORT | truth))
    assert "bounds" in dict(events(flown)) and len(flown.alarms) < 15
    assert flown.errors.max() < 0.05 and not flown.steps[-1].valid


def test_without_learning_the_same_loss_is_not_flown_through():
    flown = fly(load("quadrotor_damage", SHORT | {"sim.fault.loss": 0.8, "model.learn": False}))
    assert flown.errors.max() > 0.25 and not flown.verdict.solved


@pytest.mark.parametrize("fault", [{"sim.fault.mass": 1.3}, {"sim.fault.wind": [5.0, -2.0, 0.0]}], ids=["mass", "wind"])
def test_a_figure_of_eight_is_tracked_through_a_fault_on_slow_odometry(fault):
    changes = {"sim.fault.loss": 0.0, "task.type": "figure_eight", "sim.odometry_every": 6}
    flown = fly(load("quadrotor_damage", SHORT | changes | fault))
    assert len(flown.alarms) == 1 and not flown.escapes()[1]
    assert max(step.distance for step in flown.steps) < 0.06 and flown.errors.max() > 1


def test_wrong_bounds_are_named_and_the_tubes_stay_invalid():
    flown = fly(load("unicycle", {"model.terms.g11.lipschitz": 0.1}))
    assert [text for kind, text in events(flown) if kind == "bounds" and "the bounds of g11" in text]
    assert not any(step.valid for step in flown.steps)


@pytest.mark.parametrize("relaxation", RELAXATIONS)
def test_the_unicycle_arrives_through_noise(relaxation):
    noise = {"estimator.state_noise": 0.01, "estimator.derivative_noise": 0.01, "learner.relaxation": relaxation}
    flown = fly(load("unicycle", noise))
    assert arrival(flown)[0] <= (40 if relaxation == "pessimistic" else 16) and not flown.alarms


def test_the_pessimistic_unicycle_never_crosses_a_limit_that_lies_before_its_goal():
    changes = {"learner.relaxation": "pessimistic", "learner.limits.y": [-10.0, -1.0], "learner.limit_margin": 0.0}
    flown = fly(load("unicycle", changes))
    assert -1.1 < flown.states[:, 1].max() <= -1


def test_the_aircraft_arrives_and_holds():
    steps, held = arrival(fly(load("aircraft_damage", {"task.duration": 4.0})))
    assert steps <= 100 and held


@pytest.mark.parametrize(
    ("loss", "lacking", "changes"),
    [
        (0.0, "", {"guard.descent_speed": 3.0}),
        (0.7, "", {}),
        (0.0, "", {"plant.ground": 1.5, "sim.plant.ground": 0.0}),
        (0.7, "odometry", {}),
        (0.7, "state", {}),
    ],
)
def test_a_disarmed_guard_lands_the_vehicle_and_only_then_stops_the_rotors(loss, lacking, changes):
    flight = {"task.duration": 0.5, "sim.fault.time": 0.1, "sim.fault.loss": loss, "task.position": [0.0, 0.0, 1.5]}
    mission = load("quadrotor_damage", flight | changes)
    vehicle, guard, estimator = make_vehicle(mission), mission.make_guard(0.1), mission.make_estimator()
    last = fly(mission, vehicle).steps[-1]
    guard.believe(last.terms.tolist())
    guard.observe(last.state, now := vehicle.time / 1e9)
    guard.bring_to_rest(now)
    guard.lose("odom" * (lacking == "odometry"), now, lacking == "odometry")
    while guard.descending:
        samples = vehicle.measure()
        *_, reading = (estimator.update(topic, EPOCH + vehicle.time, part) for topic, part in samples.items())
        if lacking != "state":
            guard.observe(reading.state + 5.0 * np.eye(13)[9] * (lacking == "odometry"), now)
        elif guard.misses_state(now):
            guard.feel(samples["imu"][:3], now)
        vehicle.command(command := guard.command(now), vehicle.time)
        assert (
            now < 8 and vehicle.state[9] > -1.6 * mission.guard.descent_speed and math.hypot(*vehicle.state[:2]) < 0.5
        )
        assert command.sum() > 1 or vehicle.state[2] < 0.01
        vehicle.advance(vehicle.time + 5_000_000)
        now = vehicle.time / 1e9
    assert vehicle.state[2] < 0.01 and not guard.command(now).any()


def test_tubes_allow_for_a_command_that_acts_late():
    flown = fly(load("unicycle", {"model.timing_error": 0.03, "sim.plant.delay": 0.03, "learner.dither": 0.2}))
    assert flown.escapes() == (51, 0)


def test_with_no_state_the_guard_keeps_most_of_the_weight_up_but_leaves_an_autopilot_alone():
    commands = {}
    for name in ("quadrotor_damage", "quadrotor_mavros"):
        mission = load(name)
        guard = mission.make_guard(0.1)
        guard.observe(mission.make_task().start(), 0.0)
        guard.request(mission.plant.rest_input(), 0.0)
        assert not guard.arm(0.0)
        commands[name] = guard.command(1.0)
        assert guard.fault == "the state is stale"
    assert commands["quadrotor_damage"] == pytest.approx([0.9 * 0.75 * 9.81 / 4] * 4, rel=0.01)
    assert commands["quadrotor_mavros"] is None


def test_the_guard_keeps_a_vehicle_level_while_a_command_is_late_but_not_yet_stale():
    mission, lopsided = load("quadrotor_damage"), np.array([3.0, 1.0, 1.0, 3.0])
    guard, hover = mission.make_guard(0.1), mission.make_task().start()
    guard.observe(hover, 0.0)
    guard.request(lopsided, 0.0)
    assert not guard.arm(0.0)
    for now, expected in ((0.01, lopsided), (0.03, mission.plant.rest_input())):
        guard.observe(hover.copy(), now)
        assert guard.command(now) == pytest.approx(expected, rel=0.01)
    guard.request(lopsided, 0.031)
    assert guard.command(0.031) == pytest.approx(lopsided) and guard.armed


def test_a_distant_setpoint_is_approached_at_the_set_speed():
    mission = load("quadrotor_damage", SHORT | {"sim.fault.loss": 0.0})
    pilot = make_pilot(mission)
    pilot.task.go_to(np.array([500.0, 0.0, 5.0]), None)
    assert fly(mission, pilot=pilot).states[-1, [2, 7]] == pytest.approx([5, 1], abs=0.03)
