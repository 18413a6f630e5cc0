import subprocess
import sys

import numpy as np
import pytest

import rl_control
from rl_control.control.rbf import RbfPolicy
from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.errors import InputError
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.evaluation import evaluate
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.training import train
from rl_control.learners.pilco.moments import bumps
from rl_control.learners.pilco.moments.network import Bumps, Network
from rl_control.learners.pilco.moments.rollout import Rollout, tip_signal
from rl_control.learners.pilco.moments.search import parameters, random_policy, with_parameters
from rl_control.learners.pilco.moments.walls import walls
from rl_control.plants.base import Plant
from rl_control.plants.cartpole import CartPole
from rl_control.tasks.swing_up import SwingUp

MOMENTS = {"learner.propagation": "moments"}


class Slider(Plant):
    @property
    def channels(self):
        return Channels((Joint("cart", angular=False),), (Input("cart", 2.0),))

    def acceleration(self, position, velocity, effort, xp):
        return [effort[0] - velocity[0]]

    def skeleton(self, position, xp):
        return (0, 0), (position[0], 0)


class Telescope(CartPole):
    def skeleton(self, position, xp):
        return (0, 0), (position[0] * xp.sin(position[1]), -position[0] * xp.cos(position[1]))


class Steeper(SwingUp):
    def cost(self, states, xp=np):
        return super().cost(states, xp) ** 2


def cases(listed):
    assert len(listed) >= 3
    return [{name: np.array(value) for name, value in case.items()} for case in listed]


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-8)


def check_moments(network, signal, case, slope):
    size = len(case["m"])
    (mean,), (covariance,), _ = network.forward(case["m"], case["s"], np.vstack([network.inputs, signal]))
    close(mean[size:], case["M"])
    close(covariance[size:, size:], case["S"])
    close(covariance[:size, size:], case["s"] @ case[slope])


def test_moments_through_a_gp_are_the_originals(reference):
    for case in cases(reference("pilco/gp0.json")):
        points, (*lengths, signal, noise) = case["inputs"], np.exp(case["log_hyp"])
        lengths = np.transpose(lengths)
        distances = np.square((points[:, None] - points) / lengths[:, None, None]).sum(axis=3)
        priors = signal[:, None, None] ** 2 * np.exp(-distances / 2)
        inverses = np.linalg.inv(priors + noise[:, None, None] ** 2 * np.eye(len(points)))
        gp = Bumps.of_gp(points.T, lengths, signal**2, np.einsum("aij,ja->ai", inverses, case["targets"]), inverses)
        network = Network(points.shape[1], 12)
        check_moments(network, network.bumps(gp, network.inputs), case, "V")
        close(bumps.moments(case["m"], case["s"], *gp)[2], case["V"])


def test_the_squashing_is_the_originals(reference):
    for case in cases(reference("pilco/squash_trig.json")["gsat"]):
        network = Network(3, 8)
        check_moments(network, network.squash(network.inputs[case["idx"]], case["e"]), case, "C")


def test_sines_and_cosines_are_the_originals(reference):
    for case in cases(reference("pilco/squash_trig.json")["gtrig"]):
        network = Network(3, 8)
        check_moments(network, network.sin_cos(network.inputs[case["idx"]])[[0, 2, 1, 3]], case, "C")


def test_the_saturating_cost_and_its_derivatives_are_the_originals(reference):
    for case in cases(reference("pilco/loss.json")["loss_sat"]):
        network, (values, vectors) = Network(3, 5), np.linalg.eigh(case["W"])
        offset = (vectors * np.sqrt(np.maximum(values, 0))).T @ (network.inputs - case["z"][:, None] * network.one)
        cost = network.saturating_cost(offset, np.ones(1))
        mean, variance, tape = network.forward(case["m"], case["s"], cost)
        by_m, by_s, _ = network.backward(tape, np.ones((1, 1)), np.zeros((1, 1, 1)))
        for ours, name in ((mean.item(), "L"), (variance.item(), "var"), (by_m, "dLdm"), (by_s, "dLds")):
            close(ours, case[name])


