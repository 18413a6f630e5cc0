"""How well a model predicts episodes, open loop, from their measured states."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_control.core.arrays import Array, rms
from rl_control.core.episode import Episode
from rl_control.core.errors import InputError
from rl_control.models import windows
from rl_control.models.base import Model

_STARTS, _MOST = 5, 1000  # windows that begin within the length of one, and in all
_MOST_BANDED, _MOST_CALIBRATED, _MOST_SHOWN = 250, 100, 24


def steps_of(window: float, dt: float, episodes: Sequence[Episode]) -> int:
    steps, longest = max(1, round(window / dt)), max(episode.steps for episode in episodes)
    if longest < steps:
        raise InputError(
            f"no recording to score on lasts {window:g} s unbroken, but only {longest * dt:.3g} s; see --window"
        )
    return steps


def score(model: Model, episodes: Sequence[Episode], steps: int) -> dict[str, Any]:
    """For each state: the RMSE over every step of every window, the same for each step, and the share in the band."""
    pieces = windows.starts(windows.whole(episodes), max(1, round(steps / _STARTS)), steps, _MOST)
    states, commands, _ = windows.cut(pieces, steps, model.memory)
    errors, some = model.paths(states[0], commands) - states[1:], slice(None, None, -(-len(pieces) // _MOST_BANDED))
    inside = np.abs(errors[..., some]) <= model.bands(states[0][:, some], commands[..., some])
    by_step = rms(errors, axis=2)
    figures = {"rmse": rms(by_step), "coverage": inside.mean(axis=(0, 2)), "rmse_by_step": by_step.T}
    named = {name: dict(zip(model.space.states, values.tolist(), strict=True)) for name, values in figures.items()}
    return {"window_s": round(steps * model.dt, 9), "windows": len(pieces), **named}


def calibration(model: Model, pieces: Sequence[windows.Piece], steps: int) -> Array:
    """The factor on each state's band that makes it hold 95% of the samples."""
    cut = windows.cut(windows.starts(pieces, max(1, steps // 10), 1, _MOST_CALIBRATED), steps, model.memory)
    errors = np.abs(model.paths(cut.states[0], cut.commands) - cut.states[1:])
    ratios = np.nan_to_num(errors / (model.bands(cut.states[0], cut.commands) + 1e-12), nan=1.0)
    return np.quantile(ratios.swapaxes(0, 1)[:, cut.valid[1:]], 0.95, axis=1)


def examples(model: Model, episodes: Sequence[Episode], steps: int) -> list[dict[str, Array]]:
    """The first windows, end to end: what was measured, the prediction, the band's half width, and the inputs."""
    pieces = windows.starts(windows.whole(episodes), steps, steps, 10**5)[:_MOST_SHOWN]
    states, commands, _ = windows.cut(pieces, steps, model.memory)
    parts = states, model.paths(states[0], commands), model.bands(states[0], commands), commands[model.memory :]
    names = "measured", "predicted", "band", "inputs"
    return [{name: part[..., index] for name, part in zip(names, parts, strict=True)} for index in range(len(pieces))]
