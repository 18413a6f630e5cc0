from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from rl_control.core.arrays import rms
from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.episode import Episode
from rl_control.core.errors import InputError
from rl_control.experiment import scenario as scenarios
from rl_control.models.harmonic.basis import Basis
from rl_control.models.harmonic.fitting import fit
from rl_control.models.harmonic.prior import Examples, Prior, posterior
from rl_control.models.loading import model_from
from rl_control.plants.cartpole import CartPole


def fitted(scenario, runs):
    return scenario.make_fitter().fit([episode for episode, _ in runs], scenario.model)


def steps_of(runs):
    starts, ends = (np.vstack([truth[part] for _, truth in runs]).T for part in (slice(-1), slice(1, None)))
    return starts, np.vstack([episode.inputs for episode, _ in runs]).T[None], ends


@pytest.mark.parametrize("name", ["cartpole_short", "pendubot"])
def test_it_predicts_fast_motion_far_better_than_the_mechanical_kernel_and_knows_its_error(explore, name):
    scenario, rng = scenarios.load(name), np.random.default_rng(0)
    runs = explore(scenario, count=6, steps=round(2 / scenario.task.dt))
    (starts, inputs, ends), model = steps_of(runs[3:]), fitted(scenario, runs[:3])
    other = fitted(scenarios.load(name, {"model.kernel": "mechanical"}), runs[:3])
    errors, others = (one.paths(starts, inputs)[0] - ends for one in (model, other))
    assert (rms(errors, axis=1) < rms(others, axis=1) / 3).all()
    deviations = np.std([model.paths(starts, inputs, rng)[0] for _ in range(30)], axis=0)
    assert 0.3 < rms((errors / deviations)[2:].ravel()) < 2


@pytest.mark.parametrize("count", [30, 300], ids=["fewer samples than terms", "more"])
def test_the_evidence_is_a_gaussians_density_with_the_right_gradient(count):
    rng, prior = np.random.default_rng(0), Prior(Basis(CartPole().channels, np.ones(5)))
    examples = Examples(
        rng.standard_normal((count, len(prior.terms))), rng.standard_normal((2, count)), rng.random(count)
    )
    parameters, direction = 0.3 * rng.standard_normal((2, len(prior.start)))
    value, gradient = prior.surprise(parameters, examples)
    expected = parameters @ parameters / 2 - count * np.log(2 * np.pi)
    for variances, (a, b), targets in zip(
        prior.variances(parameters), prior.noises(parameters), examples.targets, strict=True
    ):
        kernel = examples.features * variances @ examples.features.T + np.diag(a + b * examples.violence)
        expected -= multivariate_normal(cov=kernel).logpdf(targets)
    assert value == pytest.approx(expected)
    ahead, behind = (prior.surprise(parameters + step * direction, examples)[0] for step in (1e-5, -1e-5))
    assert gradient @ direction == pytest.approx((ahead - behind) / 2e-5, rel=1e-4)


def test_the_posterior_is_that_of_the_gp_with_the_same_kernel():
    rng = np.random.default_rng(0)
    features, query, targets = rng.standard_normal((8, 12)), rng.standard_normal(12), rng.standard_normal(8)
    variances, noise = rng.random(12), 0.1 + rng.random(8)
    mean, root = posterior(features, targets, variances, noise)
    across = features @ (variances * query)
    solved = np.linalg.solve(features * variances @ features.T + np.diag(noise), across)
    assert query @ mean == pytest.approx(solved @ targets)
    assert np.square(query @ root).sum() == pytest.approx(query**2 @ variances - solved @ across)


def test_a_plant_without_angles_learns_a_stiffening_spring():
    rng, states, inputs = np.random.default_rng(0), [np.zeros(2)], np.random.default_rng(1).uniform(-5, 5, (200, 1))
    for effort in inputs[:, 0]:
        place, speed = states[-1]
        for _ in range(100):
            speed += 5e-4 * (3 * effort - 4 * place - 9 * place**3 - 0.5 * speed)
            place += 5e-4 * speed
        states.append(np.array([place, speed]))
    noisy = np.array(states) + 1e-3 * rng.standard_normal((201, 2))
    channels = Channels((Joint("slide", False),), (Input("slide", 5.0),))
    model = fit(channels, 0.05, [Episode(noisy[:161], inputs[:160], noisy[:161])], 400, 40, 0.1)
    assert (rms(model.rollout(states[160], inputs[160:]) - states[161:]) < 0.05 * rms(np.array(states))).all()


@pytest.mark.parametrize("name", ["terms", "scales", "roots"])
def test_arrays_that_would_lead_the_kernel_astray_are_refused(cartpole, explore, name):
    artifact = fitted(cartpole, explore(cartpole, count=1)).to_artifact()
    spoilt = artifact.arrays[name] + 10**6 if name == "terms" else artifact.arrays[name][:-1]
    with pytest.raises(InputError, match="not a usable"):
        model_from(replace(artifact, arrays=artifact.arrays | {name: spoilt}))
