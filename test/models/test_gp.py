from dataclasses import replace

import numpy as np
import pytest
import torch

import rl_control
from rl_control.core.arrays import rms
from rl_control.core.episode import Episode
from rl_control.models.gp_hyperparameters import VelocityGp


def fit(scenario, episodes):
    return scenario.make_fitter().fit(episodes, scenario.model)


@pytest.fixture(scope="module")
def episodes(cartpole, explore):
    return [episode for episode, _ in explore(cartpole, count=4)]


@pytest.fixture(scope="module")
def model(cartpole, episodes):
    return fit(cartpole, episodes)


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


@pytest.mark.parametrize("delay", [0.015, 0.07])
def test_it_measures_the_delay(cartpole, explore, delay):
    scenario = cartpole.changed({"sim.sensor.delay": delay})
    assert fit(scenario, [episode for episode, _ in explore(scenario)]).delay == pytest.approx(delay, abs=0.004)


@pytest.mark.parametrize("case", ["duplicates", "constant input", "nothing moves", "one step", "no noise"])
def test_degenerate_data_give_finite_predictions(cartpole, explore, episodes, case):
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
    model = fit(cartpole, data)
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
