import numpy as np
import pytest

from rl_control.control.exploration import InputSequence
from rl_control.core.episode import Episode
from rl_control.core.errors import RunError
from rl_control.experiment.rig import Driver
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.supervision import Supervision
from rl_control.experiment.trial import Trial, TrialRunner
from rl_control.experiment.updates import Update
from rl_control.learners.base import Proposal

UP, DOWN, STEP = np.array([0, np.pi, 0, 0]), np.zeros(4), 50 * 10**6


def constant(scenario, force=0.0):
    return InputSequence(scenario.plant.channels, 0.05, {"inputs": np.full((200, 1), force)})


@pytest.fixture
def books(cartpole, tmp_path):
    scenario = cartpole.changed({"experiment.confirmations": 2, "experiment.max_experience": 20})
    return Supervision(RunFolder.create(tmp_path, scenario, "train"), print)


def play(books, success, outcome, steps=None, error=""):
    if books.awaiting_policy:
        proposal = Proposal(constant(books.scenario), 60, 60, success, 0.5 if books.records else None)
        books.accept_policy(Update(proposal.to_artifact().to_bytes(), books.wanted, 1.0, error))
    if trial := books.next_trial():
        states = np.zeros(((steps or trial.steps) + 1, 4))
        books.record(trial, outcome, Episode(states, states[1:, :1], states))
    return trial and trial.kind


def test_a_saved_trial_counts_as_interaction_even_if_the_summary_missed_it(books, tmp_path):
    play(books, 0, "missed")
    assert RunFolder(tmp_path).summary()["interaction_s"] == 0
    assert Supervision(RunFolder(tmp_path), print).summary["interaction_s"] == 3


def test_tests_that_end_in_a_failure_all_count_as_experience(books):
    assert [play(books, 0, "missed"), play(books, 0.5, "missed"), play(books, 1, "passed")] == [
        "exploration",
        "learning",
        "test",
    ]
    assert (books.summary["experience_s"], books.summary["validation_s"]) == (6, 6)
    play(books, 1, "failed", steps=70)
    assert (books.summary["experience_s"], books.summary["validation_s"], books.wanted) == (15.5, 0, 4)
    assert [play(books, 1, "passed") for _ in range(3)] == ["test", "test", None]
    books.conclude()
    expected = {"solved": True, "experience_s": 15.5, "env_steps": 310, "validation_s": 12, "compute_s": 4}
    assert expected.items() <= books.summary.items()


def test_learning_stops_at_the_budget(books):
    while play(books, 0, "missed"):
        pass
    books.conclude()
    assert (books.summary["status"], books.summary["experience_s"]) == ("unsolved", 20)


def test_updates_that_keep_failing_end_the_run(books):
    play(books, 0, "missed", error="singular")
    play(books, 0, "missed", error="singular")
    with pytest.raises(RunError, match="3 updates in a row failed: singular"):
        play(books, 0, "missed", error="singular")


@pytest.mark.parametrize(
    ("state_at", "outcome", "steps"),
    [
        (lambda step: UP if step > 30 else DOWN, "passed", 120),
        (lambda step: DOWN, "failed", 60),
        (lambda step: UP if step < 75 else DOWN, "failed", 75),
        (lambda step: UP + np.array([0.15, 0, 0, 0]), "failed", 100),
    ],
)
def test_a_test_ends_as_soon_as_it_has_failed(cartpole, state_at, outcome, steps):
    runner = TrialRunner(Trial(0, "test", "", 120, 60), constant(cartpole), cartpole.make_task())
    while runner.step(state_at(runner.steps)) is not None:
        pass
    assert (runner.outcome, runner.steps) == (outcome, steps)


def test_a_trial_waits_for_home_and_keeps_its_policy_to_the_end(cartpole):
    news = []
    driver = Driver(cartpole, True, news.append)
    driver.set_armed(True)
    driver.offer("a", constant(cartpole, 7.0))
    driver.order(Trial(0, "learning", "a", 10))
    assert all(driver.step(step * STEP, UP) != 7 for step in range(30))
    forces = []
    for step in range(30, 70):
        forces.append(driver.step(step * STEP, DOWN)[0])
        if news:
            driver.offer("a", constant(cartpole, -7.0))
    assert (forces.count(7), forces.count(-7)) == (10, 0)
    assert [(row.steps, row.outcome) for row in news] == [(0, None), (10, "missed")]
