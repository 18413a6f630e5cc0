"""Each update is held to the paper's loss, differentiated by torch."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from rl_control.control.actor import Actor, respond
from rl_control.learners.model_free import settings as declared
from rl_control.learners.model_free.ddpg import DdpgAgent
from rl_control.learners.model_free.dqn import DqnAgent
from rl_control.learners.model_free.experience import Problem, Transitions
from rl_control.learners.model_free.mlp import Mlp
from rl_control.learners.model_free.policy_gradient import PpoAgent, ReinforceAgent, Round
from rl_control.learners.model_free.product import multiply
from rl_control.learners.model_free.replay import Batch, Replay
from rl_control.learners.model_free.scaling import Scaling

DISCRETE, CONTINUOUS = Problem(3, np.arange(4), True), Problem(3, np.array([[-2.0, 0.0], [2.0, 1.0]]), False)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def leaf(array):
    return torch.tensor(array, dtype=torch.float64, requires_grad=True)


def plain(network, parameters, inputs):
    values, start = torch.as_tensor(inputs).double(), 0
    for layer, (fan, width) in enumerate(pairwise(network.sizes.tolist())):
        if layer:
            values = torch.tanh(values) if network.tanh else torch.relu(values)
        weights, biases = parameters[start : start + (fan + 1) * width].split([fan * width, width])
        values, start = values @ weights.reshape(width, fan).T + biases, start + (fan + 1) * width
    return values


def assert_gradient(network, loss, parameters):
    expected = torch.autograd.grad(loss, parameters)[0].numpy()
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(network.gradient, expected, atol=1e-5 * np.abs(expected).max(), rtol=1e-4)


@pytest.mark.parametrize("orders", ["CC", "FC", "CF"])
def test_a_product_matches_numpy_across_the_edges_of_tiles_and_writes_nothing_else(rng, orders):
    for rows, inner, columns in product([0, 1, 6, 13], [0, 1, 70], [1, 15, 64, 131]):
        left, right = (
            np.array(draw(rng, rows, inner), order=orders[0]),
            np.array(draw(rng, inner, columns), order=orders[1]),
        )
        room = np.full((rows + 2, columns), 7, np.float32)
        multiply(left, right, room[1:-1])
        np.testing.assert_allclose(room[1:-1], left.astype(float) @ right, atol=2e-5)
        assert (room[[0, -1]] == 7).all()


@pytest.mark.parametrize("sizes", [[3, 2], [3, 17, 9, 2], [3, 150, 140, 2]])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_passes_match_autograd_also_where_units_are_idle(rng, sizes, activation):
    settings = declared.DqnSettings(activation=activation, bias_deviation=2.0)
    network, inputs, pulls = Mlp(sizes, settings, rng), draw(rng, 5, 3), draw(rng, 5, 2)
    parameters, points = leaf(network.parameters), leaf(inputs)
    expected, outputs = plain(network, parameters, points), network(inputs)
    np.testing.assert_allclose(outputs, expected.detach(), atol=2e-5)
    alone = respond(network.parameters, network.sizes, network.tanh, False, Scaling(3).normaliser, inputs[0], 0)
    np.testing.assert_allclose(alone, outputs[0], atol=2e-5)
    loss = (expected * torch.tensor(pulls)).sum()
    np.testing.assert_allclose(
        network.by_input(pulls), torch.autograd.grad(loss, points, retain_graph=True)[0], atol=2e-5
    )
    network.gradient[:] = 7
    network.descend(pulls, settings)
    assert_gradient(network, loss, parameters)


def test_a_wide_network_with_nothing_to_learn_has_no_gradient(rng):
    network = Mlp([3, 150, 140, 2], settings := declared.DqnSettings(), rng)
    network.gradient[:] = 7
    network.descend(0 * network(draw(rng, 5, 3)), settings)
    assert not network.gradient.any()


def test_adam_and_its_clipping_match_torch(rng):
    settings = declared.DqnSettings(learning_rate=0.01, gradient_clip=20.0)
    network, clipped = Mlp([3, 8, 2], settings, rng), []
    parameters = leaf(network.parameters)
    optimiser = torch.optim.Adam([parameters], 0.01)
    for size in rng.uniform(0.1, 5, 20).tolist():
        network(draw(rng, 9, 3))
        network.descend(size * draw(rng, 9, 2), settings)
        parameters.grad = torch.tensor(network.gradient).double()
        clipped.append(bool(torch.nn.utils.clip_grad_norm_(parameters, 20.0) > 20))
        optimiser.step()
    assert set(clipped) == {False, True}
    np.testing.assert_allclose(network.parameters, parameters.detach(), atol=1e-5)


def test_a_gradient_that_is_not_finite_is_refused_and_changes_nothing(rng):
    network = Mlp([3, 8, 1], settings := declared.DqnSettings(), rng)
    before = network.parameters.copy()
    with pytest.raises(FloatingPointError, match="diverged"):
        network.descend(network(draw(rng, 2, 3)) * np.inf, settings)
    np.testing.assert_array_equal(network.parameters, before)


def batch_of(rng, choices):
    count = len(choices)
    return Batch(
        draw(rng, count, 3), choices.astype("f"), draw(rng, count), draw(rng, count, 3), rng.random(count, "f")
    )


@pytest.mark.parametrize("double", [False, True])
def test_dqn_descends_the_huber_loss_against_its_target_network(rng, double):
    agent = DqnAgent(DISCRETE, settings := declared.DqnSettings(double=double, huber=1.0, target_every=2), rng)
    network, batch = agent.networks["values"], batch_of(rng, rng.integers(4, size=(32, 1)))
    network.lagging += 0.2 * draw(rng, len(network.lagging))
    parameters, lagging, agent.updates = leaf(network.parameters), network.lagging.copy(), 1
    later = plain(network, leaf(lagging), batch.following).detach()
    best = (plain(network, parameters, batch.following) if double else later).argmax(1, keepdim=True)
    targets = torch.tensor(batch.returns) + torch.tensor(batch.weights) * later.gather(1, best)[:, 0]
    values = plain(network, parameters, batch.observations).gather(1, torch.tensor(batch.choices).long())[:, 0]
    agent.descend(batch, settings)
    assert_gradient(network, torch.nn.functional.huber_loss(values, targets), parameters)
    np.testing.assert_array_equal(network.lagging, lagging)
    agent.updates = 2
    agent.descend(batch, settings)
    np.testing.assert_allclose(network.lagging, network.parameters, atol=1e-6)


def test_ddpg_fits_its_critic_and_climbs_it(rng):
    agent = DdpgAgent(CONTINUOUS, settings := declared.DdpgSettings(), rng)
    actor, critic, batch = *agent.networks.values(), batch_of(rng, draw(rng, 32, 2))
    for network in (actor, critic):
        network.parameters += 0.2 * draw(rng, len(network.parameters))
    acting, valuing, lagging = leaf(actor.parameters), leaf(critic.parameters), actor.lagging.copy()

    def value(parameters, observations, actions):
        return plain(critic, parameters, torch.cat([torch.tensor(observations), actions], 1))[:, 0]

    later = value(leaf(critic.lagging), batch.following, plain(actor, leaf(lagging), batch.following).tanh()).detach()
    values = value(valuing, batch.observations, torch.tensor(batch.choices).clamp(-1, 1))
    agent.descend(batch, settings)
    errors = values - torch.tensor(batch.returns) - torch.tensor(batch.weights) * later
    assert_gradient(critic, errors.square().mean(), valuing)
    outputs = plain(actor, acting, batch.observations)
    excess = (outputs.abs() - 2).relu().square().sum(1)
    assert excess.any() and not excess.all()
    assert_gradient(actor, (excess - value(leaf(critic.parameters), batch.observations, outputs.tanh())).mean(), acting)
    np.testing.assert_allclose(actor.lagging, lagging + settings.target_rate * (actor.parameters - lagging), atol=1e-6)


@pytest.mark.parametrize("problem", [DISCRETE, CONTINUOUS])
def test_ppo_climbs_the_clipped_surrogate_and_the_entropy(rng, problem):
    agent = PpoAgent(problem, settings := declared.PpoSettings(entropy_weight=0.3), rng)
    actor, observations, advantages = agent.networks["actor"], draw(rng, 64, 3), draw(rng, 64)
    actor.parameters += 0.1 * draw(rng, len(actor.parameters))
    parameters = leaf(actor.parameters)
    outputs = plain(actor, parameters, observations)
    if problem.discrete:
        choices, law = rng.integers(4, size=(64, 1)).astype("f"), torch.distributions.Categorical(logits=outputs)
        likelihoods = law.log_prob(torch.tensor(choices[:, 0]))
    else:
        law = torch.distributions.Independent(torch.distributions.Normal(outputs, parameters[-2:].exp()), 1)
        likelihoods = law.log_prob(torch.tensor(choices := draw(rng, 64, 2))) + np.log(2 * np.pi)
    old = likelihoods.detach().numpy().astype("f") + 0.3 * draw(rng, 64)
    ratios, weights = (likelihoods - torch.tensor(old)).exp(), torch.tensor(advantages)
    surrogate = torch.minimum(ratios * weights, ratios.clamp(0.8, 1.2) * weights)
    agent.climb(Round(observations, choices, old, advantages, advantages), 0.2, settings)
    assert_gradient(actor, -(surrogate + 0.3 * law.entropy()).mean(), parameters)


def chain(rewards, terminated, cut):
    """Each observation is its step's number."""
    seen = np.repeat(np.arange(len(rewards) + 1.0)[:, None], 3, axis=1)
    parts = seen[:-1], np.zeros((len(rewards), 1)), rewards, seen[1:], terminated, cut
    return Transitions(*(np.array(part, np.float32) for part in parts))


