"""A bag's messages as signals on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND
from rl_control.core.errors import InputError
from rl_control.recordings import bag_topics
from rl_control.recordings.bag_files import Bag, Stream
from rl_control.recordings.cdr import JOINTS, ODOMETRY, POSE, TWIST
from rl_control.recordings.clocks import BagClock, unfolded
from rl_control.recordings.settings import RecordingSettings
from rl_control.recordings.signals import Recording, Say, Series, Signal, listed
from rl_control.recordings.units import converted

_PARTS = "position", "velocity", "effort"


@dataclass(frozen=True)
class _Source:
    """Where a signal is. `native` messages come from this package, in the plant's names and units."""

    topic: str
    field: str
    native: bool


def read_bag(path: Path, signals: Sequence[Signal], settings: RecordingSettings, pause: float, say: Say) -> Recording:
    with TemporaryDirectory(prefix="rl_control-") as scratch:
        bag = Bag(path, Path(scratch), say)
        try:
            sources = _sources(bag, signals, settings)
            wanted: dict[str, list[str]] = {source.topic: [] for source in sources.values()}
            for source in sources.values():
                wanted[source.topic].append(source.field)
            streams = bag.streams(wanted)
        finally:
            for damage in bag.damage():
                say(f"{damage}: only its intact messages are read")
    sensor = next(iter(wanted))
    for signal in signals:
        source = sources[signal.name]
        _check(signal, source, streams[source.topic], bag.topics[source.topic].type, signals, settings)
    sources = {name: source for name, source in sources.items() if source.field in streams[source.topic].fields}
    recorded = _aligned(sources, streams, pause, say)

    series = {}
    for signal in signals:
        if signal.name in recorded:
            source, column, raw = sources[signal.name], settings.column(signal.name), recorded[signal.name]
            if column.converts and source.native:
                say(f"data.columns.{signal.name} is not applied: rl_control wrote {source.topic} in the plant's units")
            elif column.converts and column.name:
                say(f"{signal.name} on {source.topic} is converted as the CSV column {column.name!r} would be")
            values = raw.values if source.native else converted(raw.values, signal, column)
            series[signal.name] = replace(raw, values=values, held=source.topic != sensor)
    odometry, simulated = bag.topics[sensor].type == ODOMETRY, bag_topics.is_simulated(bag.topics, sensor)
    return Recording(series, _keep(recorded, signals, settings), odometry, simulated)


def _parts(signal: Signal) -> tuple[str, str]:
    """The joint and the JointState field. A bare name is a joint's position, or for an input its effort."""
    joint, _, part = signal.name.rpartition(".")
    if joint and part in _PARTS:
        return joint, part
    return signal.name, "position" if signal.kind == "state" else "effort"


def _sources(bag: Bag, signals: Sequence[Signal], settings: RecordingSettings) -> dict[str, _Source]:
    """The states come first."""
    states, inputs = ([signal for signal in signals if signal.kind == kind] for kind in ("state", "input"))
    joints = list(dict.fromkeys(_parts(signal)[0] for signal in states))
    if settings.joints and not len(set(settings.joints)) == len(settings.joints) == len(joints):
        raise InputError(f"data.joints: needs a name of its own for each of {listed(joints)}")
    drivers = dict(zip(joints, settings.joints, strict=False))

    def in_joints(signal: Signal, topic: str, native: bool) -> _Source:
        joint, part = _parts(signal)
        return _Source(topic, f"{joint if native else drivers.get(joint, joint)}.{part}", native)

    rigid_body = all(signal.name in (*POSE, *TWIST) for signal in states)
    sensor = bag_topics.state_topic(bag.topics, settings.state_topic, rigid_body)
    simulated = bag_topics.is_simulated(bag.topics, sensor)
    sources = {
        signal.name: in_joints(signal, sensor, simulated)
        if bag.topics[sensor].type == JOINTS
        else _Source(sensor, signal.name, simulated)
        for signal in states
    }
    if not inputs:
        return sources
    if settings.effort_is_command and not simulated:
        if settings.command_topic:
            raise InputError("data.effort_is_command and data.command_topic are both set; choose one")
        return sources | {signal.name: in_joints(signal, sensor, False) for signal in inputs}
    topic = bag_topics.command_topic(bag.topics, settings.command_topic)
    if bag.topics[topic].type == JOINTS:
        native = bag_topics.is_applied(bag.topics, topic)
        return sources | {signal.name: in_joints(signal, topic, native) for signal in inputs}
    order = list(settings.command_order) or [signal.name for signal in inputs]
    for signal in inputs:
        joint = _parts(signal)[0]
        places = [place for place, name in enumerate(order) if name in (signal.name, joint, drivers.get(joint))]
        if len(places) != 1:
            raise InputError(f"data.command_order: must name {joint!r} once (got {order})")
        sources[signal.name] = _Source(topic, str(places[0]), simulated)
    return sources


