import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.pinn_reference import field_of
from rl_control.control.exploration import random_inputs
from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.core.errors import InputError
from rl_control.core.integrators import runge_kutta
from rl_control.models import scoring, windows
from rl_control.models.gp import GpFitter, GpSettings
from rl_control.models.loading import model_from
from rl_control.models.pinn.field import input_shares
from rl_control.models.pinn.fitter import check, structure_of
from rl_control.models.pinn.identification import identify, prepared
from rl_control.models.pinn.mechanisms import Physics
from rl_control.models.pinn.predictions import Predictions
from rl_control.models.pinn.settings import KNOWLEDGE, PinnSettings
from rl_control.models.pinn.structure import Constant, Network
from rl_control.models.transition import Transition
from rl_control.plants.cartpole import CartPole
from rl_control.plants.double_pendulum import DoublePendulum
from rl_control.plants.unicycle import Unicycle

DT = 0.02
TRUTH = CartPole(cart_mass=0.8, pole_mass=0.3, pole_length=0.6, cart_friction=0.5)
QUICK = {"horizon": 0.2, "windows": 150, "rounds": 4, "collocation": 200}


def recorded(seed, count=3, steps=120, noise=0.002, delay=0, push=lambda state: 0.0):
    rng, episodes = np.random.default_rng(seed), []
    for _ in range(count):
        states, inputs = [rng.uniform(-1, 1, 4)], 6 * random_inputs((steps, 1, 1), DT, rng)[:, 0]
        for held in inputs[np.maximum(np.arange(steps) - delay, 0)]:
            states.append(runge_kutta(lambda x, u=held: TRUTH.vector_field(x, u + push(x)), states[-1], DT, 0.01))
        measured = np.array(states) + noise * rng.standard_normal((steps + 1, 4))
        episodes.append(Episode(measured, inputs, measured, recorded=True))
    return episodes


def fitted(episodes, structure=None, plant=None, **settings):
    plant, settings = plant or CartPole(), PinnSettings(**QUICK | settings)
    return identify((structure or structure_of)(plant, settings), episodes, DT)


def angle_error(model, **truth):
    return scoring.score(model, recorded(99, noise=0.0, **truth), 10)["rmse"]["pole.position"]


@pytest.fixture(scope="module")
def model():
    return fitted(recorded(0, delay=2))


def test_the_constants_and_the_delay_are_found_within_their_intervals(model):
    found = model.findings["constants"]
    for name, value in {"cart_mass": 0.8, "pole_mass": 0.3, "pole_length": 0.6, "delay": 2 * DT}.items():
        assert found[name]["interval"][0] < value < found[name]["interval"][1], name
        assert found[name]["deviation"] < 0.05 * value, name


def test_a_motor_that_gives_less_than_it_is_told_has_its_gain_found():
    episodes = [replace(episode, inputs=episode.inputs / 0.8) for episode in recorded(0)]
    found = fitted(episodes, plant=TRUTH, constants=("cart_friction",), gain_doubt=1.2, rounds=0).findings["constants"]
    assert found["cart.gain"]["value"] == pytest.approx(0.8, abs=0.005)


def test_the_bands_hold_about_95_percent_of_fresh_samples(model):
    coverage = scoring.score(model, recorded(1, count=6, delay=2), 10)["coverage"]
    assert all(0.9 <= share <= 0.99 for share in coverage.values()), coverage


def test_the_bands_hold_the_fitted_data_whatever_the_held_back_blocks_say(monkeypatch):
    episodes, calibration = recorded(0, count=1), scoring.calibration
    monkeypatch.setattr(
        scoring, "calibration", lambda model, pieces, steps: calibration(model, pieces, steps) * (pieces[0][1] == 0)
    )
    assert min(scoring.score(fitted(episodes, rounds=0), episodes, 10)["coverage"].values()) > 0.9


def test_a_saved_model_predicts_the_same_and_a_damaged_one_is_refused(model):
    artifact, inputs = Artifact.from_bytes(model.to_artifact().to_bytes()), np.ones((5, 1))
    np.testing.assert_array_equal(
        model_from(artifact).rollout([0, 1, 0, 0], inputs), model.rollout([0, 1, 0, 0], inputs)
    )
    assert model.band([0, 1, 0, 0], inputs).shape == (5, 4) and model.rollout([0, 1, 0, 0], []).shape == (0, 4)
    with pytest.raises(InputError, match="not a usable"):
        model_from(replace(artifact, arrays=artifact.arrays | {"outer": artifact.arrays["outer"][1:]}))


