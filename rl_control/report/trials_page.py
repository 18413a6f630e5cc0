"""The report of learning over trials: the learning curve, forecasts against what happened, and a replay."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from rl_control.core.channels import Channels
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import TrialRecord
from rl_control.report.plots import BLUE, GREEN, GREY, ORANGE, legend_above, svg
from rl_control.report.rendering import Contents
from rl_control.report.replay import replay

MOST_COLUMNS = 5
LEARNED_FROM = "experience that the policy was learned from, s"


def contents(folder: RunFolder, scenario: Scenario) -> Contents:
    records = folder.trials()
    dt, scene = scenario.task.dt, replay(scenario, records)
    figures = {
        "curve": learning_curve(records, dt) if records else None,
        "predictions": predictions(records, scenario.plant.channels, dt),
    }
    clips = [{"title": clip.title, "points": clip.points.round(3).tolist()} for clip in scene.clips]
    return figures, vars(scene) | {"clips": clips}


def experience_before(records: Sequence[TrialRecord], dt: float) -> list[float]:
    """For each trial, the seconds that its policy was learned from."""
    spent, learned_from, experience = 0.0, 0.0, []
    for record in records:
        experience.append(learned_from)
        spent += record.episode.steps * dt
        learned_from = spent if record.learn else learned_from
    return experience


def learning_curve(records: Sequence[TrialRecord], dt: float) -> bytes:
    experience, figure = experience_before(records, dt), Figure(figsize=(9, 3))
    figure.subplots_adjust(0.07, 0.16, 0.93, 0.88)
    axes = figure.subplots()
    axes.plot(experience, [record.cost for record in records], "o-", color=ORANGE, label="measured cost")
    predicted = [np.nan if record.predicted_cost is None else record.predicted_cost for record in records]
    axes.plot(experience, predicted, "s--", color=BLUE, mfc="none", label="predicted cost")
    success = np.where(np.isnan(predicted), np.nan, [record.predicted_success for record in records])
    axes.plot(experience, success, "^:", color=GREEN, label="predicted chance of passing a test")
    axes.set(xlabel=LEARNED_FROM, ylabel="mean cost; chance", ylim=(-0.04, 1.04))
    legend_above(axes)
    return svg(figure)


def predictions(records: Sequence[TrialRecord], channels: Channels, dt: float) -> bytes | None:
    """The first trial of each policy, over the forecast made before it ran."""
    firsts = [now for before, now in pairwise(records) if before.learn and now.forecast is not None]
    if not firsts:
        return None
    firsts = [firsts[index] for index in np.unique(np.linspace(0, len(firsts) - 1, MOST_COLUMNS).round().astype(int))]
    rows = channels.size + len(channels.inputs)
    figure = Figure(figsize=(9, 1.35 * rows + 0.7))
    figure.subplots_adjust(0.1, 0.065, 0.99, 0.955, 0.3, 0.15)
    grid = figure.subplots(rows, len(firsts), sharex="col", squeeze=False)
    for column, record in zip(grid.T, firsts, strict=True):
        assert record.forecast is not None
        states = record.episode.states
        time = dt * np.arange(len(states))
        low, middle, high = record.forecast[:, : len(states)]
        for index, axes in enumerate(column[: channels.size]):
            axes.plot(time, states[:, index], color=ORANGE, linewidth=1.5, zorder=3)
            axes.margins(y=0.35)
            axes.set_ylim(axes.get_ylim())  # an early band can be wide enough to flatten the trial
            axes.fill_between(time[: len(low)], low[:, index], high[:, index], color=BLUE, alpha=0.2, linewidth=0)
            axes.plot(time[: len(low)], middle[:, index], color=BLUE, linewidth=1)
        for axes, effort in zip(column[channels.size :], record.episode.inputs.T, strict=True):
            axes.step(time[:-1], effort, where="post", color=GREY, linewidth=1)
        column[0].set_title(f"trial {record.trial.index + 1}: {record.outcome}", fontsize=10)
        column[-1].set_xlabel("time, s")
    labels = [f"{name}\n{unit}" for name, unit in zip(channels.state_names, channels.state_units, strict=True)]
    for axes, label in zip(grid[:, 0], labels + [f"{effort.joint}.effort" for effort in channels.inputs], strict=True):
        axes.set_ylabel(label, fontsize=9)
    return svg(figure)
