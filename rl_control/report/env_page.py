"""The report of a run on a Gymnasium environment: returns, and episodes played again from their seeds and actions."""

import io
import os
from base64 import b64encode
from contextlib import closing, suppress
from typing import Any

import gymnasium
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.extras import advice
from rl_control.experiment.env_history import WINDOW, History, Play
from rl_control.experiment.env_scenario import EnvScenario, period
from rl_control.experiment.run_folder import RunFolder
from rl_control.report.plots import BLUE, GREEN, GREY, ORANGE, legend_above, svg
from rl_control.report.rendering import Contents

_FRAMES, _WIDTH, _FRAME_TIME = 80, 300, 0.1  # at most, in an animation; pixels; and s
_DOTS, _TRACES = 1500, 4  # episodes and observed values that are plotted, at most


def contents(folder: RunFolder, scenario: EnvScenario) -> Contents:
    history = History.read(folder.history)
    if not history.episodes:
        return {}, {"clips": []}
    plays = _chosen(history)
    figures: dict[str, bytes | None] = {"returns": _returns(history, folder.summary().get("threshold"))}
    try:
        with closing(scenario.make_env()) as env:
            figures["traces"] = _traces({title: _observations(env, play) for title, play in plays.items()})
            drawable = "rgb_array" in env.metadata.get("render_modes", ())
    except InputError as error:  # the report is drawn where the environment is not installed
        return figures, {"clips": [], "problem": str(error)}
    clips = []
    if drawable:
        for name in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):  # or pygame looks for a screen, and complains
            os.environ.setdefault(name, "dummy")
        with suppress(Exception), closing(scenario.make_env(render_mode="rgb_array")) as env:  # it may need a display
            clips = [{"title": title, "image": _animation(env, play)} for title, play in plays.items()]
    return figures, {"clips": clips, "advice": advice("render") if drawable else ""}


def _chosen(history: History) -> dict[str, Play]:
    """The first episode, one from the middle, and the saved policy's or else the last."""
    count, trained = len(history.episodes), [index for index in history.plays if index >= 0]
    middle = min(trained, key=lambda index: abs(index - count / 2))
    plays = {index: history.plays[index] for index in (0, middle, -1 if -1 in history.plays else count - 1)}
    return {
        f"{f'Episode {index + 1}' if index >= 0 else 'The saved policy'}: {play.total:.4g}": play
        for index, play in plays.items()
    }


def _returns(history: History, threshold: float | None) -> bytes:
    figure = Figure(figsize=(9, 3.2))
    figure.subplots_adjust(0.09, 0.16, 0.98, 0.88)
    axes, (steps, returns), means = figure.subplots(), np.transpose(history.episodes), history.running_means()
    shown = slice(None, None, -(-len(steps) // _DOTS))
    axes.plot(steps[shown], returns[shown], ".", color=ORANGE, alpha=0.6, label="training episode")
    if len(means) > 1:
        axes.plot(steps[WINDOW - 1 :][shown], means[shown], color=BLUE, label=f"mean of {WINDOW}")
    if history.tests:
        axes.plot(*np.transpose(history.tests)[:2], "^", color=GREEN, label="test, without exploring")
    if threshold is not None:
        axes.axhline(threshold, color=GREY, linestyle="--", linewidth=1, label="threshold")
    axes.set(xlabel="steps of experience", ylabel="return")
    legend_above(axes)
    return svg(figure)


def _observations(env: gymnasium.Env[Any, Any], play: Play) -> Array:
    seen = [np.array(env.reset(seed=play.seed)[0])]
    for action in play.actions:
        observation, _, over, truncated, _ = env.step(action)
        seen.append(np.array(observation))
        if over or truncated:
            break
    return np.reshape(seen, (len(seen), -1))[:, :_TRACES]


def _traces(observations: dict[str, Array]) -> bytes:
    rows = next(iter(observations.values())).shape[1]
    figure = Figure(figsize=(9, height := 1.1 * rows + 0.9))
    figure.subplots_adjust(0.09, 0.5 / height, 0.98, 1 - 0.35 / height, 0.1, 0.2)
    grid = figure.subplots(rows, len(observations), sharex="col", sharey="row", squeeze=False)
    for column, (title, seen) in zip(grid.T, observations.items(), strict=True):
        for axes, values in zip(column, seen.T, strict=True):
            axes.plot(values, color=ORANGE, linewidth=1)
        column[0].set_title(title, fontsize=10)
        column[-1].set_xlabel("step")
    for index, axes in enumerate(grid[:, 0]):
        axes.set_ylabel(f"value {index}")
    return svg(figure)


def _animation(env: gymnasium.Env[Any, Any], play: Play) -> str:
    """A GIF in base 64. A long episode is sped up, to twice its pace at most, and then cut."""
    natural = max(1, round(_FRAME_TIME / period(env)))
    stride, frames = min(2 * natural, max(natural, len(play.actions) // _FRAMES)), []
    env.reset(seed=play.seed)
    for index, action in enumerate(play.actions[: stride * _FRAMES]):
        ended = any(env.step(action)[2:4])
        if ended or index % stride == 0:
            image = Image.fromarray(np.asarray(env.render()))
            frames.append(image.reduce(-(-image.width // _WIDTH)).quantize(32, Image.Quantize.FASTOCTREE))
        if ended:
            break
    durations = [1000 * max(_FRAME_TIME, period(env))] * (len(frames) - 1) + [1000]
    frames[0].save(data := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return b64encode(data.getvalue()).decode()
