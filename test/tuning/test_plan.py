import json
import math

import pytest

from rl_control.core.errors import InputError
from rl_control.experiment import parameter_file, scenario
from rl_control.tuning.plan import Plan
from rl_control.tuning.request import Request
from rl_control.tuning.server import Server
from rl_control.tuning.space import Choices, Span
from rl_control.tuning.study import tune

EFFORT = "space: {learner.effort: {low: 1e-4, high: 1, log: true}}"
NUMBERS = "effort", "blend", "dither", "smoothness"


def plan_of(path, *assignments):
    overrides = {key: value for text in assignments for key, value in parameter_file.assignment(text).items()}
    return Plan(Request.from_file(path, overrides))


def test_a_space_is_read_as_people_type_it(study_file):
    section = """space:
  learner:
    effort: {low: 1e-4, high: 1, log: yes}
    nodes: {low: 2, high: 1e1}
    relaxation: [blend]
    blend: {choices: [0, 5e-1, "0.5", 1]}
    sample_lower: ["[-3, -1]", "[-2, -1]"]
  task.horizon: {low: 0.5, high: 1.5, step: 0.1}
  model.window: {choices: 8}
  estimator:"""
    space = plan_of(study_file(section)).space
    assert space == {
        "learner.effort": Span(1e-4, 1.0, True, 0.0),
        "learner.nodes": Span(2, 10, False, 1),
        "learner.relaxation": Choices(["blend"]),
        "learner.blend": Choices([0.0, 0.5, 1.0]),
        "learner.sample_lower": Choices([[-3.0, -1.0], [-2.0, -1.0]]),
        "task.horizon": Span(0.5, 1.5, False, 0.1),
        "model.window": Choices([8]),
    }
    assert space["learner.effort"].levels(3) == pytest.approx([1e-4, 1e-2, 1])
    assert space["learner.nodes"].levels(20) == list(range(2, 11))
    assert space["task.horizon"].levels(4) == [0.5, 0.8, 1.2, 1.5]


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("trials: 5", "tune.space is empty"),
        ("space: {learner.efort: {low: 1, high: 2}}", "'learner.efort'; did you mean 'learner.effort'"),
        ("space: {learner.effort: {low: 1, hihg: 2}}", "did you mean 'tune.space.learner.effort.high'"),
        ("space: {learner.effort: {low: 1}}", "high is missing"),
        ("space: {learner.effort: {low: 2, high: 2}}", "range is empty"),
        ("space: {learner.effort: {low: 1, high: .inf}}", "finite"),
        ("space: {learner.effort: [0.1, 1]}", "could be a range or two choices"),
        ("space: {learner.effort: {low: 1, high: 2, choices: [1]}}", "either choices"),
        ("space: {learner.effort: {choices: []}}", "from 1 to 100 choices"),
        ("space: {learner.blend: {low: 0, high: 1.5}}", "cannot be 1.5: .*less than or equal to 1"),
        ("space: {learner.blend: {low: 0, high: 1, log: true}}", "above 0"),
        ("space: {learner.blend: {low: 0, high: 1, step: 0.3}}", "whole number of steps"),
        ("space: {learner.nodes: {low: 2.5, high: 8}}", "is a whole number"),
        ("space: {learner.relaxation: {low: 0, high: 1}}", "not a number"),
        ("space: {learner.relaxation: [blend, hopeful, optimistic]}", "cannot be 'hopeful'"),
        ("space: {learner.sample_lower: {choices: [1, 2]}}", "each choice in quotes"),
        ("space: {task.horizon: {low: 0.1, high: 1}}", "at least twice task.dt"),
        ("space: {sim.sensor.state_noise: {low: 0, high: 1}}", "easiest test"),
        ("space: {experiment.seed: {low: 0, high: 9}}", "easiest test"),
        ("space: learner.effort", "is a group"),
        (f"{EFFORT}\ntrails: 5", "did you mean 'tune.trials'"),
        (f"{EFFORT}\ntrials: 2000", "at most 1000 trials"),
        (f"{EFFORT}\nobjective: return", "takes tracking or compute"),
        (f"{EFFORT}\nenvironments: Acrobot-v1", "no env.id"),
        (f"{EFFORT}\nscenarios: cartpole", "cartpole takes experience or compute"),
        (f"{EFFORT}\nscenarios: cartpole\nobjective: compute", "in cartpole: unknown setting 'learner.effort'"),
        (f"{EFFORT}\nstorage: mysql://db/studies", "must look like postgresql://USER"),
    ],
)
def test_a_bad_search_is_refused_before_anything_is_written(study_file, tmp_path, section, message):
    with pytest.raises(InputError, match=message):
        tune(study_file(section), out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_an_end_that_needs_another_searched_setting_to_move_is_accepted(study_file):
    plan = plan_of(study_file("space: {task.horizon: {low: 0.1, high: 1}, task.dt: {choices: [0.05, 0.1]}}"))
    assert plan.space["task.horizon"].low == 0.1


def test_overrides_edit_replace_remove_and_fix_entries(study_file):
    path = study_file("\n  ".join(["space:", *(f"learner.{key}: {{low: 0.1, high: 0.2}}" for key in NUMBERS)]))
    changes = "learner.effort.high=3", "learner.blend={choices: [0, 1]}", "learner.dither="
    plan = plan_of(path, *(f"tune.space.{change}" for change in changes), "learner.smoothness=7")
    assert plan.space == {"learner.effort": Span(0.1, 3.0, False, 0.0), "learner.blend": Choices([0.0, 1.0])}
    assert plan.values("mine", {})["learner.smoothness"] == 7
    with pytest.raises(InputError, match="both set and searched"):
        plan_of(path, "learner.effort=1", "tune.space.learner.effort.high=3")


def test_searching_a_belief_leaves_the_simulator_as_it_was(study_file):
    plan = plan_of(study_file("space: {estimator.state_noise: {low: 0, high: 0.1}}"), "estimator.derivative_noise=0.02")
    run = scenario.build("", plan.values("mine", {"estimator.state_noise": 0.07}))
    assert (run.estimator.state_noise, run.sensor.state_noise, run.sensor.derivative_noise) == (0.07, 0.0, 0.02)


def test_a_request_survives_strict_json_with_its_infinities(study_file):
    plan = plan_of(study_file("space: {learner.adjoint_clip: {choices: [5, .inf]}}", "cartpole"))
    again = Plan(Request.from_json(json.loads(json.dumps(plan.request.to_json(""), allow_nan=False)), {}))
    assert again.definition() == plan.definition()
    settings = {"learner.adjoint_clip": again.space["learner.adjoint_clip"].value(1)}
    assert scenario.build("", again.values("mine", settings)).learner.adjoint_clip == math.inf


@pytest.mark.parametrize(
    ("url", "public", "password"),
    [
        ("postgres://me:s%40cret@db:5433/studies", "postgresql://me@db:5433/studies", "s@cret"),
        ("postgresql://me:s/{cret}@db/studies", "postgresql://me@db/studies", "s/{cret}"),
        (
            "postgresql://db/studies?password=secret&sslmode=require",
            "postgresql://db/studies?sslmode=require",
            "secret",
        ),
    ],
)
def test_a_password_is_taken_out_of_the_url(url, public, password):
    pytest.importorskip("psycopg")
    server = Server.parse(url)
    assert (server.url, server.secrets) == (public, {"password": password})
    assert "cret" not in repr(server)


@pytest.mark.parametrize(
    "storage", ["postgresql://me:top@secret@db/x", "postgresql://me:secret/x", ["postgresql://me:secret@db/x"]]
)
def test_a_refusal_does_not_quote_the_password(study_file, tmp_path, storage):
    with pytest.raises(InputError, match=r"tune\.storage") as refusal:
        tune(study_file(EFFORT), {"tune.storage": storage}, tmp_path / "study")
    assert "secret" not in str(refusal.value)


def test_a_dqn_defaults_to_the_seven_ranges_of_the_study():
    plan = plan_of("gym_cartpole_dqn", "experiment.test_every=0", "tune.space.learner.batch_size.high=100")
    assert (plan.objective, len(plan.space)) == ("return", 7)
    assert plan.space["learner.batch_size"] == Span(10, 100, False, 1)
    assert plan.space["learner.learning_rate"] == Span(1e-4, 1.0, True, 0.0)
    assert list(plan_of("gym_cartpole_dqn", "tune.space.learner.double=[true, false]").space) == ["learner.double"]
    with pytest.raises(InputError, match="test_every=0"):
        plan_of("gym_cartpole_dqn", "tune.objective=return")


def test_a_further_environment_keeps_its_own_threshold_and_cap():
    changes = "env.threshold=400", "env.max_steps=900", "learner.memory=500"
    plan = plan_of("gym_cartpole_dqn", *changes, "tune.environments=[CartPole-v1, Acrobot-v1]")
    first, second = plan.scenarios.values()
    assert (first.env.threshold, second.env.threshold, second.env.max_steps) == (400, None, 0)
    assert (second.env.id, second.learner.memory) == ("Acrobot-v1", 500)
    with pytest.raises(InputError, match="did you mean 'Acrobot-v1'"):
        plan_of("gym_cartpole_dqn", "tune.environments=acrobat")