def test_more_knowledge_predicts_better_from_the_same_data():
    errors = [
        angle_error(fitted(recorded(0, count=2, noise=1e-4), plant=TRUTH, knowledge=level, width=6))
        for level in KNOWLEDGE
    ]
    assert max(errors[:2]) < 0.002 and 5 * max(errors[:2]) < min(errors[2:])


def test_a_stretch_under_an_unexplained_force_does_not_ruin_the_fit():
    episodes = recorded(0) + recorded(5, count=1, steps=90, push=lambda state: 4.0)
    robust, plain = (angle_error(fitted(episodes, robust=choice, rounds=0)) for choice in (True, False))
    assert robust < 0.002 and robust < plain / 5


def test_constraints_cut_the_violations_on_fresh_points():
    free, held = (
        fitted(recorded(0, count=1), knowledge="kinematics", symmetric=True, width=6, rounds=6, constrained=choice)
        for choice in (False, True)
    )
    assert held.findings["violations"]["symmetry"]["mean"] < free.findings["violations"]["symmetry"]["mean"] / 20


class Sprung(Physics):
    def constants(self):
        return super().constants() | {"slope": Constant(0.0, 1.0, "N", signed=True)}

    def networks(self, state, inputs, xp):
        return super().networks(state, inputs, xp) | {"spring": Network([state[0]], size=0.5, width=0.25)}

    def forces(self, position, velocity, inputs, terms, xp):
        cart, pole = super().forces(position, velocity, inputs, terms, xp)
        return [cart + terms["spring"][0] + terms["slope"], pole]

    def constraints(self, state, inputs, terms_at, xp):
        pull, rest = terms_at(state, inputs)["spring"][0], terms_at([0, *state[1:]], inputs)["spring"]
        own = {"restores": (-math.inf, [pull * state[0]], 0), "slack at the centre": (0, rest, 0)}
        return super().constraints(state, inputs, terms_at, xp) | own


def test_a_users_own_terms_and_constraints_are_learned():
    def push(state):
        return 0.7 - 3 * np.tanh(state[0])

    model = fitted(recorded(0, push=push), Sprung, residual=0, rounds=7)
    assert model.findings["constants"]["slope"]["value"] == pytest.approx(0.7, abs=0.03)
    assert model.findings["violations"]["restores"]["largest"] < 0.01
    assert angle_error(model, push=push) < angle_error(fitted(recorded(0, push=push), residual=0), push=push) / 5


def test_the_gp_learns_what_its_physics_mean_misses():
    def push(state):
        return 2 * np.sin(state[1])

    fitter, episodes = GpFitter.of(CartPole(), DT), recorded(0, noise=1e-4, push=push)
    both = fitter.fit(
        episodes, GpSettings(mean="physics", physics=PinnSettings(**QUICK | {"rounds": 0}), max_points=150)
    )
    loaded = model_from(Artifact.from_bytes(both.to_artifact().to_bytes()))
    assert angle_error(loaded, push=push) < angle_error(both.physics, push=push) / 2
    assert_jacobians_match_differences(loaded, 0.04)  # a sparse GP's draws carry more of float32's rounding


class Sluggish(CartPole):
    lag: float = 0.02


def test_a_physics_mean_may_remember_more_inputs_than_its_gp():
    settings = GpSettings(mean="physics", physics=PinnSettings(**QUICK | {"rounds": 0}), iterations=5)
    both = GpFitter.of(Sluggish(), DT).fit(recorded(0, count=1, delay=1), settings)
    loaded = model_from(Artifact.from_bytes(both.to_artifact().to_bytes()))
    assert loaded.memory > both.gp.memory > 0
    assert angle_error(loaded, delay=1) < 0.01
    assert_jacobians_match_differences(loaded, 0.04)


def assert_jacobians_match_differences(model, size=0.004):
    drive = np.random.default_rng(0).uniform(-1, 1, (model.size + 1, 3)).astype(np.float32)
    dynamics = model.dynamics(1, 3, np.random.default_rng(1))

    def step(values):
        dynamics.step(0, values, out := np.empty((model.size, 3), np.float32))
        return out

    moves = [
        step(drive + nudge[:, None]) - step(drive - nudge[:, None])
        for nudge in size * np.eye(len(drive), dtype=np.float32)
    ]
    step(drive)
    assert dynamics.jacobians()[0] == pytest.approx(np.stack(moves, axis=1) / (2 * size), abs=2e-3)


