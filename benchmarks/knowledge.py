"""A simulated double pendulum: rollout error against the number of trajectories, for each level of knowledge."""

from functools import cache
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import scratch
from benchmarks.model_peers import Data, errors_of, integrated, ours, scored_windows
from benchmarks.repeats import FREE, PEERS, Figures, mean_violations, measured, print_ratio
from rl_control.control.exploration import random_inputs
from rl_control.core.arrays import Array, rms
from rl_control.core.episode import Episode
from rl_control.models.pinn.fitter import PinnFitter
from rl_control.models.pinn.settings import KNOWLEDGE, PinnSettings
from rl_control.plants.double_pendulum import DoublePendulum

DT, STEPS, AMOUNTS = 0.01, 300, (1, 3, 10, 100)
TRUTH = DoublePendulum(centres=(0.3, 0.2), inertias=(0.02, 0.015), damping=(0.02, 0.01))
# For the level that identifies the constants; the others read only what they are said to know.
BELIEF = DoublePendulum()


def true_field(state: Array, torques: Array) -> Array:
    """With a drag and a Stribeck hump that the plant's equations lack, so that friction must be learned."""
    drag = 0.004 * state[2:] * np.abs(state[2:]) + 0.03 * state[2:] / (1 + state[2:] ** 2)
    return np.vstack([state[2:], TRUTH.acceleration(state[:2], state[2:], torques - drag, np)])


@cache
def trajectories(count: int, seed: int) -> list[Episode]:
    """Without noise, as in the paper: from random starts, under small random torques."""
    rng = np.random.default_rng(seed)
    starts, torques = rng.uniform(-1, 1, (4, count)), 0.5 * random_inputs((STEPS, 2, count), DT, rng)
    states = np.concatenate([starts[None], integrated(true_field, DT, 0.001)(starts, torques)])
    return [Episode(states[..., k], torques[..., k], states[..., k], recorded=True) for k in range(count)]


def measure(name: str, amount: int, seed: int) -> Figures:
    """The RMSE of both angles over rollouts of 1 s, on 30 other trajectories; and the mean violations."""
    episodes, violations = trajectories(max(AMOUNTS), seed)[:amount], {}
    if name in PEERS:
        predict = PEERS[name](Data(episodes, TRUTH.space, DT, 50))
    else:
        fitter, level = PinnFitter.of(BELIEF if name == "physics" else TRUTH, DT), name.removesuffix(FREE)
        settings = {"symmetric": True, "residual": 0.0, "rounds": 20, "windows": 400}
        model = fitter.fit(episodes, PinnSettings(knowledge=level, constrained=name == level, **settings))
        predict, violations = ours(model), mean_violations(model)
    errors = errors_of(predict, scored_windows(trajectories(30, seed + 500), 100, 50))
    return {"error": float(rms(errors[:2])), **violations}


def main() -> None:
    claimed = [("neural ODE", 3), ("neural ODE", 100), ("mass_matrix" + FREE, 3)]
    claimed += [(level, amount) for level in ("physics", "mass_matrix") for amount in (1, 3)]
    found = measured(measure, claimed, [*product((*PEERS, *KNOWLEDGE), AMOUNTS), ("kinematics" + FREE, 3)])
    for level in ("physics", "mass_matrix"):
        print_ratio(found, "error", ("neural ODE", 3), (level, 3))
        print_ratio(found, "error", ("neural ODE", 100), (level, 1))
    for level in ("mass_matrix", "kinematics"):
        print_ratio(found, "symmetry", (level + FREE, 3), (level, 3))

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for name in (*PEERS, *KNOWLEDGE):
        errors = [found[name, amount][0]["error"] for amount in AMOUNTS]
        axes.loglog(AMOUNTS, errors, "s--" if name in PEERS else "o-", label=name)
    axes.set(xlabel="trajectories of 3 s", ylabel="RMSE of the angles over 1 s, rad")
    axes.set_xticks(AMOUNTS, map(str, AMOUNTS))
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path := scratch() / "knowledge.png", dpi=110)
    print(path)


if __name__ == "__main__":
    main()
