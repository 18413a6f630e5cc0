"""The time to reach our best validation error on real data, beside the same model through torchdiffeq and Adam."""

import time
from collections.abc import Callable

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torchdiffeq import odeint

from benchmarks.pinn_reference import field_of
from benchmarks.real_data import DATA, SETS
from rl_control.experiment.recorded import episodes_in
from rl_control.experiment.scenario import load_for_fitting
from rl_control.models import windows
from rl_control.models.pinn.fitter import structure_of
from rl_control.models.pinn.identification import prepared
from rl_control.models.pinn.predictions import Predictions
from rl_control.models.pinn.structure import Structure
from rl_control.models.pinn.training import train
from rl_control.models.pinn.weights import Weights

PATIENCE = 15  # times our own, after which the peer is stopped
STEPS, SHORT = 50, 7


class Watched(Predictions):
    """Notes when each score was reached."""

    log: list[tuple[float, float]]

    def rescale(self, vector: torch.Tensor) -> float:
        self.log.append((super().rescale(vector), time.process_time()))
        return self.log[-1][0]


def through_torchdiffeq(
    field: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], state: torch.Tensor, inputs: torch.Tensor, dt: float
) -> torch.Tensor:
    span, states = torch.tensor([0.0, dt], dtype=state.dtype), []
    for held in inputs:
        states.append(state := odeint(lambda _, x, u=held: field(x, u), state, span, method="rk4")[1])
    return torch.stack(states)


def with_adam(
    structure: Structure,
    weights: Weights,
    training: list[windows.Piece],
    validation: Predictions,
    goal: float,
    rate: float,
    seconds: float,
) -> tuple[float, float]:
    """Short windows for the first third of the time, as ours has. The time spent on validation is not counted."""
    vector, spent, best = weights.start.clone().requires_grad_(), 0.0, np.inf
    optimiser = torch.optim.Adam([vector], rate)
    cuts = {
        steps: [
            torch.tensor(part)
            for part in windows.cut(windows.starts(training, max(1, steps // 8), 1, 600), steps, weights.memory)
        ]
        for steps in (SHORT, STEPS)
    }
    for update in range(1, 10**6):
        started, (states, commands, valid) = time.process_time(), cuts[SHORT if spent < seconds / 3 else STEPS]
        inputs = weights.acting(commands, vector.detach()[weights.timing])
        errors = through_torchdiffeq(field_of(structure, weights, vector), states[0], inputs, weights.dt) - states[1:]
        squares = (errors * valid[1:, None]).square().mean(dim=0)
        optimiser.zero_grad()
        torch.log1p(squares / (4 * squares.detach().quantile(2 / 3, dim=1, keepdim=True))).mean().backward()
        optimiser.step()
        spent += time.process_time() - started
        if update % 5 == 0:
            best = min(best, validation.rescale(vector.detach().clone()))
        if best <= goal or spent > seconds:
            break
    return spent, best


def compare(name: str) -> None:
    scenario = load_for_fitting(name, {"task.dt": 0.01, "model.gain_doubt": 1})
    episodes = episodes_in([DATA / path for path in SETS[name][0]], scenario, len)
    structure, (training, held) = structure_of(scenario.plant, scenario.model), windows.split(episodes, STEPS)
    for _ in range(2):  # the first loads the kernels
        started = time.process_time()
        with torch.inference_mode():
            weights, penalties = prepared(structure, episodes, scenario.task.dt)
            validation = Watched(weights, held, STEPS)
            validation.log = []
            goal = validation.rescale(train(weights, penalties, training, STEPS, validation)[1])
    own = next(when for score, when in validation.log if score <= goal + 1e-9) - started
    print(f"{name}: a validation score of {goal:.3f} in {own:.2f} s")
    weights = prepared(structure, episodes, scenario.task.dt)[0]
    for rate in (0.03, 0.1, 0.3):
        spent, best = with_adam(
            structure, weights, training, Predictions(weights, held, STEPS), goal, rate, PATIENCE * own
        )
        print(
            f"  torchdiffeq, Adam at {rate}: {best:.3f} in {spent:.1f} s, {'over ' * (best > goal)}{spent / own:.1f}x"
        )


def main() -> None:
    if not DATA.exists():
        return print("skipped: ../shared is absent")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        compare("quanser_cartpole")
        compare("dfki_double_pendulum")


if __name__ == "__main__":
    main()