def test_the_jacobians_of_drawn_functions_match_differences(model):
    assert model.memory >= 2
    assert_jacobians_match_differences(model)


@pytest.mark.parametrize("knowledge", ["physics", "nothing"])
def test_the_loss_and_its_gradient_match_plain_autograd(knowledge):
    settings = PinnSettings(knowledge=knowledge, robust=False, max_delay=0, width=3, velocity_lag=0.004, max_step=0.01)
    structure, episodes = structure_of(CartPole(), settings), recorded(0, count=1, steps=20)
    weights, _ = prepared(structure, episodes, DT)
    vector = weights.start + 0.1 * torch.tensor(np.random.default_rng(0).standard_normal(len(weights.start)))
    predictions = Predictions(weights, windows.whole(episodes), 4)
    gradient = sum(residuals @ rows for residuals, rows in predictions.rows(vector, torch.float64))

    cut = windows.cut(windows.starts(windows.whole(episodes), 1, 1, 600), 4, 0)
    (states, inputs, valid), field = (
        map(torch.tensor, cut),
        field_of(structure, weights, free := vector.clone().requires_grad_()),
    )
    state, squares = states[0], 0
    for step in range(4):
        state = runge_kutta(lambda x, u=inputs[step]: field(x, u), state, DT, 0.01)
        squares += (state - states[step + 1]).square().sum(0) * valid[step + 1]
    loss = (squares / valid[1:].sum(0)).sum() / 4 / 2  # each step is in four windows
    assert predictions.loss(vector) == pytest.approx(loss.item(), rel=1e-9)
    (expected,) = torch.autograd.grad(loss, free)
    assert (gradient - expected).norm() < 0.01 * expected.norm()


def test_a_delay_is_shared_between_commands_as_the_gp_shares_it():
    transition = Transition(1, 1, 0.05, 0.07)
    assert input_shares(0.07, 0.0, 0.05, 2) == pytest.approx(transition.query[-1, [4, 2, 3]])
    assert np.arange(31) @ input_shares(0.01, 0.03, 0.01, 30) == pytest.approx(4, abs=0.01)


def test_the_terms_of_a_control_affine_plant_are_learned():
    rng, plant, states = np.random.default_rng(0), Unicycle(), [np.zeros(3)]
    inputs = 3 * random_inputs((300, 2, 1), DT, rng)[..., 0]
    for held in inputs:
        states.append(
            runge_kutta(
                lambda x, u=held: np.array(plant.derivative(x, u, plant.true_terms(x, math), math)), states[-1], DT, DT
            )
        )
    model = fitted([Episode(np.array(states), inputs, np.array(states), recorded=True)], plant=plant, width=8)
    heading = np.median(states, axis=0)[2]
    assert model.rollout([0, 0, heading], [[1, 0]] * 25)[-1, :2] == pytest.approx(
        [math.cos(heading) / 2, math.sin(heading) / 2], abs=0.02
    )


def test_the_double_pendulum_matches_the_original_pilcos_pendubot(reference):
    data = reference("pilco/plants.json")["pendubot"]
    for (rate1, rate2, angle1, angle2), torque, rates in zip(data["x"], data["u"], data["xdot"], strict=True):
        state = np.array([angle1 + np.pi, angle2 - angle1, rate1, rate2 - rate1])
        upper, lower = DoublePendulum().vector_field(state, np.array([torque, 0]))[2:]
        assert [upper, upper + lower] == pytest.approx(rates[:2])


class Broken(Physics):
    def forces(self, position, velocity, inputs, terms, xp):
        return terms["sprig"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"knowledge": "physic"}, "model.knowledge: 'physic' is not physics, mass_matrix"),
        ({"constants": ("cart_mas",)}, "did you mean 'cart_mass'"),
        ({"constants": ("track_length",)}, "give a rough value"),
        ({"width": 256, "knowledge": "nothing"}, "model.width"),
        ({"horizon": 10, "max_step": 1e-4}, "model.horizon"),
        ({"knowledge": f"{__name__}:Broken"}, "KeyError.*sprig"),
    ],
)
def test_a_mistake_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        check(DoublePendulum() if "width" in settings else CartPole(), PinnSettings(**settings), DT)
