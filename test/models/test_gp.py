from dataclasses import replace

import numpy as np
import pytest
import torch

import rl_control
from rl_control.core.arrays import rms
from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.models.gp_hyperparameters import VelocityGp
from rl_control.models.gp_posterior import GpModel
from rl_control.models.selection import most_distinct_first


def fit(scenario, episodes):
    return scenario.make_fitter().fit(episodes, scenario.model)


@pytest.fixture(scope="module")
def episodes(cartpole, explore):
    return [episode for episode, _ in explore(cartpole, count=4)]


@pytest.fixture(scope="module", params=["mechanical", "rbf"])
def scenario(request, cartpole):
    return cartpole.changed({"model.kernel": request.param})


@pytest.fixture(scope="module")
def model(scenario, episodes):
    return fit(scenario, episodes)


@pytest.fixture(scope="module")
def plenty(cartpole, explore):
    """3,000 samples to learn from; and 400 others, as true drives and their changes of velocity."""
    runs = explore(cartpole, count=85)
    drives = np.vstack([np.hstack([truth[:-1], episode.inputs]) for episode, truth in runs[75:]])
    true_changes = np.vstack([np.diff(truth[:, 2:], axis=0) for _, truth in runs[75:]])
    return [episode for episode, _ in runs[:75]], drives, true_changes.T


@pytest.fixture(scope="module", params=[100, 400])
def sparse(request, scenario, plenty):
    return fit(scenario.changed({"model.max_points": request.param, "model.max_delay": 0}), plenty[0])


def examples(model, episodes):
    queries, observed = zip(*map(model.transition.examples, episodes), strict=True)
    return np.vstack(queries), np.vstack(observed).T


def predicted(model, drives):
    """The posterior's mean and deviation in float64, each (joint, drive)."""
    queries, (weights, reductions) = np.asarray(drives) @ model.transition.query.T, model.posterior()
    cross, priors = model.covariance(queries, model.arrays["queries"]), model.covariance(queries, queries)
    variances = priors.diagonal(axis1=1, axis2=2) - (cross @ reductions * cross).sum(axis=2)
    return np.einsum("jdi,ji->jd", cross, weights), np.sqrt(variances)


def changes(dynamics, drive, particles):
    drives, out = np.tile(np.float32(drive)[:, None], particles), np.empty((len(drive) - 1, particles), np.float32)
    dynamics.step(0, drives, out)
    return (out - drives[:-1])[2:4]


def test_it_predicts_an_episode_that_it_has_not_seen(cartpole, explore, model):
    ((episode, truth),) = explore(cartpole.changed({"experiment.seed": 9}), count=1, steps=12)
    assert (rms(model.rollout(truth[0], episode.inputs) - truth[1:]) < 0.1 * rms(truth)).all()
    assert model.delay == 0


def test_drawn_functions_have_the_mean_and_variance_of_gpytorchs_posterior(model):
    arrays, rng = model.arrays, np.random.default_rng(0)
    gp = VelocityGp(*model.features(arrays["queries"]), arrays["changes"].T)
    gp.assign(np.log(np.hstack([arrays["lengths"], arrays["variances"], arrays["noise"][:, None]])))
    for drive in ([0.1, 0.3, 0.5, -1, 4], [1.5, 3.1, -3, 9, -10]):
        with torch.no_grad():
            exact = gp.eval()(torch.tensor(np.hstack(model.features((model.transition.query @ drive)[None]))))
        mean, deviation = exact.mean.numpy().ravel(), exact.stddev.numpy().ravel()
        draws = np.hstack([changes(model.dynamics(1, 20, rng), drive, 20) for _ in range(150)])
        np.testing.assert_allclose(changes(model.dynamics(1, 1), drive, 1).ravel(), mean, atol=2e-3)
        assert (np.abs(draws.mean(axis=1) - mean) < 0.1 * deviation).all()
        np.testing.assert_allclose(draws.std(axis=1), deviation, rtol=0.1)


def test_a_sparse_model_predicts_better_than_one_that_drops_samples(sparse, plenty):
    episodes, drives, truth = plenty
    queries, observed = examples(sparse, episodes)
    kept = most_distinct_first(sparse.features(queries)[0], len(sparse.arrays["queries"]))
    prior = {name: sparse.arrays[name] for name in ("scales", "lengths", "variances", "noise", "disturbance")}
    arrays = prior | {"queries": queries[kept], "changes": observed[:, kept]}
    dropped = GpModel(sparse.channels, sparse.dt, 0.0, arrays, sparse.features.kernel)
    (mean, deviation), errors = predicted(sparse, drives), rms(predicted(dropped, drives)[0] - truth, axis=1)
    assert (len(queries), len(kept)) in ((3000, 100), (3000, 400))
    assert (rms(mean - truth, axis=1) < [0.6, 0.9] * errors).all()
    assert (np.abs(mean - truth) < 2 * deviation).mean() > 0.85


