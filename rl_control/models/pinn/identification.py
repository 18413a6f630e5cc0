"""From episodes to a physics-informed model, with a posterior and bands that are calibrated on held-out blocks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rl_control.core.arrays import Array, rms
from rl_control.core.episode import Episode
from rl_control.models import scoring, windows
from rl_control.models.pinn.model import PinnModel
from rl_control.models.pinn.penalties import Penalties
from rl_control.models.pinn.predictions import Predictions
from rl_control.models.pinn.structure import Structure
from rl_control.models.pinn.tracing import Trace
from rl_control.models.pinn.training import Problem, train
from rl_control.models.pinn.weights import Weights
from rl_control.models.transition import periods
from rl_control.plants.base import Plant

_SAMPLES = 4000
_NEGLIGIBLE_DELAY = 0.05  # of a step; any delay makes the state that PILCO carries longer


def prepared(structure: Structure, episodes: Sequence[Episode], dt: float) -> tuple[Weights, Penalties]:
    trace, rng, plant = Trace(structure), np.random.default_rng(0), structure.plant
    sample = windows.cut(windows.starts(windows.whole(episodes), 1, 1, _SAMPLES), 1, 0)
    points = np.vstack([sample.states[0], sample.commands[0]])
    trace.scale_to(points, np.quantile(np.abs(sample.states[1] - sample.states[0]), 0.8, axis=1) / dt + 1e-3)
    delay = min(getattr(plant, "delay", 0.0) or dt / 4, structure.settings.max_delay)
    weights = Weights(trace, dt, (delay, getattr(plant, "lag", 0.0)), rng)
    return weights, Penalties(weights, points, rng)


@torch.inference_mode()
def identify(structure: Structure, episodes: Sequence[Episode], dt: float) -> PinnModel:
    weights, penalties = prepared(structure, episodes, dt)
    steps = max(1, round(structure.settings.horizon / dt))
    training, validation = windows.split(episodes, steps)
    problem, vector = train(weights, penalties, training, steps, Predictions(weights, validation, steps))

    # What the held-out blocks say of the bands is taken before they too are learned from.
    held_out = scoring.calibration(_model(structure, problem, vector, episodes), validation, steps)
    problem = replace(problem, predictions=Predictions(weights, windows.whole(episodes), steps))
    vector = problem.descend(vector, 6)
    model = _model(structure, problem, vector, episodes)
    # That model's posterior may be far wider than this one's, whose bands must at least hold its own data.
    model.arrays["calibration"] = np.maximum(held_out, scoring.calibration(model, windows.whole(episodes), steps))
    model.manifest["violations"] = problem.penalties.violations(vector)
    return model


def _model(structure: Structure, problem: Problem, vector: Tensor, episodes: Sequence[Episode]) -> PinnModel:
    """The posterior is Laplace's, over the constants and the outer weights."""
    weights, plant, dt = problem.weights, structure.plant, problem.weights.dt
    hessian, kept = problem.expansion(vector, torch.float64)[1].numpy(), np.r_[: weights.inner.start, weights.outer]
    sizes = np.sqrt(hessian.diagonal()[kept])
    curvatures, directions = np.linalg.eigh(hessian[np.ix_(kept, kept)] / sizes / sizes[:, None])
    root = directions / np.sqrt(np.maximum(curvatures, 1e-14)) / sizes[:, None]
    constants = _constants(weights, vector, np.linalg.norm(root[: weights.inner.start], axis=1))

    field, (delay, lag) = weights.field(vector), weights.delay_and_lag(vector[weights.timing])
    found = None if getattr(plant, "delay", 0) else constants.get("delay")  # one that the user stated always stays
    if found and (delay < _NEGLIGIBLE_DELAY * dt or found["interval"][0] < delay / 4):
        delay = found["value"] = found["interval"][0] = 0.0
    states = len(plant.space.states)
    arrays = weights.trace.tapes(vector[weights.constants].numpy())._asdict() | {
        "inner": field.inner.numpy(),
        "outer": field.outer.numpy(),
        "outer_places": weights.outer_places,
        "posterior": np.delete(root, weights.timing, axis=0),
        "disturbance": np.zeros(states),
        "noise": np.zeros(states),
        "calibration": np.ones(states),
    }
    memory = min(weights.memory, periods(delay + 5 * lag, dt))
    manifest: dict[str, Any] = {
        "dt": dt,
        "delay": delay,
        "lag": lag,
        "memory": memory,
        "substeps": structure.settings.substeps(dt),
    }
    manifest |= {"constants": constants, "space": vars(plant.space)}
    model = PinnModel(manifest | ({"channels": plant.channels.to_json()} if isinstance(plant, Plant) else {}), arrays)
    _estimate_noise(model, episodes)
    return model


def _constants(weights: Weights, vector: Tensor, deviations: Array) -> dict[str, dict[str, Any]]:
    def named(parameters: Tensor) -> dict[str, float]:
        timing = zip(("delay", "lag"), weights.delay_and_lag(parameters[weights.timing]), weights.guesses, strict=True)
        return weights.trace.values(parameters.numpy()) | {name: value for name, value, guess in timing if guess}

    centre, units = vector[: len(deviations)], {name: one.unit for name, one in weights.trace.constants.items()}
    low, value, high = (named(centre + reach * torch.tensor(deviations)) for reach in (-1.96, 0, 1.96))
    return {
        name: {
            "value": float(value[name]),
            "deviation": float(high[name] - low[name]) / 3.92,
            "interval": [float(low[name]), float(high[name])],
            "unit": units.get(name, "s"),
        }
        for name in value
    }


def _estimate_noise(model: PinnModel, episodes: Sequence[Episode]) -> None:
    """A step's error is the disturbance and two errors of measurement, of which the next step's error shares one."""
    pieces = windows.whole(episodes)
    steps = min(4, max(last for _, _, last in pieces))
    cut = windows.cut(windows.starts(pieces, 1, steps, _SAMPLES), steps, model.memory)
    errors = [
        model.paths(cut.states[step], cut.commands[step : step + model.memory + 1])[0] - cut.states[step + 1]
        for step in range(steps)
    ]
    most = 5 * np.quantile(np.abs(errors), 0.8, axis=(0, 2))[:, None]
    clipped = np.clip(np.nan_to_num(errors), -most, most)
    single, summed = rms(clipped, axis=2).mean(axis=0) ** 2, rms(clipped.sum(axis=0), axis=1) ** 2
    disturbance = np.clip((summed - single) / max(steps - 1, 1), 0.01 * single, None)
    model.arrays["disturbance"] = np.sqrt(disturbance)
    model.arrays["noise"] = np.sqrt(np.maximum(single - disturbance, 0.01 * single) / 2)
