"""From a bag or a CSV file to unbroken segments, sampled once a step."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rl_control.core import rotations
from rl_control.core.arrays import Array
from rl_control.core.errors import InputError, naming
from rl_control.recordings import resampling
from rl_control.recordings.bag_files import is_bag
from rl_control.recordings.bag_signals import read_bag
from rl_control.recordings.cleaning import cleaned
from rl_control.recordings.csv_file import read_csv
from rl_control.recordings.settings import RecordingSettings
from rl_control.recordings.signals import (
    ATTITUDE,
    RATES,
    VELOCITY,
    Recording,
    Say,
    Segment,
    Series,
    Signal,
    require_within_limit,
)

__all__ = ["Segment", "Signal", "read"]

_SLOWEST = 0.5  # s between samples, beyond which the times are more likely in another unit


def read(path: Path, signals: Sequence[Signal], dt: float, settings: RecordingSettings, say: Say) -> list[Segment]:
    """At least one segment, or an `InputError`. `say` is told of all that is dropped or assumed, with the path."""
    with naming(path):
        return _segments(path, signals, dt, settings, lambda text: say(f"{path}: {text}"))


def _segments(path: Path, asked: Sequence[Signal], dt: float, settings: RecordingSettings, say: Say) -> list[Segment]:
    series, signals, recording, turns = _load(path, asked, dt, settings, say)
    series = cleaned(series, signals, settings.spike_threshold, say)
    for signal in signals:
        if signal.name not in series:
            say(f"{signal.name} was not recorded")
        elif signal.kind == "input" and settings.command_delay:
            series[signal.name] = replace(series[signal.name], times=series[signal.name].times + settings.command_delay)
    beat = next((series[row.name] for row in signals if row.kind == "state" and row.name in series), None)
    if beat is None:
        raise InputError("none of the states was recorded")
    _check_rate(beat.period(), dt, say)
    holes = _holes(series, signals, beat, settings, say)
    if (keep := recording.keep) is not None:
        keep = keep.where(np.isfinite(keep.values))
        least, greatest = settings.keep.range
        if not ((keep.values >= least) & (keep.values <= greatest)).any():
            raise InputError(f"data.keep: {settings.keep.column} is never between {least:g} and {greatest:g}")
        holes.append(resampling.outside(keep, least, greatest))
    grids = [resampling.grid(beat.times, begin, end, dt) for begin, end in resampling.stretches(holes)]
    grids = [(start, steps) for start, steps in grids if steps > 0]
    total, length = sum(steps for _, steps in grids), float(beat.times[-1] - beat.times[0])
    if not grids:
        raise InputError(
            f"it spans {length:.6g} s, but has no unbroken step of {dt:g} s with all the readings and commands"
        )
    require_within_limit(total, f"steps of {dt:g} s")
    if len(grids) > 1 or total * dt < length - max(2 * dt, 0.01 * length):
        say(f"{total * dt:.6g} s of its {length:.6g} s are used, in {len(grids)} segment{'s' * (len(grids) > 1)}")
    return [
        Segment(str(path), start, *_sampled(series, signals, asked, turns, start, steps, dt), recording.simulated)
        for start, steps in grids
    ]


def _load(
    path: Path, asked: Sequence[Signal], dt: float, settings: RecordingSettings, say: Say
) -> tuple[dict[str, Series], list[Signal], Recording, list[tuple[str, ...]]]:
    """The series; their signals, with an attitude if one is needed; what else is known; and the vectors to turn."""
    path.stat()
    if path.suffix.lower() == ".bag" and path.is_file():
        raise InputError("ROS 1 bags are not read; convert it with rosbags-convert")
    names = {signal.name for signal in asked}
    extra = [name for name in ATTITUDE if name not in names and names & {*VELOCITY, *RATES}]
    signals = [*asked, *(Signal(name, "", "state", required=False) for name in extra)]
    pause = 1 + 2 * max(settings.longest_gap, 2 * dt)  # laid after a jump of the clock; longer than any gap bridged
    recording = (read_bag if is_bag(path) else read_csv)(path, signals, settings, pause, say)
    series = recording.series
    frames = RecordingSettings() if recording.simulated else settings
    in_body = frames.velocity_frame == "body" or (frames.velocity_frame == "usual" and recording.odometry)
    turns: list[tuple[str, ...]] = [
        vector
        for vector, turned in ((VELOCITY, in_body), (RATES, frames.rate_frame == "world"))
        if turned and series.keys() & {*vector}
    ]
    for vector in turns:
        if missing := [name for name in (*vector, *ATTITUDE) if name not in series]:
            raise InputError(f"{', '.join(vector)} cannot change frame without {', '.join(missing)}")
    if not turns:
        signals, series = list(asked), {name: samples for name, samples in series.items() if name in names}
    taken = dict(series)
    recording.series.clear()  # so that cleaning frees each raw series as it goes
    return taken, signals, recording, turns


def _check_rate(period: float, dt: float, say: Say) -> None:
    if period > max(_SLOWEST, 2 * dt):
        raise InputError(
            f"its samples are {period:.6g} s apart, too far for steps of {dt:g} s; "
            "if a CSV file's times are not in seconds, set data.columns.time.unit"
        )
    if period > 1.5 * dt:
        say(f"its samples are {period:.3g} s apart, so steps of {dt:g} s are interpolated")


def _holes(
    series: dict[str, Series], signals: Sequence[Signal], beat: Series, settings: RecordingSettings, say: Say
) -> list[Array]:
    """The spans of time in which some signal is unknown."""

    def longest(period: float) -> float:
        return settings.longest_gap or max(0.05, 1.75 * min(period, max(_SLOWEST, usual)))

    usual, holes = beat.period(), []
    for signal in signals:
        if (samples := series.get(signal.name)) is None:
            continue
        if not samples.held:
            period = samples.period()
            lasts = min(period, longest(period)) if signal.kind == "input" else 0.0
            holes.append(resampling.gaps(samples.times, longest(period), lasts))
            continue
        timeout = settings.command_timeout or np.inf
        holes.append(resampling.gaps(samples.times, timeout, timeout))
        holes.append(resampling.stale(samples.times, resampling.gaps(beat.times, longest(usual)), longest(usual)))
        # Counted in readings, so that a pause of the whole recording is no silence of the commands.
        silence = usual * np.diff(np.searchsorted(beat.times, samples.times), append=len(beat.times)).max()
        if not settings.command_timeout and silence > max(1.0, 4 * usual):
            say(f"{signal.name} is taken to hold through {silence:.3g} s without a command; see data.command_timeout")
    return holes


def _sampled(
    series: dict[str, Series],
    signals: Sequence[Signal],
    asked: Sequence[Signal],
    turns: list[tuple[str, ...]],
    start: float,
    steps: int,
    dt: float,
) -> tuple[Array, Array]:
    columns = {}
    for signal in signals:
        is_state = signal.kind == "state"
        if signal.name not in series:
            columns[signal.name] = np.full(steps + is_state, np.nan)
            continue
        sample = resampling.interpolated if is_state else resampling.held_mean
        values = columns[signal.name] = sample(series[signal.name], start, steps, dt)
        if signal.periodic and is_state:
            values -= 2 * np.pi * np.rint(values[0] / (2 * np.pi))
    if all(name in series for name in ATTITUDE):
        attitude = np.array([columns[name] for name in ATTITUDE])
        length = np.linalg.norm(attitude, axis=0)
        attitude /= np.where(np.abs(length - 1) < 1e-12, 1, length) * (-1 if attitude[3, 0] < 0 else 1)
        columns.update(zip(ATTITUDE, attitude, strict=True))
        for vector in turns:
            turn = rotations.to_world if vector == VELOCITY else rotations.to_body
            columns.update(zip(vector, turn(list(attitude), [columns[name] for name in vector]), strict=True))
    states, inputs = ([columns[row.name] for row in asked if row.kind == kind] for kind in ("state", "input"))
    return np.column_stack(states), np.column_stack(inputs) if inputs else np.empty((steps, 0))
