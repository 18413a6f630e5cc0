import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import rl_control
from rl_control.core.errors import InputError, RunError, plain_interrupts
from rl_control.experiment import procedures, scenario
from rl_control.experiment.checks import check_plant
from rl_control.experiment.env_history import History, Play
from rl_control.experiment.env_loop import examine
from rl_control.experiment.run_folder import RunFolder


class Counted(gymnasium.Env):
    """Three steps, each rewarded for naming what is seen. Neither space starts at 0."""

    observation_space, action_space, steps = Discrete(3, start=5), Discrete(3, start=-1), 0

    def __init__(self, reward=1.0):
        self.reward = reward

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.seen = 3, int(self.np_random.integers(5, 8))
        return self.seen, {}

    def step(self, action):
        assert self.left and self.action_space.contains(action)
        Counted.steps += 1
        reward, self.left = self.reward * (action == self.seen - 6), self.left - 1
        self.seen = int(self.np_random.integers(5, 8))
        return self.seen, reward, not self.left, False, {}


class Untidy(gymnasium.Env):
    """It changes its action in place, rewards with an array, keeps torques in `tau`, and breaks down in the end."""

    observation_space, action_space, tau, steps = Box(-1, 1, (1,), float), Box(-1, 1, (1,)), np.zeros(2), 0

    def reset(self, *, seed=None, options=None):
        return np.zeros(1), {}

    def step(self, action):
        action *= 2
        self.steps += 1
        if self.steps > 200:
            raise OSError("the cable came loose")
        return np.zeros(1), -(action**2), True, False, {}


class Camera(Counted):
    observation_space = Box(0, 255, (8, 8, 3), np.uint8)


gymnasium.register("Counted-v0", Counted, reward_threshold=3)
gymnasium.register("Broken-v0", Counted, kwargs={"reward": np.nan})
gymnasium.register("Untidy-v0", Untidy)
gymnasium.register("Camera-v0", Camera)


def train(path, name, **settings):
    chosen = scenario.load(name, {key.replace("__", "."): value for key, value in settings.items()})
    procedures.train(folder := RunFolder.create(path, chosen, "train"), chosen, lambda _: None)
    return folder


def mean_return(env, policy, episodes=20):
    total = 0
    for seed in range(episodes):
        seen, ended = env.reset(seed=seed)[0], False
        while not ended:
            action = policy.act(seen)
            assert env.action_space.contains(action)
            seen, reward, *endings, _ = env.step(action)
            total, ended = total + reward, any(endings)
    return total / episodes


@pytest.mark.parametrize(
    ("name", "learner", "least"),
    [
        ("gym_cartpole_dqn", "dqn", 450),
        ("gym_cartpole_dqn", "ppo", 450),
        ("gym_cartpole_dqn", "reinforce", 450),
        ("pendulum_ddpg", "ddpg", -250),
    ],
)
def test_each_learner_saves_a_policy_that_earns_the_threshold(tmp_path, name, learner, least):
    folder = train(tmp_path, name, learner__type=learner, experiment__confirmations=20)
    assert folder.summary()["solved"]
    assert mean_return(gymnasium.make(folder.summary()["env"]), rl_control.load_policy(folder.policy)) > least


@pytest.mark.parametrize("learner", ["dqn", "ppo", "reinforce"])
def test_every_step_is_counted_with_several_copies_and_spaces_that_do_not_start_at_zero(tmp_path, learner):
    Counted.steps = 0
    settings = {"env__copies": 3, "experiment__test_every": 20, "learner__train_every": 20}
    summary = (
        folder := train(tmp_path, "acrobot_dqn", env__id="Counted-v0", learner__type=learner, **settings)
    ).summary()
    assert (summary["solved"], summary["validation_s"], summary["interaction_s"]) == (True, 300, Counted.steps)
    assert summary["env_steps"] == summary["experience_s"] == Counted.steps - 300
    assert [rl_control.load_policy(folder.policy).act(seen) for seen in (5, 6, 7)] == [-1, 0, 1]


def test_a_seed_fixes_the_run_and_the_episode_budget_is_exact(tmp_path):
    settings = {"experiment__test_every": 0, "experiment__max_episodes": 17}
    first, again, other = (
        train(tmp_path / str(index), "gym_cartpole_dqn", experiment__seed=seed, **settings)
        for index, seed in enumerate([1, 1, 2])
    )
    assert first.policy.read_bytes() == again.policy.read_bytes() != other.policy.read_bytes()
    summary = first.summary()
    assert (summary["status"], summary["episodes"]) == ("trained", 17)
    assert summary["best_mean_return"] == pytest.approx(summary["env_steps"] / 17)


