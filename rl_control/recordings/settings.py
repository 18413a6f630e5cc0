"""How a user's recordings map onto a plant's signals."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, create_model, field_validator

from rl_control.core.settings import Settings, nest, setting

TIME = "time"
_Name = Annotated[str, StringConstraints(min_length=1)]
_End = Annotated[float, Field(allow_inf_nan=True)]


class Column(Settings):
    """A signal is `scale * (reading - offset)`, converted from `unit`."""

    name: str = setting("", "Its column in CSV files; by default, the signal's own name")
    unit: str = setting("", "Its unit once scaled, such as deg, mm or ms; by default a CSV header's, or else SI")
    scale: float = setting(1.0, "Multiplies the reading less the offset; -1 reverses its sign")
    offset: float = setting(0.0, "What is recorded where the signal is zero")

    @field_validator("scale")
    @classmethod
    def _refuse_zero(cls, scale: float) -> float:
        if not scale:
            raise ValueError("Input should not be 0")
        return scale

    @property
    def converts(self) -> bool:
        return bool(self.unit or self.scale != 1 or self.offset)


class Keep(Settings):
    column: str = setting("", "Keep only the stretches in which this signal, or CSV column, is within the range")
    range: tuple[_End, _End] = setting((-math.inf, math.inf), "Its least and greatest value, as recorded")

    @field_validator("range")
    @classmethod
    def _refuse_empty(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if not ends[0] < ends[1]:
            raise ValueError("The first value should be less than the second")
        return ends


class RecordingSettings(Settings):
    """`settings_for` adds a group under `columns` for each signal."""

    state_topic: str = setting("", "A bag's JointState or Odometry topic; by default, the only likely one")
    command_topic: str = setting("", "A bag's command topic; by default, the only likely one")
    joints: tuple[_Name, ...] = setting((), "The driver's name for each joint, in the plant's order")
    command_order: tuple[_Name, ...] = setting((), "The joint or input that each number of a command drives")
    effort_is_command: bool = setting(False, "Take the commands from the efforts in a bag's state topic")
    command_delay: float = setting(0.0, "How long after its recorded time a command acts", unit="s", ge=-1, le=1)
    command_timeout: float = setting(0.0, "How long a command topic's last value holds; 0 for ever", unit="s", ge=0)
    velocity_frame: Literal["usual", "body", "world"] = setting(
        "usual", "The frame of vx, vy and vz: body, world, or usual, which is body in Odometry and world elsewhere"
    )
    rate_frame: Literal["body", "world"] = setting("body", "The frame of wx, wy and wz: body or world")
    longest_gap: float = setting(
        0.0, "Longer gaps split a recording; 0 for 1.75 sample periods, but at least 50 ms", unit="s", ge=0, le=60
    )
    spike_threshold: float = setting(
        10.0, "Drop a lone reading that stands out this many times more than those near it; 0 keeps all", ge=0
    )
    keep: Keep = Keep()
    columns: Settings = Settings()

    def column(self, signal: str) -> Column:
        found: object = self.columns
        for name in signal.split("."):
            found = getattr(found, name, None)
        return found if isinstance(found, Column) else Column()


def settings_for(signal_names: Iterable[str]) -> type[RecordingSettings]:
    """The settings with `columns.time` and `columns.<signal>`. The same names give the same class."""
    return _with_columns((TIME, *signal_names))


@cache
def _with_columns(names: tuple[str, ...]) -> type[RecordingSettings]:
    return create_model("Recording", __base__=RecordingSettings, columns=_group(nest(dict.fromkeys(names))))


def _group(tree: Mapping[str, Any] | None) -> tuple[type[Settings], Settings]:
    if tree is None:
        return Column, Column()
    fields: dict[str, Any] = {name: _group(branch) for name, branch in tree.items()}
    kind: type[Settings] = create_model("Columns", __base__=Settings, **fields)
    return kind, kind()
