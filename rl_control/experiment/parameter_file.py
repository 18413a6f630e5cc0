"""Reading and writing ROS 2 parameter files, as dotted keys."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rl_control.core import yaml_text
from rl_control.core.errors import InputError, naming, nearest
from rl_control.core.files import read_text
from rl_control.core.settings import nest

MAX_BYTES, MAX_DEPTH = 64 * 1024, 8
NODES = (
    "simulator",
    "state_estimator",
    "model_learner",
    "policy_optimizer",
    "policy_runner",
    "interval_mpc",
    "guard",
    "supervisor",
    "recorder",
)
_MARK = "ros__parameters"
_ADDED_BY_ROS = "start_type_description_service", "qos_overrides"  # `ros2 param dump` lists these too


def read(path: Path) -> dict[str, Any]:
    """The settings in a file. Sections for one node, as `ros2 param dump` writes them, override `/**`."""
    with naming(path):
        return _merge(list(_entries(yaml_text.parse(read_text(path, MAX_BYTES), MAX_DEPTH), ())))


def assignment(text: str) -> dict[str, Any]:
    """The settings in a `key=value` argument, whose value is YAML."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set takes key=value, not {text!r:.80}")
    with naming(f"{key.strip():.80}"):
        return {".".join(path): leaf for path, leaf in _entries(yaml_text.parse(value, MAX_DEPTH), (key.strip(),))}


def dump(values: Mapping[str, Any]) -> bytes:
    return yaml_text.dump({"/**": {_MARK: nest(values)}})


def require_readable(values: Mapping[str, Any]) -> None:
    """Written out in full, with a line for each entry of a list, settings can outgrow the file that they came in."""
    if len(dump(values)) > MAX_BYTES:
        longest = max(values, key=lambda key: len(str(values[key])))
        raise InputError(f"{longest}: too long, as params.yaml would be larger than the limit of {MAX_BYTES >> 10} KiB")


def _entries(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(path) > MAX_DEPTH:
        raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels")
    if isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
        raise InputError(f"{path[-1] if path else 'the file':.80}: a list may hold only numbers or names")
    if isinstance(value, dict) and value:
        for name, child in value.items():
            yield from _entries(child, (*path, str(name).strip()))
    else:
        yield path, None if value == {} else value


def _merge(entries: list[tuple[tuple[str, ...], Any]]) -> dict[str, Any]:
    shared: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    for path, value in entries:
        if _MARK not in path[1:]:
            found = f"{'.'.join(path)!r:.80} is outside them" if path else "it has none"
            raise InputError(f"settings belong under '/**:' and then '{_MARK}:', but {found}")
        split = path.index(_MARK, 1)
        node, key = path[split - 1].rpartition("/")[2], ".".join(path[split + 1 :])
        if node not in ("**", "*", *NODES):
            raise InputError(f"unknown node {node!r:.80}; did you mean {nearest(node, NODES)!r}?")
        if not key and value is not None:
            raise InputError(f"'{_MARK}' must hold keys with values, not {value!r:.80}")
        if not key or key.startswith(_ADDED_BY_ROS):
            continue
        section = specific if node in NODES else shared
        if section.setdefault(key, value) != value and section[key] is not value:
            raise InputError(f"{key} is given twice, as {section[key]!r:.40} and as {value!r:.40}")
    return shared | specific
