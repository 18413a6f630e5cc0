"""A simulated double pendulum: rollout error against the number of trajectories, for each level of knowledge."""

import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks import model_peers
from benchmarks.common import FIRST_SEED, scratch
from benchmarks.model_peers import Data, errors_of, integrated, ours, scored_windows
from rl_control.control.exploration import random_inputs
from rl_control.core.arrays import Array, rms
from rl_control.core.episode import Episode
from rl_control.models.pinn.fitter import PinnFitter
from rl_control.models.pinn.settings import KNOWLEDGE, PinnSettings
from rl_control.plants.double_pendulum import DoublePendulum

DT, STEPS, AMOUNTS = 0.01, 300, (1, 3, 10, 100)
TRUTH = DoublePendulum(centres=(0.3, 0.2), inertias=(0.02, 0.015), damping=(0.02, 0.01))
BELIEF = (
    DoublePendulum()
)  # for the level that identifies the constants; the others read only what they are said to know
PEERS = {"neural ODE": model_peers.neural_ode, "PySINDy": model_peers.sindy}


def true_field(state: Array, torques: Array) -> Array:
    """With a drag and a Stribeck hump that the plant's equations lack, so that friction must be learned."""
    drag = 0.004 * state[2:] * np.abs(state[2:]) + 0.03 * state[2:] / (1 + state[2:] ** 2)
    return np.vstack([state[2:], TRUTH.acceleration(state[:2], state[2:], torques - drag, np)])


def trajectories(count: int, seed: int) -> list[Episode]:
    """Without noise, as in the paper: from random starts, under small random torques."""
    rng = np.random.default_rng(seed)
    starts, torques = rng.uniform(-1, 1, (4, count)), 0.5 * random_inputs((STEPS, 2, count), DT, rng)
    states = np.concatenate([starts[None], integrated(true_field, DT, 0.001)(starts, torques)])
    return [Episode(states[..., k], torques[..., k], states[..., k], recorded=True) for k in range(count)]


def error(name: str, amount: int, seed: int, changes: dict[str, Any]) -> tuple[float, dict[str, float]]:
    """The RMSE of both angles over rollouts of 1 s, on 30 other trajectories; and the mean violations."""
    torch.set_num_threads(1)
    episodes, violations = trajectories(max(AMOUNTS), seed)[:amount], {}
    with threadpool_limits(1):
        if name in PEERS:
            predict = PEERS[name](Data(episodes, TRUTH.space, DT, 50))
        else:
            fitter = PinnFitter(TRUTH.channels, DT)
            fitter.plant = BELIEF if name == "physics" else TRUTH
            settings = {"knowledge": name, "symmetric": True, "residual": 0.0, "rounds": 20, "windows": 400}
            model = fitter.fit(episodes, PinnSettings(**settings | changes))
            predict, violations = ours(model), {key: one["mean"] for key, one in model.findings["violations"].items()}
    return float(rms(errors_of(predict, scored_windows(trajectories(30, seed + 500), 100, 50))[:2])), violations


def main(seed: int) -> None:
    cases = [(name, amount, seed, {}) for name in (*PEERS, *KNOWLEDGE) for amount in AMOUNTS]
    cases += [(name, 3, seed, {"constrained": False}) for name in ("mass_matrix", "kinematics")]
    figure, curves = Figure(figsize=(7, 4.2), layout="constrained"), {}
    with ProcessPoolExecutor(2) as pool:
        for (name, amount, _, changes), (found, violations) in zip(
            cases, pool.map(error, *zip(*cases, strict=True)), strict=True
        ):
            shown = "".join(f"; {key} violated by {value:.2g}" for key, value in violations.items())
            print(f"{name}{', unconstrained' * bool(changes)}, {amount} trajectories: {found:.3g} rad{shown}")
            curves.setdefault(name, []).extend([] if changes else [found])
    axes = figure.subplots()
    for name, errors in curves.items():
        axes.loglog(AMOUNTS, errors, "s--" if name in PEERS else "o-", label=name)
    axes.set(xlabel="trajectories of 3 s", ylabel="RMSE of the angles over 1 s, rad")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path := scratch() / "knowledge.png", dpi=110)
    print(path)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else FIRST_SEED)
