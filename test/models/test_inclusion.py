import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from benchmarks import reference_tubes
from rl_control.core.errors import InputError
from rl_control.core.intervals import Interval
from rl_control.models.inclusion.flow import flow
from rl_control.models.inclusion.model import Contradiction, Inclusion
from rl_control.plants.affine import AffinePlant, Term
from rl_control.plants.aircraft import Aircraft
from rl_control.plants.quadrotor import Quadrotor
from rl_control.plants.unicycle import Unicycle


class Pendulum(AffinePlant):
    """A known kinematic row, a known term, and a known factor of an unknown gain."""

    states = "angle", "rate"
    inputs = ("torque",)

    @property
    def input_range(self):
        return (-1,), (1,)

    def unknowns(self):
        return {"friction": Term(lipschitz=1), "gain": Term()}

    def derivative(self, state, inputs, terms, xp):
        return state[1], -xp.sin(state[0]) + terms["friction"] + terms["gain"] * (2 + xp.cos(state[0])) * inputs[0]

    def true_terms(self, state, xp):
        return {"friction": -0.5 * xp.tanh(state[1]), "gain": 0.7}


class Dissipative(Pendulum):
    def constraints(self, state, inputs, terms, xp):
        return [(-math.inf, terms["friction"] * state[1], 0.0)]


def field(plant, state, inputs):
    return np.array(plant.derivative(state, inputs, plant.true_terms(state, math), math))


def taught(plant, terms=None, noise=0.0, seed=0, count=15):
    model, rng = Inclusion.of(plant, terms), np.random.default_rng(seed)
    for _ in range(count):
        state, inputs = rng.uniform(-0.5, 0.5, len(plant.states)), rng.uniform(*plant.input_range)
        blurred = [
            Interval.around(values + rng.uniform(-noise, noise, len(values)), noise + 1e-12)
            for values in (state, field(plant, state, inputs))
        ]
        model.add(blurred[0], inputs, blurred[1])
    return model


@pytest.mark.parametrize("noise", [0.0, 0.001, 0.05])
@pytest.mark.parametrize(
    "plant", [Unicycle(), Aircraft(), Pendulum(), Dissipative()], ids=lambda one: type(one).__name__
)
def test_the_terms_and_the_tube_hold_the_truth(plant, noise):
    model, rng = taught(plant, noise=noise), np.random.default_rng(1)
    model.refine()
    for _ in range(5):
        state, (low, high) = rng.uniform(-0.5, 0.5, len(plant.states)), np.array(plant.input_range)
        bounds = model.terms(state)
        assert all(bounds[name].contains(value) for name, value in plant.true_terms(state, math).items())
        centres, sway = rng.uniform(low, high, (10, len(low))), high / 20
        tube = model.reach(Interval.around(state, 0.01), Interval.around(centres, sway), 0.02)
        assert tube.width.max() < 5
        state = state + 0.01 * rng.choice([-1, 1], len(state))
        for centre, box in zip(centres, tube, strict=True):
            moved = lambda time, x, centre=centre, sway=sway: field(plant, x, centre + sway * np.sin(300 * time))  # noqa: E731
            state = solve_ivp(moved, (0, 0.02), state, rtol=1e-9, atol=1e-12).y[:, -1]
            assert box.contains(state).all()


@pytest.mark.parametrize(
    ("plant", "friction"),
    [
        (Pendulum(), Term(lipschitz=1, depends_on=("rate",))),
        (Pendulum(), Term(lipschitz=1, weights=(0.1, 0.5))),
        (Pendulum(), Term(lipschitz=1, range=(-0.5, 0.5))),
        (Pendulum(), Term(lipschitz=1, min_slopes=(0, -0.5), max_slopes=(0, 0))),
        (Dissipative(), Term(lipschitz=1)),
    ],
    ids=["decoupling", "weights", "range", "slopes", "constraint"],
)
def test_side_information_narrows_a_term_and_keeps_the_truth(plant, friction):
    state = [1.5, 1.0]
    plain, informed = (
        model.terms(state)["friction"] for model in (taught(Pendulum()), taught(plant, {"friction": friction}))
    )
    assert informed.width < 0.9 * plain.width
    assert informed.contains(plant.true_terms(state, math)["friction"])


def test_a_lipschitz_bound_of_zero_is_an_unknown_constant():
    gain = taught(Pendulum()).terms([100.0, 100.0])["gain"]
    assert gain.contains(0.7) and gain.width < 0.3


def test_one_sample_gives_the_cone_of_the_closed_form():
    model = Inclusion.of(Pendulum())
    model.add([0.0, 0.0], [0.0], Interval([0.0, 0.1], [0.0, 0.3]))
    friction = model.terms(Interval([1.0, -4.0], [3.0, 0.0]))["friction"]
    assert (friction.lo, friction.hi) == pytest.approx((0.1 - 5, 0.3 + 5))


def test_the_tube_of_a_known_plant_is_of_second_order():
    known = {"friction": Term(range=(0, 0)), "gain": Term(range=(1, 1))}
    model = Inclusion.of(Pendulum(), known)
    coarse, fine = (model.reach([1.0, 0.5], np.ones((steps, 1)), 0.4 / steps).width[-1] for steps in (20, 40))
    assert coarse / fine == pytest.approx(4, rel=0.15)


def test_a_bound_that_is_too_small_is_named_and_learning_restarts():
    with pytest.raises(Contradiction, match="the bounds of g11"):
        taught(Unicycle(), {"g11": Term(lipschitz=0.001, depends_on=("heading",))})
    model = taught(Pendulum())
    with pytest.raises(Contradiction):
        model.add([0.0, 0.0], [0.0], [0.0, 50.0])
    assert model.count == 0 and model.terms([0.0, 0.0])["gain"].width > 1e6


@pytest.mark.parametrize("case", reference_tubes.CASES)
def test_tubes_on_the_authors_data_hold_their_samples_and_are_narrower_than_theirs(reference, case):
    data = reference("datacontrol/unicycle_reach.json")
    tube, after = reference_tubes.tube(data, case, parts=2), slice(data["open_loop_start_index"] + 1, None)
    assert tube.contains(Interval(data["sampled_lb"][after], data["sampled_ub"][after])).all()
    assert (tube.width <= np.subtract(data[case]["ub"], data[case]["lb"])[after]).all()


def test_the_estimates_jacobian_matches_finite_differences():
    model, rng = Inclusion.of(Quadrotor()), np.random.default_rng(0)
    model.fit[5:8, 7:10] = 0.1 * np.eye(3)
    estimate, point, jacobian = model.estimate(0.03), rng.normal(size=21), np.empty((17, 21))

    def step(values, wanted):
        flow(estimate, values[:17], values[17:], 0.05, end := np.empty(17), wanted)
        return end

    step(point, jacobian)
    moves = [
        step(point + nudge, np.empty((0, 0))) - step(point - nudge, np.empty((0, 0))) for nudge in 1e-6 * np.eye(21)
    ]
    assert jacobian == pytest.approx(np.transpose(moves) / 2e-6, abs=1e-6)


def test_a_plant_that_is_not_affine_is_refused():
    class Squared(Pendulum):
        def derivative(self, state, inputs, terms, xp):
            return state[1], terms["gain"] * inputs[0] ** 2

    with pytest.raises(InputError, match="linear in its inputs"):
        Inclusion.of(Squared())