def test_the_cart_poles_cost_is_the_originals(reference, cartpole):
    for case in cases(reference("pilco/loss.json")["loss_cp"]):
        network = Network(4, 8)
        offset = tip_signal(network, network.inputs[[0, 3, 1, 2]], cartpole.make_task())
        mean, variance, _ = network.forward(case["m"], case["s"], network.saturating_cost(offset, np.ones(1)))
        close([mean.item(), variance.item()], [case["L"], case["var"]])


PLANTS = {
    "plain": {},
    "sparse, delay and walls": {"sim.sensor.delay": 0.07, "plant.track_length": 0.4, "model.max_points": 30},
    "two inputs": {"plant.type": "test.conftest:DrivenCartPole"},
    "two angles": {"plant.type": "double_cartpole"},
    "no angle": {"plant.type": f"{__name__}:Slider"},
}


@pytest.fixture(scope="module", params=PLANTS)
def problem(request, explore):
    """A model, its task, a random policy, their rollout, and a start."""
    changes = {"task.horizon": 0.5, "task.cost_width": 1.0, "model.iterations": 10} | PLANTS[request.param]
    scenario, rng = scenarios.build("", MOMENTS | changes), np.random.default_rng(0)
    unwalled = scenarios.build("", {key: value for key, value in changes.items() if key != "plant.track_length"})
    episodes = [episode for episode, _ in explore(unwalled, count=2, steps=30)]
    model, task = scenario.make_fitter().fit(episodes, scenario.model), scenario.make_task()
    assert model.memory == 2 or "sim.sensor.delay" not in changes
    start, scales = rng.normal(0, 0.1, model.size), np.linspace(2, 4, model.size)
    policy = random_policy(task, start, scales, 6, rng)
    envelope = scenario.guard.envelope(scenario.plant, 0.05)
    return model, task, policy, Rollout(model, task, envelope, policy, scenario.learner.moments), start


def test_the_gradient_is_that_of_finite_differences(problem):
    _, _, policy, rollout, start = problem
    spread, rng, flat = 0.02 * (np.eye(len(start)) + 0.5), np.random.default_rng(0), parameters(policy)
    gradient = rollout.gradient(policy, start, spread)[1]
    owners = np.repeat(policy.trainable, [policy.arrays[name].size for name in policy.trainable])
    for name in 2 * policy.trainable:
        nudge = 1e-3 * rng.standard_normal(len(flat)) * (owners == name)
        costs = [rollout.gradient(with_parameters(policy, flat + k * nudge), start, spread)[0] for k in (-2, -1, 1, 2)]
        assert gradient @ nudge == pytest.approx(np.dot(costs, [1, -8, 8, -1]) / 12, rel=1e-4), name


def test_a_certain_state_has_the_tasks_cost(problem):
    _, task, _, _, start = problem
    state, network = 5 * start[: task.channels.size], Network(task.channels.size, 12)
    cost = network.saturating_cost(tip_signal(network, network.inputs, task), np.ones(1))
    close(network.forward(state, np.zeros((len(state), len(state))), cost)[0].item(), task.cost(state))


def test_a_step_has_the_moments_of_particles(problem):
    model, task, policy, rollout, start = problem
    rng, size, plant, drawn = np.random.default_rng(0), model.size, task.channels.size, []
    for _ in range(40):
        states, following = start[:, None] + 0.03 * rng.standard_normal((size, 250)), np.empty((size, 250), np.float32)
        seen = states.copy()
        seen[:plant] += 2 * model.noise[:, None] * rng.standard_normal((plant, 250))
        model.dynamics(1, 250, rng).step(0, np.vstack([states, policy.inputs(0, seen)], dtype=np.float32), following)
        following[:plant] += model.disturbance[:, None] * rng.standard_normal((plant, 250))
        drawn.append(following)
    drawn = np.hstack(drawn).astype(float)
    means, covariances, _ = rollout.predict(policy, start, 0.03**2 * np.eye(size))
    deviations = drawn.std(axis=1)
    assert (np.abs(means[0, :size] - drawn.mean(axis=1)) < 0.05 * deviations).all()
    assert (np.abs(covariances[0, :size, :size] - np.cov(drawn)) < 0.08 * np.outer(deviations, deviations)).all()


