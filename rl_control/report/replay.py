"""What a replay shows, for the page and the GIF alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rl_control.core.arrays import Array
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import TrialRecord

_GLIMPSE = 5.0  # s of a recording that are shown
_MOST_CLIPS = 30  # spread evenly from the first trial to the last


@dataclass(frozen=True)
class Clip:
    """`points` is the plant's skeleton at each step: (steps, points, 2), forward and up."""

    title: str
    points: Array


@dataclass(frozen=True)
class Replay:
    """`length` is that of all the links. `track` is the base's reach from the centre: 0 if fixed, None if unlimited."""

    clips: list[Clip]
    dt: float
    target: tuple[float, float]
    length: float
    track: float | None


def replay(scenario: Scenario, records: Sequence[TrialRecord]) -> Replay:
    plant, dt, clips = scenario.plant, scenario.task.dt, []
    experience = dt * np.cumsum([0, *(record.episode.steps for record in records)])
    for index in np.unique(np.linspace(0, len(records) - 1, min(len(records), _MOST_CLIPS)).round().astype(int)):
        record = records[index]
        states = record.episode.states[: round(_GLIMPSE / dt) if record.episode.recorded else None]
        points = plant.points(states.T)[:, :2]
        title = f"Trial {record.trial.index + 1}, {record.trial.kind}, after {experience[index]:.3g} s"
        clips.append(Clip(title, points.transpose(2, 0, 1)))
    goal = plant.points(scenario.make_task().target)
    first = plant.channels.joints[0]
    track = 0.0 if first.angular else first.limit if math.isfinite(first.limit) else None
    return Replay(
        clips, dt, tuple(goal[-1, :2].tolist()), float(np.linalg.norm(np.diff(goal, axis=0), axis=1).sum()), track
    )
