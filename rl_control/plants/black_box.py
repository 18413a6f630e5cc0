"""A rig that has no equations: only a chain of joints, with their limits."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from types import ModuleType
from typing import Any, Literal

from pydantic import create_model, model_validator

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.errors import InputError
from rl_control.core.settings import Settings, setting
from rl_control.plants.base import Plant
from rl_control.plants.drives import UNHURRIED, Drive

MAX_JOINTS = 6
_GRAVITY = 9.81  # m/s^2
_LEAST = 0.5  # of its inertia: what a motor is taken to feel while the other joints give way


class JointSettings(Settings):
    kind: Literal["slider", "turntable", "link"] = setting(
        "", "Required: slider; turntable, about the vertical; or link, which hangs at 0"
    )
    length: float = setting(0.0, "From a link's or a turntable's axis to the next joint", unit="m", ge=0, le=100)
    limit: float = setting(
        math.inf, "Travel on each side of 0; required but for a link", unit="m, rad", gt=0, allow_inf_nan=True
    )
    effort_limit: float = setting(0.0, "Largest effort to command; 0 for no motor", unit="N, N m", ge=0, le=10_000)
    inertia: float = setting(0.0, "The most that its motor must stop, rounded up", unit="kg, kg m^2", ge=0, le=10_000)

    def mistake(self) -> str:
        if not self.kind:
            return "kind is needed: slider, turntable or link"
        if self.kind == "link" and not self.length:
            return "length is needed, to tell where the tip is"
        if self.kind == "slider" and self.length:
            return "length means nothing for a slider: its travel on each side of the centre is its limit"
        if self.kind != "link" and "limit" not in self.model_fields_set:
            return "limit is needed: the travel on each side of 0, or .inf for no ends"
        if self.kind != "slider" and math.pi < self.limit < math.inf:
            return "limit must be at most pi, or .inf: an angle is in radians, and is read within one turn"
        if self.effort_limit and not self.inertia:
            return "inertia is needed for a joint with a motor: braking and homing go by it"
        return ""


class BlackBox(Plant):
    """Each name in `joints` is a group of `JointSettings`. Its drives are a cautious guess, from uniform links."""

    has_equations = False

    joints: tuple[str, ...] = setting((), "The joints' names, from the base to the tip")
    recoil: float = setting(
        0.25, "The most that the base gives way as its links swing up to level, as a share of their length", gt=0, le=1
    )

    @classmethod
    def for_settings(cls, values: Mapping[str, Any]) -> type[Plant]:
        names = values.get("plant.joints")
        if not (isinstance(names, list | tuple) and 1 <= len(names) <= MAX_JOINTS):
            raise InputError(f"plant.joints: must list 1 to {MAX_JOINTS} names, such as [cart, pole]")
        for name in names:
            if not (isinstance(name, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,63}", name)):
                raise InputError(f"plant.joints: {name!r:.80} is not a plain word; robot.joints has the driver's names")
            if names.count(name) > 1:
                raise InputError(f"plant.joints: names {name} twice")
            if name in (*cls.model_fields, "type", "time") or hasattr(cls, name) or name.startswith("model_"):
                raise InputError(f"plant.joints: the name {name} is taken; robot.joints has the driver's names")
        return _with_joints(cls, tuple(names))

    @model_validator(mode="after")
    def _is_complete(self) -> "BlackBox":
        for name, joint in self._described:
            if mistake := joint.mistake():
                raise ValueError(f"{name}.{mistake}")
        if not self.channels.inputs:
            raise ValueError("no joint has a motor: give one an effort_limit")
        return self

    @property
    def needed_on_hardware(self) -> tuple[str, ...]:  # type: ignore[override]
        """No guess at the recoil is safe for every load, and leaves room to move."""
        limits = self.channels.position_limits
        return ("recoil",) * any(drive.links and limits[drive.joint] < math.inf for drive in self.drives)

    @property
    def _described(self) -> list[tuple[str, JointSettings]]:
        return [(name, getattr(self, name)) for name in self.joints]

    @property
    def channels(self) -> Channels:
        return Channels(
            tuple(Joint(name, it.kind != "slider", it.limit, it.kind != "turntable") for name, it in self._described),
            tuple(Input(name, it.effort_limit) for name, it in self._described if it.effort_limit),
        )

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        raise InputError("a black_box plant has no equations: use model.type: gp, or model.knowledge: kinematics")

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, ...]]:
        """At 0, a turntable's arm points to the right, so that its end moves forward."""
        x = z = y = heading = lean = 0 * position[0]
        points = [] if self._described[0][1].kind == "slider" else [(x, z, y)]
        for index, (_, joint) in enumerate(self._described):
            if joint.kind == "turntable":
                heading = heading + position[index]
                x, y = x + joint.length * xp.sin(heading), y - joint.length * xp.cos(heading)
            else:
                ahead = position[index]
                if joint.kind == "link":
                    lean = lean + position[index]
                    ahead, z = joint.length * xp.sin(lean), z - joint.length * xp.cos(lean)
                x, y = x + ahead * xp.cos(heading), y + ahead * xp.sin(heading)
            points.append((x, z, y))
        return points

    @cached_property
    def drives(self) -> tuple[Drive, ...]:
        """A push leaves the next link behind, which flings the one after it ahead, and so on."""
        channels, tip, described, drives = self.channels, self.tip_speeds(), [it for _, it in self._described], []
        for number, joint in enumerate(channels.driven):
            inertia, links = described[joint].inertia, channels.links[channels.links >= joint].tolist()
            lengths, later = [described[link].length for link in links], [link for link in links if link != joint]
            rate = math.sqrt(1.5 * _GRAVITY / sum(lengths)) if links else UNHURRIED
            signs = {link: (-1) ** place for place, link in enumerate([joint, *(later if tip[joint] else [])])}
            response = tuple(signs.get(index, 0) / (_LEAST * inertia) for index in range(len(described)))
            if not links or joint in links or not tip[joint]:
                drives.append(Drive(number, joint, response, inertia, rate))
                continue
            moments = tuple(float(inertia * self.recoil * length / tip[joint]) for length in lengths)
            span = float(tip[links[0]] / tip[joint])
            drives.append(Drive(number, joint, response, inertia, rate, tuple(links), moments, span))
        return tuple(drives)


@cache
def _with_joints(base: type[BlackBox], names: tuple[str, ...]) -> type[BlackBox]:
    fields: dict[str, Any] = dict.fromkeys(names, (JointSettings, JointSettings()))
    return create_model(base.__name__, __base__=base, **fields)
