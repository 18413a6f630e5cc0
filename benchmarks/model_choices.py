"""The evidence for choices in the fitting of physics-informed models. It uses no test run."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from benchmarks.model_peers import errors_of, ours, scored_windows
from benchmarks.real_data import DATA, SETS, grouped
from rl_control.control.exploration import random_inputs
from rl_control.core.arrays import rms
from rl_control.core.episode import Episode
from rl_control.core.integrators import runge_kutta
from rl_control.experiment.recorded import episodes_in
from rl_control.experiment.scenario import load_for_fitting
from rl_control.models import scoring
from rl_control.models.base import Model
from rl_control.models.pinn import predictions
from rl_control.models.pinn.fitter import PinnFitter
from rl_control.models.pinn.settings import PinnSettings
from rl_control.plants.cartpole import CartPole

DT, LENGTH, STEPS, SEEDS = 0.02, 150, 15, range(6)
VARIANTS = ("dfki_double_pendulum", {}), ("dfki_double_pendulum", {"model.gain_doubt": 1}), ("crazyflie", {})
TRUTH = CartPole(cart_mass=0.8, pole_mass=0.3, pole_length=0.6, cart_friction=0.5)


def simulated(rng: np.random.Generator, push: float = 0.0, pushed: int = LENGTH, drift: float = 0.0) -> Episode:
    """A noisy cart-pole, with `push` newtons over its last `pushed` steps. Its motor's gain is off by about `drift`."""
    states, inputs = [rng.uniform(-1, 1, 4)], 6 * random_inputs((LENGTH, 1, 1), DT, rng)[:, 0]
    forces = inputs * rng.normal(1, drift) + rng.normal(0, 0.2, inputs.shape)
    forces[-pushed:] += push
    for force in forces:
        states.append(runge_kutta(lambda x, u=force: TRUTH.vector_field(x, u), states[-1], DT, 0.01))
    measured = np.array(states) + rng.normal(0, 0.002, (LENGTH + 1, 4))
    return Episode(measured, inputs, measured, recorded=True)


def fitted(episodes: Sequence[Episode]) -> Model:
    fitter = PinnFitter.of(CartPole(), DT)
    return fitter.fit(episodes, PinnSettings(horizon=STEPS * DT, windows=200, rounds=3, width=4, collocation=100))


def outliers() -> None:
    """With and without the rejection of whole windows. Student's t stays in both."""
    for push, pushed in ((0.0, LENGTH), (4.0, LENGTH // 3), (4.0, LENGTH)):
        errors = []
        for rng in map(np.random.default_rng, SEEDS):
            episodes = [simulated(rng), simulated(rng), simulated(rng, push, pushed)]
            cut = scored_windows([simulated(rng) for _ in range(10)], STEPS, 5)
            for rejection in (nullcontext(), patch.object(predictions, "_OUTLYING", 1e9)):
                with rejection:
                    errors.append(errors_of(ours(fitted(episodes)), cut)[1])
        kept, dropped = np.reshape(errors, (-1, 2)).T
        print(
            f"{push:g} N for {pushed * DT:g} s of 9: a median of {np.median(kept):.4f} rad with rejection, and "
            f"{np.median(dropped):.4f} without; at worst {kept.max():.4f} and {dropped.max():.4f}"
        )


def coverage(model: Model, others: Sequence[Episode], steps: int) -> float:
    return float(np.mean(list(scoring.score(model, others, steps)["coverage"].values())))


def bands() -> None:
    """The share of other simulated runs that is in the 95% band."""
    for drift in (0.0, 0.03):
        runs = [[simulated(rng, drift=drift) for _ in range(10)] for rng in map(np.random.default_rng, SEEDS)]
        shares = [coverage(fitted(own[:2]), own[2:], STEPS) for own in runs]
        print(f"gains that differ by {drift:.0%}: {np.mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})")


def left_out() -> None:
    """Each of a real machine's two training runs, predicted from the other."""
    for name, changes in VARIANTS if DATA.exists() else ():
        scenario, errors, shares = load_for_fitting(name, changes), [], []
        runs, steps = (
            [episodes_in([DATA / path], scenario, len) for path in SETS[name][0]],
            round(0.5 / scenario.task.dt),
        )
        for own, other in (runs, runs[::-1]):
            model = scenario.make_fitter().fit(own, scenario.model)
            errors.append(errors_of(ours(model), scored_windows(other, steps, steps // 5)))
            shares.append(f"{coverage(model, other, steps):.1%}")
        print(f"{name}, {changes or 'as shipped'}: {grouped(rms(np.array(errors), axis=0))}; in the band {shares}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (outliers, bands, left_out)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