def _check(
    signal: Signal, source: _Source, stream: Stream, kind: str, signals: Sequence[Signal], settings: RecordingSettings
) -> None:
    if kind not in (JOINTS, ODOMETRY):
        expected = len(settings.command_order) or sum(other.kind == "input" for other in signals)
        if len(stream.fields) != expected:
            raise InputError(
                f"the commands on {source.topic} have {len(stream.fields)} numbers, not {expected}; "
                "name each in data.command_order"
            )
    elif signal.required and source.field not in stream.fields:
        joint, _, part = source.field.rpartition(".")
        joints = sorted({field.rpartition(".")[0] for field in stream.fields})
        if kind == ODOMETRY or joint in joints:
            raise InputError(f"{source.topic} has no {part} for {joint or signal.name!r}")
        raise InputError(f"{source.topic} has no joint {joint!r}; set data.joints from its joints: {listed(joints)}")


def _aligned(sources: dict[str, _Source], streams: dict[str, Stream], pause: float, say: Say) -> dict[str, Series]:
    """The messages that carry the first signal set the clock."""
    if not sources:
        return {}
    first = next(iter(sources.values()))
    sensor = streams[first.topic]
    beat = sensor.present[first.field]
    # Seconds since 1970 would be rounded to a quarter of a microsecond, so origins are taken out first.
    log_origin, stamp_origin = sensor.logged[0], sensor.stamps[beat.argmax()]
    logs = unfolded([(stream.logged - log_origin) / SECOND for stream in streams.values()], pause)
    logged = dict(zip(streams, logs, strict=True))

    def times(topic: str, rows: Array) -> tuple[Array, Array | None]:
        chosen = slice(None) if rows.all() else rows
        stamps = streams[topic].stamps[chosen]
        running = 2 * np.count_nonzero(stamps) >= len(stamps) and (len(stamps) == 1 or stamps.min() < stamps.max())
        return logged[topic][chosen], (stamps - stamp_origin) / SECOND if running else None

    arrivals, stamps = times(first.topic, beat)
    if stamps is None:
        say(f"the stamps of {first.topic} do not advance, so its bag times are used")
    clock = BagClock(arrivals, stamps, pause, say)
    del arrivals, stamps
    known = [(first.topic, beat, clock.line.times, clock.line.rows)]
    series = {}
    for name, source in sources.items():
        stream = streams[source.topic]
        rows = stream.present[source.field].copy()
        if source.native and source.topic != first.topic and stream.stamps[0] and not stream.stamps[-1]:
            rows[-1] = False  # in lock-step, the guard's last word belongs to no step
        match = next((row for row in known if row[0] == source.topic and np.array_equal(row[1], rows)), None)
        if match is None:
            placed = clock.place(source.topic, *times(source.topic, rows))
            order = np.argsort(placed, kind="stable") if (placed[1:] < placed[:-1]).any() else slice(None)
            known.append(match := (source.topic, rows, placed[order], order))
        values = stream.values[source.field]
        series[name] = Series(match[2], (values if rows.all() else values[rows])[match[3]])
    return series


def _keep(recorded: dict[str, Series], signals: Sequence[Signal], settings: RecordingSettings) -> Series | None:
    if not (column := settings.keep.column):
        return None
    for signal in signals:
        if column in (signal.name, settings.column(signal.name).name) and signal.name in recorded:
            return recorded[signal.name]
    raise InputError(f"data.keep.column: a bag has no {column!r}; its signals are {listed(list(recorded))}")