def test_returns_bootstrap_on_truncation_and_never_on_termination(rng):
    agent = ReinforceAgent(DISCRETE, settings := declared.ReinforceSettings(discount=0.5, normalise=False), rng)
    steps = chain([1, 2, 4, 8], terminated=[0, 1, 0, 0], cut=[0, 1, 0, 1])
    last = agent.networks["critic"](steps.following)[3, 0]
    expected = [1 + 2 / 2, 2, 4 + 8 / 2 + last / 4, 8 + last / 2]
    np.testing.assert_allclose(agent.assess(steps, settings, 1.0).returns, expected, rtol=1e-5)


def test_the_memory_keeps_the_latest_steps_and_looks_ahead_within_an_episode(rng):
    memory, steps = Replay(6, DISCRETE), chain(2.0 ** np.arange(8), [0, 0, 0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0, 0, 0])
    for rows in (slice(0, 5), slice(5, 8)):
        memory.add(Transitions(*(part[rows] for part in steps)))
    batch = memory.draw(200, 2, 0.5, Scaling(3), rng)
    found = set(zip(batch.observations[:, 0], batch.returns, batch.following[:, 0], batch.weights, strict=True))
    assert found == {(2, 8, 4, 0), (3, 8, 4, 0), (4, 16, 5, 0.5), (5, 64, 7, 0.25), (6, 128, 8, 0.25), (7, 128, 8, 0.5)}
    assert memory.contents().rewards.tolist() == [4, 8, 16, 32, 64, 128]


