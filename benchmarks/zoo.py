"""Stable-Baselines3 with the settings of RL Baselines3 Zoo 2.9, tested by our own rule and on our schedule."""

import time
from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
import stable_baselines3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import VecNormalize

from rl_control.experiment.env_history import Play
from rl_control.experiment.env_loop import examine
from rl_control.experiment.env_scenario import PlaySettings


@dataclass(frozen=True)
class Recipe:
    algorithm: str
    env: str
    threshold: float
    steps: int
    options: dict[str, Any]
    copies: int = 1
    normalised: bool = False


def _dqn(**options: Any) -> dict[str, Any]:
    return {"gamma": 0.99, "policy_kwargs": {"net_arch": [256, 256]}, **options}


RECIPES = {
    "DQN, CartPole": Recipe("dqn", "CartPole-v1", 475, 50_000, _dqn(
        learning_rate=2.3e-3, batch_size=64, buffer_size=100_000, learning_starts=1000, target_update_interval=10,
        train_freq=256, gradient_steps=128, exploration_fraction=0.16, exploration_final_eps=0.04,
    )),
    "DQN, Acrobot": Recipe("dqn", "Acrobot-v1", -100, 100_000, _dqn(
        learning_rate=6.3e-4, batch_size=128, buffer_size=50_000, learning_starts=0, target_update_interval=250,
        train_freq=4, gradient_steps=4, exploration_fraction=0.12, exploration_final_eps=0.1,
    )),
    "PPO, CartPole": Recipe("ppo", "CartPole-v1", 475, 100_000, {
        "n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20,
        "learning_rate": lambda left: 1e-3 * left, "clip_range": lambda left: 0.2 * left,
    }, copies=8),
    "PPO, Acrobot": Recipe("ppo", "Acrobot-v1", -100, 1_000_000, {
        "n_steps": 256, "gae_lambda": 0.94, "gamma": 0.99, "n_epochs": 4,
    }, copies=16, normalised=True),
    "DDPG, Pendulum": Recipe("ddpg", "Pendulum-v1", -200, 20_000, {
        "gamma": 0.98, "buffer_size": 200_000, "learning_starts": 10_000, "learning_rate": 1e-3, "train_freq": 1,
        "gradient_steps": 1, "action_noise": NormalActionNoise(np.zeros(1), np.full(1, 0.1)),
        "policy_kwargs": {"net_arch": [400, 300]},
    }),
}  # fmt: skip


@dataclass(frozen=True)
class Outcome:
    """CPU times leave tests out, and so do the steps. The last two count from when learning began."""

    solved: bool
    steps: int
    seconds: float
    learning_steps: int
    learning_seconds: float


def make(recipe: Recipe, seed: int) -> Any:
    envs = make_vec_env(recipe.env, recipe.copies, seed)
    envs = VecNormalize(envs, gamma=recipe.options["gamma"]) if recipe.normalised else envs
    return getattr(stable_baselines3, recipe.algorithm.upper())(
        "MlpPolicy", envs, seed=seed, device="cpu", **recipe.options
    )


def play(env: gymnasium.Env[Any, Any], act: Any, seed: int) -> Play:
    episode, seen, ended = Play(seed), env.reset(seed=seed)[0], False
    while not ended:
        seen, reward, over, truncated, _ = env.step(act(seen))
        episode.total, ended = episode.total + float(reward), over or truncated
    return episode


def run(recipe: Recipe, model: Any, seed: int) -> Outcome:
    """Until a test is passed, or the Zoo's steps are used up. No policy is tested twice, or before learning."""
    env, rng, rule = gymnasium.make(recipe.env), np.random.default_rng(seed), PlaySettings()
    waiting, solved, tested, testing, began = getattr(model, "learning_starts", 0), False, (0, 0), 0.0, None

    def act(seen: Any) -> Any:
        seen = model.env.normalize_obs(seen) if recipe.normalised else seen
        return model.predict(seen, deterministic=True)[0]

    def test() -> None:
        nonlocal solved, tested, testing
        before, tested = time.process_time(), (model.num_timesteps, model._n_updates)
        solved = examine(lambda: play(env, act, int(rng.integers(2**63))), recipe.threshold, rule.confirmations)[1]
        testing += time.process_time() - before

    def go_on(*_: Any) -> bool:
        nonlocal began
        if began is None and model.num_timesteps > waiting:
            began = time.process_time()
        if model.num_timesteps - tested[0] >= rule.test_every and model._n_updates > tested[1]:
            test()
        return not solved

    started = time.process_time()
    model.learn(recipe.steps, go_on)
    if not solved:
        test()
    ended, steps = time.process_time() - testing, model.num_timesteps
    return Outcome(solved, steps, ended - started, steps - waiting, ended - (began or started))


def sized_as(recipe: Recipe, ours: Any) -> Recipe:
    """A short run with the networks, batches and schedule of our settings, which no test ends."""
    options = recipe.options | {"batch_size": ours.batch_size}
    if recipe.algorithm == "ppo":
        options |= {"n_steps": ours.train_every, "n_epochs": ours.epochs}
    else:
        options |= {"policy_kwargs": {"net_arch": list(ours.hidden)}, "learning_starts": 0}
        options |= {"train_freq": ours.train_every, "gradient_steps": ours.updates}
    return replace(recipe, threshold=np.inf, steps=2048, options=options, copies=1)


def as_ours(recipe: Recipe, model: Any) -> dict[str, Any]:
    """Our settings for the same work: the same networks, batches, and gradient steps for each step."""
    learner = {"type": recipe.algorithm, "batch_size": model.batch_size, "discount": model.gamma}
    learner |= {"learning_rate": model.lr_schedule(1), "normalise": recipe.normalised}
    if recipe.algorithm == "ppo":
        learner |= {"hidden": model.policy.net_arch["pi"], "train_every": model.n_steps * recipe.copies}
        learner |= {"epochs": model.n_epochs, "trace_decay": model.gae_lambda, "clip": model.clip_range(1)}
    else:
        every, updates = model.train_freq.frequency, model.gradient_steps
        learner |= {"hidden": model.policy.net_arch, "train_every": every, "updates": updates}
        learner |= {"memory": model.buffer_size, "random_episodes": 0, "lookahead": 1}
    if recipe.algorithm == "dqn":
        learner |= {"double": False, "huber": 1.0, "final_exploration": model.exploration_final_eps}
        learner |= {"target_every": max(model.target_update_interval, every) * updates // every}
    if recipe.algorithm == "ddpg":
        learner |= {"exploration": 0.1, "target_rate": model.tau}
    return {f"learner.{key}": value for key, value in learner.items()} | {"env.copies": recipe.copies}
