"""Users' recordings as a scenario's episodes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rl_control.core.clock import nanoseconds
from rl_control.core.episode import Episode, Measurement
from rl_control.core.errors import InputError
from rl_control.estimation.smoothing import smooth
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import AnyScenario, Fittable, Scenario
from rl_control.experiment.trial import Trial, TrialRecord
from rl_control.recordings.bag_files import is_bag
from rl_control.recordings.reading import Segment, Signal, read
from rl_control.recordings.settings import RecordingSettings

MOST_SEGMENTS, MOST_STEPS = 1000, 500_000  # they all go to the learners over a topic
_OVERDRIVEN = 2.0  # times an input's limit, beyond which it must be in another unit


def episodes_in(
    paths: Sequence[Path], scenario: Fittable, say: Callable[[str], object], real: bool = False
) -> list[Episode]:
    """Velocities of joints that were not recorded come from the smoother. `real` refuses a simulation's data."""
    space, joints = scenario.plant.space, isinstance(scenario, Scenario)
    signals = [
        Signal(name, unit, "state", index in space.angles, required=not (joints and name.endswith(".velocity")))
        for index, (name, unit) in enumerate(zip(space.states, space.units, strict=True))
    ] + [Signal(name, unit, "input") for name, unit in zip(space.inputs, space.input_units, strict=True)]
    episodes = []
    for path in (path.expanduser() for path in paths):
        if isinstance(scenario, Scenario) and (run := RunFolder(path)).exists() and not run.bag.exists():
            segments = _trials_of(run, scenario)
        else:
            settings = _as_wired(scenario) if isinstance(scenario, Scenario) and is_bag(path) else scenario.data
            segments = read(path, signals, scenario.task.dt, settings, say)
        if real and segments[0].simulated:
            raise InputError(f"{path} is from a simulation, and simulated and real experience must not mix")
        episodes += [_episode(segment, scenario) for segment in segments]
    return episodes


def _trials_of(folder: RunFolder, scenario: Scenario) -> list[Segment]:
    """For a run that kept no bag."""
    theirs, simulated = folder.scenario(), folder.summary()["mode"] != "robot"
    ours = scenario.plant.space, scenario.task.dt
    if not isinstance(theirs, AnyScenario) or (theirs.plant.space, theirs.task.dt) != ours:
        raise InputError(f"{folder.path} has no bag, and its trials are of another plant or task.dt")
    if not (episodes := [record.episode for record in folder.trials() if record.episode.steps]):
        raise InputError(f"{folder.path} has no bag and no trials")
    return [Segment(str(folder.path), 0.0, episode.states, episode.inputs, simulated) for episode in episodes]


def steady_inputs(episodes: Sequence[Episode], scenario: Fittable) -> list[str]:
    """Those that never vary, so that nothing can be learned of their effect."""
    spans = np.ptp(np.vstack([episode.inputs for episode in episodes]), axis=0)
    return [name for name, span in zip(scenario.plant.space.inputs, spans, strict=True) if span < 1e-9]


def _as_wired(scenario: Scenario) -> RecordingSettings:
    """A driver's bag has the names, zeros and signs that `robot` describes, unless `data` says otherwise."""
    robot, channels, data = scenario.robot, scenario.plant.channels, scenario.data
    wired: dict[str, Any] = {} if data.joints else {"data.joints": robot.joints}
    columns: dict[str, tuple[float, float]] = {}
    for name, sign, offset in zip(channels.joint_names, robot.signs, robot.offsets, strict=True):
        columns |= {f"{name}.position": (sign, offset), f"{name}.velocity": (sign, 0.0)}
    columns |= {name: (1 / scale, 0.0) for name, scale in zip(channels.space.inputs, robot.effort_scales, strict=True)}
    for name, (scale, offset) in columns.items():
        if not data.column(name).converts:
            wired |= {f"data.columns.{name}.scale": scale, f"data.columns.{name}.offset": offset}
    return scenario.changed(wired).data


def _episode(segment: Segment, scenario: Fittable) -> Episode:
    states, plant = segment.states, scenario.plant
    limits = (
        scenario.plant.channels.input_limits
        if isinstance(scenario, Scenario)
        else np.abs(scenario.plant.input_range).max(0)
    )
    for name, values, limit in zip(plant.space.inputs, segment.inputs.T, limits, strict=True):
        if (usual := np.quantile(np.abs(values), 0.9)) > _OVERDRIVEN * limit:
            raise InputError(
                f"{segment.source}: {name} often reaches {usual:.3g}, but the plant's limit is {limit:g}: "
                f"correct that, or set data.columns.{name}.scale"
            )
    if isinstance(scenario, Scenario) and np.isnan(states).any():
        stamps = nanoseconds(scenario.task.dt) * np.arange(len(states))
        samples = list(map(Measurement, stamps.tolist(), states))
        states = np.where(
            np.isnan(states), smooth(samples, stamps, scenario.plant.channels, scenario.estimator), states
        )
    return Episode(states, segment.inputs, states, recorded=True)


def head_start(scenario: Scenario, real: bool, say: Callable[[str], object]) -> list[Episode]:
    """What a run learns from before its first trial."""
    episodes = episodes_in(list(map(Path, scenario.experiment.recordings)), scenario, say, real)
    if steady := steady_inputs(episodes, scenario):
        raise InputError(f"{steady[0]} never varies in the recordings, so they cannot stand in for exploration")
    if len(episodes) > MOST_SEGMENTS or sum(episode.steps for episode in episodes) > MOST_STEPS:
        raise InputError(f"a run can start from at most {MOST_STEPS:,} recorded steps, in {MOST_SEGMENTS} segments")
    return episodes


def save_as_trials(folder: RunFolder, scenario: Scenario, episodes: Sequence[Episode]) -> None:
    task = scenario.make_task()
    for index, episode in enumerate(episodes):
        trial, cost = Trial(index, "recording", "", episode.steps), float(task.cost(episode.states.T).mean())
        folder.save_trial(TrialRecord(trial, "read", True, cost, None, 0.0, episode, None))
    seconds = round(sum(episode.steps for episode in episodes) * scenario.task.dt, 9)
    folder.update_summary(interaction_s=seconds, experience_s=seconds)