def test_float32_draws_from_a_sparse_model_have_its_mean_and_variance(sparse, plenty):
    drives, rng = plenty[1][::100], np.random.default_rng(0)
    means, deviations = predicted(sparse, drives)
    functions = [sparse.dynamics(1, 20, rng) for _ in range(60)]
    for drive, mean, deviation in zip(drives, means.T, deviations.T, strict=True):
        draws = np.hstack([changes(function, drive, 20) for function in functions])
        rounding = 0.4 * np.sqrt(sparse.arrays["noise"])
        assert (np.abs(draws.mean(axis=1) - mean) < rounding).all()
        assert (draws.std(axis=1) > 0.8 * deviation).all()
        assert (draws.std(axis=1) < np.hypot(1.2 * deviation, rounding)).all()


def test_with_every_sample_as_an_inducing_point_the_posterior_is_the_exact_one(model, plenty):
    queries, drives = model.arrays["queries"], plenty[1]
    summary = model.summarising(queries, model.arrays["changes"], np.arange(len(queries)), len(queries))
    (mean, deviation), (exact, exact_deviation) = predicted(summary, drives), predicted(model, drives)
    assert (np.abs(mean - exact) < 0.2 * exact_deviation).all()
    np.testing.assert_allclose(deviation, exact_deviation, rtol=0.15)


def test_a_saved_sparse_model_draws_the_same_functions(sparse):
    loaded = GpModel.from_artifact(Artifact.from_bytes(sparse.to_artifact().to_bytes()))
    draws = [changes(each.dynamics(1, 4, np.random.default_rng(0)), np.ones(5), 4) for each in (sparse, loaded)]
    np.testing.assert_allclose(*draws, atol=1e-3)


def test_a_model_that_names_no_kernel_is_mechanical(root):
    model = rl_control.load_model(root / "test" / "experiment" / "format_1" / "model.safetensors")
    assert model.features.kernel == "mechanical"
    with pytest.raises(ValueError, match="'other' is not among"):
        GpModel(model.channels, model.dt, model.delay, model.arrays, "other")


@pytest.mark.parametrize("delay", [0.015, 0.07])
@pytest.mark.parametrize("kernel", ["harmonic", "mechanical"])
def test_it_measures_the_delay(cartpole, explore, delay, kernel):
    scenario = cartpole.changed({"sim.sensor.delay": delay, "model.kernel": kernel})
    assert fit(scenario, [episode for episode, _ in explore(scenario)]).delay == pytest.approx(delay, abs=0.004)


def test_the_longest_delay_is_tried_at_a_rate_whose_period_is_no_round_number(cartpole, explore):
    scenario = cartpole.changed({"task.dt": 1 / 150, "model.iterations": 3})
    assert fit(scenario, [episode for episode, _ in explore(scenario, count=1)]).memory <= 10


@pytest.mark.parametrize("case", ["duplicates", "constant input", "nothing moves", "one step", "no noise"])
@pytest.mark.parametrize(("kernel", "points"), [("harmonic", 30), ("mechanical", 400), ("mechanical", 30)])
def test_degenerate_data_give_finite_predictions(cartpole, explore, episodes, case, kernel, points):
    first = episodes[0]
    if case == "no noise":
        exact = {f"{part}.{kind}_noise": 0 for part in ("sim.sensor", "estimator") for kind in ("position", "velocity")}
        data = [episode for episode, _ in explore(cartpole.changed(exact))] * 2
    else:
        data = {
            "duplicates": [first] * 4,
            "constant input": [replace(first, inputs=np.full_like(first.inputs, 3))],
            "nothing moves": [Episode(np.zeros((41, 4)), np.zeros((40, 1)), np.zeros((41, 4)))],
            "one step": [Episode(first.states[:2], first.inputs[:1], first.observed[:2])],
        }[case]
    model = fit(cartpole.changed({"model.kernel": kernel, "model.max_points": points}), data)
    assert np.isfinite(model.rollout(np.zeros(4), np.full(60, 10.0))).all()
    assert np.isfinite(changes(model.dynamics(1, 8, np.random.default_rng(0)), np.ones(model.size + 1), 8)).all()


def test_a_saved_model_predicts_the_same_whatever_the_turn(model, tmp_path):
    (tmp_path / "model").write_bytes(model.to_artifact().to_bytes())
    loaded, start, turns = rl_control.load_model(tmp_path / "model"), np.array([0, 0.3, 0, 0]), [0, 200 * np.pi, 0, 0]
    assert loaded.dt == 0.05
    np.testing.assert_allclose(
        loaded.rollout(start + turns, [1, 2, 3]) - turns, model.rollout(start, [[1], [2], [3]]), atol=1e-6
    )
    with pytest.raises(ValueError, match=r"4 finite numbers \(cart\.position"):
        loaded.rollout([0, 0], [1])
