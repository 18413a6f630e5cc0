"""One policy gradient: ours, eager autograd on the same objective, and TorchRL's PILCO on the same data.

TorchRL matches moments where we follow particles, so the two estimate the expected cost in different ways.
"""

import warnings
from collections.abc import Callable

import numpy as np
import torch
from tensordict import TensorDict
from threadpoolctl import threadpool_limits
from torchrl.modules import GPWorldModel, RBFController
from torchrl.objectives import ExponentialQuadraticCost

import rl_control
from benchmarks.autograd_reference import autograd_gradient
from benchmarks.common import FIRST_SEED, median_time, trained
from rl_control.core.episode import Episode
from rl_control.experiment.run_folder import RunFolder
from rl_control.learners.pilco.imagination import Imagination
from rl_control.learners.pilco.objective import Objective

SIZES = (200, 50), (60, 60), (300, 60)  # transitions, and steps in the horizon


def first(episodes: list[Episode], count: int) -> list[Episode]:
    kept = []
    for episode in episodes:
        if steps := min(episode.steps, count - sum(part.steps for part in kept)):
            kept.append(Episode(episode.states[: steps + 1], episode.inputs[:steps], episode.observed[: steps + 1]))
    return kept


def torchrl_gradient(episodes: list[Episode], steps: int) -> Callable[[], None]:
    def stacked(pick: Callable[[Episode], np.ndarray]) -> torch.Tensor:
        return torch.tensor(np.vstack([pick(episode) for episode in episodes]))

    data = {
        "observation": stacked(lambda episode: episode.states[:-1]),
        "action": stacked(lambda episode: episode.inputs),
        ("next", "observation"): stacked(lambda episode: episode.states[1:]),
    }
    model, policy = GPWorldModel(4, 1), RBFController(4, 1, max_action=10.0, n_basis=24)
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


def compare(folder: RunFolder, count: int, steps: int) -> None:
    scenario, rng = folder.scenario({"task.horizon": steps * 0.05}), np.random.default_rng(FIRST_SEED)
    episodes = first([record.episode for record in folder.trials()], count)
    task, policy = scenario.make_task(), rl_control.load_policy(folder.policy)
    model = scenario.make_fitter().fit(episodes, scenario.model)
    world, settings = Imagination(model, task, episodes), scenario.learner
    objective = Objective(task, scenario.guard.envelope(scenario.plant, 0.05), world.scales, settings.effort_weight)
    particles = world.training(settings.particles, rng)

    ours = median_time(lambda: objective.gradient(policy, particles, settings.adjoint_clip), 200)
    drawing = median_time(lambda: world.training(settings.particles, rng), 50)
    eager = median_time(lambda: autograd_gradient(objective, model, policy, particles), 20)
    peer = median_time(torchrl_gradient(episodes, steps), 3)
    print(
        f"{count} points, {steps} steps, {settings.particles} particles: ours {1e3 * ours:.2f} ms "
        f"(drawing particles: {1e3 * drawing:.2f} ms); eager autograd {1e3 * eager:.1f} ms, {eager / ours:.1f}x; "
        f"TorchRL {1e3 * peer:.0f} ms, {peer / ours:.0f}x"
    )


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)  # in float32, TorchRL cannot factorise these data
    folder = RunFolder(trained("cartpole", FIRST_SEED))
    with threadpool_limits(1):
        for count, steps in SIZES:
            compare(folder, count, steps)


if __name__ == "__main__":
    main()
