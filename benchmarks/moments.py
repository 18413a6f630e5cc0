"""Moment matching: one gradient beside TorchRL's, its cost as the data grow, and learning over seeds.

Name `speed`, `flatness` or `learning` to run only those parts.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import torch
from tensordict import TensorDict
from threadpoolctl import threadpool_limits
from torchrl.modules import GPWorldModel, RBFController
from torchrl.objectives import ExponentialQuadraticCost

from benchmarks.common import FIRST_SEED, command, explored, median_time, read, trained
from rl_control.core.episode import Episode
from rl_control.experiment import scenario as scenarios
from rl_control.learners.pilco.moments.rollout import Rollout
from rl_control.learners.pilco.moments.search import random_policy

SIZES = (60, 60), (200, 50)  # transitions, and steps in the horizon
SAMPLES = 100, 300, 1000, 3000
SEEDS = range(2 * FIRST_SEED, 2 * FIRST_SEED + 5)
SCENARIO = scenarios.load("cartpole", {"learner.propagation": "moments", "experiment.seed": FIRST_SEED})
_TRIAL = 20  # steps
# Time spent waiting for a core would count most against the longer work.
cpu_time = partial(median_time, clock=time.process_time)


@cache
def random_trials(samples: int) -> list[Episode]:
    return [episode for episode, _ in explored(SCENARIO, samples // _TRIAL, _TRIAL)]


def our_gradient(episodes: list[Episode], steps: int, points: int) -> Callable[[], object]:
    changes = {"task.horizon": steps * SCENARIO.task.dt, "model.max_points": points, "model.max_delay": 0}
    scenario, start = SCENARIO.changed(changes), np.zeros(4)
    model, task = scenario.make_fitter().fit(episodes, scenario.model), scenario.make_task()
    settings, rng = scenario.learner.moments, np.random.default_rng(FIRST_SEED)
    policy = random_policy(task, start, model.features.scales[:4], settings.bases, rng)
    rollout = Rollout(model, task, scenario.guard.envelope(scenario.plant, scenario.task.dt), policy, settings)
    return lambda: rollout.gradient(policy, start, 1e-4 * np.eye(4))


def torchrl_gradient(episodes: list[Episode], steps: int) -> Callable[[], None]:
    def stacked(pick: Callable[[Episode], np.ndarray]) -> torch.Tensor:
        return torch.tensor(np.vstack([pick(episode) for episode in episodes]))

    data = {
        "observation": stacked(lambda episode: episode.states[:-1]),
        "action": stacked(lambda episode: episode.inputs),
        ("next", "observation"): stacked(lambda episode: episode.states[1:]),
    }
    model, policy = GPWorldModel(4, 1), RBFController(4, 1, max_action=10.0, n_basis=SCENARIO.learner.moments.bases)
    model.fit(TensorDict(data, [len(data["action"])]))
    model.eval().requires_grad_(False)
    cost = ExponentialQuadraticCost(target=torch.tensor([0, np.pi, 0, 0]))

    def gradient() -> None:
        belief, total = {"mean": torch.zeros(1, 4), "var": 1e-4 * torch.eye(4)[None]}, 0
        for _ in range(steps):
            action = dict(zip(("mean", "var", "cross_covariance"), policy(belief["mean"], belief["var"]), strict=True))
            belief = model(TensorDict({"observation": belief, "action": action}, [1]))["next", "observation"]
            total = total + cost(TensorDict({"observation": belief}, [1]))["loss_cost"]
        total.backward()

    return gradient


def speed() -> None:
    """Both keep every sample as a point of the GP."""
    for count, steps in SIZES:
        ours = cpu_time(our_gradient(random_trials(count), steps, count), 50)
        peer = cpu_time(torchrl_gradient(random_trials(count), steps), 3)
        print(
            f"{count} points, {steps} steps: ours {1e3 * ours:.1f} ms; TorchRL {1e3 * peer:.0f} ms, {peer / ours:.0f}x"
        )


def flatness() -> None:
    points, steps = SCENARIO.model.max_points, SCENARIO.task.steps
    gradients = [our_gradient(random_trials(count), steps, points) for count in SAMPLES]
    rounds = [[cpu_time(gradient, 3) for gradient in gradients] for _ in range(10)]  # in turn, to share any drift
    for count, seconds in zip(SAMPLES, np.median(rounds, axis=0), strict=True):
        print(f"{count} samples at {points} points, {steps} steps: {1e3 * seconds:.1f} ms")


def learning() -> None:
    for seed in SEEDS:
        folder = trained("cartpole", seed, "learner.propagation=moments")
        command("evaluate", folder)
        result = read(folder / "summary.json") | read(folder / "evaluation.json")
        print(
            f"seed {seed}: {result['successes']} of {result['starts']} from {result['experience_s']:g} s; "
            f"solved: {result['solved']}; compute {result['compute_s']:.0f} s"
        )


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)  # in float32, TorchRL cannot factorise these data
    parts = {part.__name__: part for part in (speed, flatness, learning)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
