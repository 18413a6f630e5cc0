"""Taking out of a recording what the machine did not do: missing values, spikes, wraps and flips."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_control.core.arrays import Array, wrap
from rl_control.core.errors import InputError
from rl_control.recordings.signals import ATTITUDE, Say, Series, Signal

_NEARBY = np.array([*range(-7, -1), *range(2, 8)])  # beyond the two neighbours, which a spike disturbs
_LEAST_SPIKE = 0.05  # of the signal's range: anything smaller does no harm, and may be an encoder's flicker
_LARGEST = 1e30  # drivers mark a failed reading with the largest float


def cleaned(series: dict[str, Series], signals: Sequence[Signal], threshold: float, say: Say) -> dict[str, Series]:
    """The usable samples of each signal that has any, at times that strictly increase. It empties `series`."""
    _drop_unmeasured_velocities(series, signals, say)
    attitude = [name for name in ATTITUDE if name in series]
    if len(attitude) == len(ATTITUDE):
        series |= _quaternions([series[name] for name in ATTITUDE], threshold, say)
    result = {}
    for signal in signals:
        if signal.name not in series:
            continue
        samples = series.pop(signal.name)
        finite = np.abs(samples.values) < _LARGEST
        if not finite.any():
            if signal.required:
                raise InputError(f"{signal.name} has no values")
            continue
        if not finite.all():
            say(f"dropped samples of {signal.name} that are missing or not finite: {_where(samples, ~finite)}")
        samples = _distinct(samples.where(finite), signal, say)
        if signal.kind == "state" and signal.name not in ATTITUDE:
            if (wild := spikes(samples, threshold, signal.periodic)).any():
                say(f"dropped spikes in {signal.name}: {_where(samples, wild)}")
            samples = samples.where(~wild)
        result[signal.name] = _unwrapped(samples) if signal.periodic and signal.kind == "state" else samples
    return result


def spikes(samples: Series, threshold: float, periodic: bool = False) -> Array:
    """Which samples stand alone, far from the line between their neighbours.

    A spike of height h lies h from that line, and puts each neighbour about h / 2 on the other side of its own.
    A step or a corner, as in an impact, does not, and is kept.
    """
    times, values, wild = samples.times, samples.values, np.zeros(len(samples.values), bool)
    if not threshold or len(values) <= len(_NEARBY):
        return wild
    span, miss = values[2:] - values[:-2], values[1:-1] - values[:-2]
    span = wrap(span) if periodic else span
    span *= times[1:-1] - times[:-2]
    span /= np.maximum(times[2:] - times[:-2], 1e-12)
    miss -= span
    miss[times[2:] - times[:-2] > 4.5 * samples.period()] = 0  # a line across a gap says nothing
    miss = np.pad(wrap(miss) if periodic else miss, 1)
    size, stride = np.abs(miss), len(values) // 100_000 + 1
    extent = 1.0 if periodic else np.ptp(np.quantile(values[::stride], [0.05, 0.95]))
    at = np.flatnonzero(size > max(threshold * np.quantile(size[::stride], 0.75), _LEAST_SPIKE * extent, 1e-3))
    before, after = miss[at - 1] / miss[at], miss[at + 1] / miss[at]
    if periodic:  # about half a turn away, the side is arbitrary
        before, after = -np.abs(before), -np.abs(after)
    at = at[(np.maximum(before, after) < -0.2) & (np.minimum(before, after) > -1)]
    nearby = size[np.clip(at[:, None] + _NEARBY, 1, len(size) - 2)]
    wild[at[size[at] > threshold * np.median(nearby, axis=1)]] = True
    return wild


def _where(samples: Series, chosen: Array) -> str:
    return f"{np.count_nonzero(chosen)}, the first {samples.times[chosen.argmax()]:.6g} s in"


def _distinct(samples: Series, signal: Signal, say: Say) -> Series:
    """The last of the samples at each time. A paused simulator repeats itself, and a command may be corrected."""
    repeated = np.append(samples.times[1:] <= samples.times[:-1], False)
    if repeated.any() and not samples.held:
        differing = repeated & np.append(samples.values[1:] != samples.values[:-1], False)
        if np.count_nonzero(differing) > max(2, 0.2 * len(repeated)):
            raise InputError(
                f"{np.count_nonzero(differing)} samples of {signal.name} share their time with a different one: "
                "the times have too few digits"
            )
        if differing.any():
            say(f"dropped samples of {signal.name} that share their time with the next: {_where(samples, differing)}")
    return samples.where(~repeated)


def _unwrapped(samples: Series) -> Series:
    """Whole turns are added, so that an angle that never wraps is unchanged to the last bit."""
    turns = np.cumsum(np.rint(np.diff(samples.values, prepend=samples.values[0]) / (2 * np.pi)))
    return replace(samples, values=samples.values - 2 * np.pi * turns) if turns.any() else samples


def _quaternions(parts: list[Series], threshold: float, say: Say) -> dict[str, Series]:
    if not all(np.array_equal(part.times, parts[0].times) for part in parts):
        raise InputError(f"{', '.join(ATTITUDE)} must be recorded together")
    table = np.array([part.values for part in parts])
    unit = np.abs(np.linalg.norm(np.clip(table, -2, 2), axis=0) - 1) < 0.1
    if not unit.any():
        raise InputError(f"{', '.join(ATTITUDE)} are never a unit quaternion")
    if not unit.all():
        say(f"dropped attitudes that are not unit quaternions: {_where(parts[0], ~unit)}")
    times, table = parts[0].times[unit], _continuous(table[:, unit])
    wild = np.any([spikes(Series(times, values), threshold) for values in table], axis=0)
    if wild.any():
        say(f"dropped spikes in the attitude: {_where(Series(times, wild), wild)}")
        times, table = times[~wild], _continuous(table[:, ~wild])
    return {name: Series(times, values) for name, values in zip(ATTITUDE, table, strict=True)}


def _continuous(table: Array) -> Array:
    """q and -q are one attitude. Each takes the sign that is nearer to the one before."""
    table[:, 1:] *= np.cumprod(np.where(np.einsum("ij,ij->j", table[:, 1:], table[:, :-1]) < 0, -1, 1))
    return table


def _drop_unmeasured_velocities(series: dict[str, Series], signals: Sequence[Signal], say: Say) -> None:
    """Some drivers report zeros for what they do not measure."""
    for signal in signals:
        joint, _, part = signal.name.rpartition(".")
        velocity, position = series.get(signal.name), series.get(f"{joint}.position")
        if part != "velocity" or velocity is None or position is None or velocity.values.any():
            continue
        seen = position.values[np.isfinite(position.values)]
        if len(seen) and np.ptp(seen) > 0.01:
            if signal.required:
                raise InputError(f"{signal.name} is always zero, though the joint moves")
            say(f"{signal.name} is always zero though the joint moves, so it is ignored")
            del series[signal.name]