def test_a_wall_lies_where_the_guard_steps_in():
    scenario = scenarios.load("cartpole", {"plant.track_length": 2.0})
    envelope = scenario.guard.envelope(scenario.plant, 0.05)
    (row,) = walls(scenario.plant.channels, envelope)
    for cart, force in ((0, 0), (0, 10), (0.4, 0), (0.4, 5)):
        drive = np.array([cart, 0, (1 - row[0] * cart - row[4] * force) / row[2], 0, force])
        assert 0.8 < max(envelope.usage(drive[:4], drive[4:], np)) < 1.02


def test_a_policy_remembers_its_inputs_and_deploys_without_torch_or_numba(cartpole, tmp_path):
    rng = np.random.default_rng(0)
    policy = random_policy(cartpole.make_task(), np.zeros(6), np.array([1, 1, 2, 5, 20, 20.0]), 20, rng)
    (path := tmp_path / "policy").write_bytes(policy.to_artifact().to_bytes())
    loaded, memory = rl_control.load_policy(path), [0, 0]
    for state in rng.normal(0, 1, (5, 4)):
        memory = [policy.inputs(0, np.array([*state, *memory])[:, None]).item(), memory[0]]
        assert loaded.act(state + np.array([0, 6 * np.pi, 0, 0])) == pytest.approx(memory[:1])
    with pytest.raises(ValueError, match="do not fit"):
        RbfPolicy(policy.channels, 0.05, policy.arrays | {"scales": np.ones(4)})
    script = (
        f"import sys, rl_control; rl_control.load_policy({str(path)!r}).act([0, 0, 0, 0]);"
        f"from rl_control.experiment.scenario import load; load('cartpole', {MOMENTS});"
        "assert not {'torch', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_model_follows_the_propagation_unless_the_user_names_it(cartpole):
    chosen = scenarios.load("cartpole", MOMENTS | {"model.max_points": 77}).model
    assert (chosen.kernel, chosen.max_points) == ("rbf", 77)
    assert cartpole.model.kernel != "rbf"
    assert scenarios.load_for_fitting("cartpole", MOMENTS).types["model"] == "pinn"


@pytest.mark.parametrize(
    ("change", "need"),
    [
        ({"model.type": "pinn"}, "model.type: gp"),
        ({"model.mean": "physics"}, "model.mean: zero"),
        ({"model.kernel": "mechanical"}, "model.kernel: rbf"),
        ({"task.type": f"{__name__}:Steeper"}, "a task whose cost"),
        ({"plant.type": f"{__name__}:Telescope"}, "a plant whose tip"),
    ],
)
def test_what_cannot_work_is_refused_at_start_up(change, need):
    scenarios.load("cartpole", change)
    with pytest.raises(InputError, match=f"moments needs {need}"):
        scenarios.load("cartpole", MOMENTS | change)


def test_it_learns_to_swing_a_pendulum_up(tmp_path):
    quick = {"learner.moments.evaluations": 200, "learner.moments.bases": 15, "experiment.confirmations": 2}
    plant = {"plant.type": "test.conftest:Pendulum", "plant.torque_limit": 10.0, "plant.length": 0.5}
    coarse = {"task.dt": 0.1, "model.max_delay": 0, "model.max_points": 50}
    scenario = scenarios.build("pendulum", MOMENTS | quick | plant | coarse)
    folder = RunFolder.create(tmp_path, scenario, "train")
    train(folder)
    policy = rl_control.load_policy(folder.policy)
    assert isinstance(policy, RbfPolicy)
    assert folder.summary()["solved"] and not folder.summary()["failed_updates"]
    assert evaluate(scenario, policy, starts=10).good
