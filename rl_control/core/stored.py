"""Checks on what a file holds. A checksum shows only that it is as it was written, and kernels trust every size.

They raise ValueError, which `Artifact.build` reports.
"""

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels

MOST_JOINTS = 256
_LARGEST = float(np.finfo(np.float32).max)  # most kernels compute in single precision
T = TypeVar("T")
_adapter: Callable[[Any], Any] = cache(TypeAdapter)


def array(arrays: Mapping[str, Array], name: str, *shape: int | None, dtype: Any = np.floating) -> Array:
    """The finite array `name`. A size of None stands for any but 0."""
    found = arrays[name]
    if len(shape) != found.ndim or not all(
        size if wanted is None else size == wanted for size, wanted in zip(found.shape, shape, strict=True)
    ):
        raise ValueError(f"{name} has the shape {found.shape}, not {str(shape).replace('None', 'n')}")
    if not np.issubdtype(found.dtype, dtype) or found.dtype == np.float16:
        raise ValueError(f"{name} has the type {found.dtype}")
    if found.size and not -_LARGEST <= float(found.min()) <= float(found.max()) <= _LARGEST:
        raise ValueError(f"{name} is not finite")
    return found


def positive(arrays: Mapping[str, Array], name: str, *shape: int | None) -> Array:
    if not ((found := array(arrays, name, *shape)) >= 1 / _LARGEST).all():
        raise ValueError(f"{name} is not positive")
    return found


def indices(arrays: Mapping[str, Array], name: str, count: int, *shape: int | None) -> Array:
    """Places among `count`."""
    found = array(arrays, name, *shape, dtype=np.integer)
    if ((found < 0) | (found >= count)).any():
        raise ValueError(f"{name} is not from 0 to {count - 1}")
    return found


def number(facts: Mapping[str, Any], name: str, least: float, most: float, whole: bool = False) -> Any:
    value = facts[name]
    if isinstance(value, bool) or not isinstance(value, int if whole else int | float) or not least <= value <= most:
        raise ValueError(f"{name} is {value!r:.40}, not a {'whole ' * whole}number from {least:g} to {most:g}")
    return value


def time_step(facts: Mapping[str, Any]) -> float:
    return float(number(facts, "dt", 1e-6, 3600))


def typed(kind: type[T], facts: Any) -> T:
    """A dataclass or the like, from JSON whose every part has the declared type."""
    adapter: TypeAdapter[T] = _adapter(kind)
    return adapter.validate_json(json.dumps(facts), strict=True)


def channels(facts: Mapping[str, Any]) -> Channels:
    found = Channels.from_json(facts["channels"])
    if not all(0 < len(parts) <= MOST_JOINTS for parts in (found.joints, found.inputs)):
        raise ValueError(f"it needs 1 to {MOST_JOINTS} joints and inputs")
    for joint in found.joints:
        number(vars(joint), "limit", 0, np.inf)
        if not (isinstance(joint.name, str) and isinstance(joint.angular, bool | np.bool_)):
            raise ValueError(f"{joint!r:.80} is not a joint")
    for effort in found.inputs:
        number(vars(effort), "limit", 1 / _LARGEST, _LARGEST)
        typed(str, effort.joint)
    return found