def test_scaling_gives_unit_deviations_however_the_steps_come(rng):
    scaling, steps = Scaling(3), Transitions.zeros(500, DISCRETE)
    steps.observations[:], steps.rewards[:] = 1000 + [1, 10, 100] * draw(rng, 500, 3), -4
    for rows in (slice(0, 1), slice(1, 500)):
        scaling.absorb(Transitions(*(part[rows] for part in steps)))
    scaled = scaling(steps.observations)
    np.testing.assert_allclose([scaled.mean(axis=0), scaled.std(axis=0)], [[0] * 3, [1] * 3], atol=1e-3)
    assert scaling.reward_factor == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("head", "shares"), [("values", [0.1, 0.1, 0.8]), ("logits", np.exp([0, 1, 2]) / np.exp([0, 1, 2]).sum())]
)
def test_exploring_picks_each_action_as_often_as_it_should(rng, head, shares):
    parameters = np.array([0, 0, 0, 0, 1, 2], "f")
    actor = Actor(head, False, parameters, np.array([1, 3]), Scaling(1).normaliser, np.arange(3), np.array([0.3]))
    choices = (parameters[3:] + actor.noise(40_000, rng)).argmax(axis=1)
    np.testing.assert_allclose(np.bincount(choices) / 40_000, shares, atol=0.01)
    assert actor.choose(np.zeros(1)) == 2


@pytest.mark.parametrize(("episodes", "share"), [(0, 1), (25, 1), (75, 0.55), (125, 0.1), (300, 0.1)])
def test_the_share_of_random_actions_falls_linearly_after_the_random_episodes(rng, episodes, share):
    settings = declared.DqnSettings(random_episodes=25, exploration_episodes=100, final_exploration=0.1)
    agent = DqnAgent(DISCRETE, settings, rng)
    agent.episodes = episodes
    assert agent.actor(settings).spread == pytest.approx([share])