@pytest.mark.parametrize(
    ("returns", "played", "passed"),
    [
        ([500] * 10, 10, True),
        ([100] + [500] * 9, 1, False),
        ([500, 500, 300] + [500] * 7, 3, False),
        ([900, 100] * 5, 2, False),
    ],
)
def test_a_test_ends_as_soon_as_it_fails_or_is_too_uneven_to_trust(returns, played, passed):
    plays, verdict = examine(iter([Play(0, total) for total in returns]).__next__, 475, 10)
    assert (len(plays), verdict) == (played, passed)


def test_the_history_keeps_a_spread_of_episodes_and_the_studys_objective():
    history = History()
    for index in range(1000):
        history.add(Play(index, -abs(index - 600.5), [0]), index)
    assert {0, 512, 999} <= set(history.plays) and len(history.plays) <= 33
    assert history.running_means().max() == -25


def test_a_policy_loads_and_acts_without_torch_or_numba(tmp_path):
    policy = train(tmp_path, "pendulum_ddpg", experiment__max_steps=700, experiment__test_every=0).policy
    code = "import rl_control, sys; print(rl_control.load_policy(sys.argv[1]).act([1, 0, 0]).shape, *sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, policy], text=True).split()
    assert printed[0] == "(1,)" and not {"torch", "numba"} & set(printed)
    for bad in ([1, 0], [1, 0, np.nan]):
        with pytest.raises(ValueError, match="3 finite numbers"):
            rl_control.load_policy(policy).act(bad)


def test_an_untidy_environment_is_learned_from_and_its_breakdown_loses_nothing(tmp_path):
    with pytest.raises(RunError, match="the cable came loose"):
        train(tmp_path, "acrobot_dqn", env__id="Untidy-v0", learner__forces=[-1, 0.25, 1])
    assert rl_control.load_policy(RunFolder(tmp_path).policy).act([0]) == [0.25]
    assert RunFolder(tmp_path).summary()["env_steps"] == 192


def test_a_solved_run_stays_solved_until_its_test_changes(tmp_path):
    folder = train(tmp_path, "acrobot_dqn", env__id="Counted-v0", experiment__test_every=20)
    before = folder.summary()
    procedures.train(folder, folder.scenario(), print)
    assert folder.summary() | {"compute_s": 0} == before | {"compute_s": 0}
    policy, more = folder.policy.read_bytes(), {"experiment.test_every": 0, "experiment.max_steps": 1000}
    procedures.train(folder, folder.scenario(more), print)
    assert (folder.summary()["status"], folder.summary()["validation_s"]) == ("trained", 0)
    assert folder.policy.read_bytes() != policy


def test_an_interrupt_inside_a_kernel_is_an_interrupt():
    inner, outer = SystemError(), SystemError()
    outer.__cause__ = inner
    with pytest.raises(SystemError), plain_interrupts():
        raise outer
    inner.__cause__ = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt), plain_interrupts():
        raise outer


def test_an_environment_that_gives_nan_faults_the_run(tmp_path):
    with pytest.raises(RunError, match="not finite"):
        train(tmp_path, "acrobot_dqn", env__id="Broken-v0")
    assert not RunFolder(tmp_path).policy.exists()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("acrobot_dqn", {"env.id": "cartpole-v1"}, "did you mean 'CartPole-v1'"),
        ("acrobot_dqn", {"env.id": "no_such_module:Thing-v0"}, "cannot make"),
        ("acrobot_dqn", {"env.id": "Camera-v0"}, "observations must be vectors"),
        ("acrobot_dqn", {"env.id": "Pendulum-v1"}, "DQN needs discrete actions"),
        ("acrobot_dqn", {"env.id": "Pendulum-v1", "learner.forces": [-3, 3]}, "from -2 to 2"),
        ("acrobot_dqn", {"learner.forces": [-1, 1]}, "discrete actions of its own"),
        ("acrobot_dqn", {"learner.type": "ddpg"}, "DDPG needs continuous actions"),
        ("acrobot_dqn", {"learner.type": "pilco"}, "is not dqn, ppo, ddpg, reinforce"),
        ("acrobot_dqn", {"learner.hidden": [2048] * 3}, "the limit is 5,000,000"),
        ("acrobot_dqn", {"learner.memory": 10**8}, "2 GiB"),
        ("acrobot_dqn", {"learner.hidden": 64}, "a list, in square brackets"),
        ("cartpole_dqn", {"learner.type": "ddpg"}, "empty any learner.forces"),
        ("cartpole", {"learner.type": "dqn"}, "list learner.forces"),
        ("cartpole_dqn", {"learner.forces": [1, 1]}, "all different"),
        ("cartpole_dqn", {"learner.forces": [-11, 11]}, "from -10 to 10"),
    ],
)
def test_a_pairing_that_cannot_work_is_refused_at_the_start(name, settings, message):
    with pytest.raises(InputError, match=message):
        check_plant(scenario.load(name, settings), simulated=True)
