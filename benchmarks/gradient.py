"""One particle gradient: ours beside eager autograd on the same objective, and its cost as the data grow."""

from collections.abc import Sequence

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.autograd_reference import autograd_gradient
from benchmarks.common import FIRST_SEED, explored, median_time
from rl_control.core.episode import Episode
from rl_control.experiment import scenario as scenarios
from rl_control.learners.pilco.imagination import Imagination
from rl_control.learners.pilco.objective import Objective
from rl_control.learners.pilco.plans import planned_policies

SAMPLES, TRIAL, STEPS = (60, 300, 1020, 3000), 60, 60


def compare(scenario: scenarios.Scenario, episodes: Sequence[Episode]) -> str:
    task, settings, rng = scenario.make_task(), scenario.learner, np.random.default_rng(FIRST_SEED)
    model = scenario.make_fitter().fit(episodes, scenario.model)
    world = Imagination(model, task, episodes)
    objective = Objective(task, scenario.guard.envelope(scenario.plant, 0.05), world.scales, settings.effort_weight)
    policy = planned_policies(world, None, task.channels.position_limits, 3, rng)[1][0]
    particles = world.training(STEPS, settings.particles, rng)

    ours = median_time(lambda: objective.gradient(policy, particles, settings.adjoint_clip), 50)
    drawing = median_time(lambda: world.training(STEPS, settings.particles, rng), 20)
    found = f"ours {1e3 * ours:.2f} ms (drawing particles: {1e3 * drawing:.2f} ms)"
    if scenario.model.kernel != "harmonic":
        return found
    eager = median_time(lambda: autograd_gradient(objective, model, policy, particles), 5)
    return f"{found}; eager autograd {1e3 * eager:.0f} ms, {eager / ours:.1f}x"


def main() -> None:
    torch.set_num_threads(1)
    for name, kernel in (("cartpole", "harmonic"), ("double_cartpole", "harmonic"), ("cartpole", "mechanical")):
        scenario = scenarios.load(name, {"model.kernel": kernel, "experiment.seed": FIRST_SEED})
        episodes = [episode for episode, _ in explored(scenario, max(SAMPLES) // TRIAL, TRIAL, 0.7)]
        with threadpool_limits(1):
            for count in SAMPLES:
                print(f"{name}, {kernel}, {count} samples: {compare(scenario, episodes[: count // TRIAL])}")


if __name__ == "__main__":
    main()
