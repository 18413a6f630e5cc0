"""Reading and writing ROS 2 parameter files, as dotted keys."""

import io
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import nest

MAX_BYTES, MAX_ENTRIES, MAX_DEPTH = 64 * 1024, 2000, 8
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
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES // 1024} KiB")
        return _merge(_entries(_parse(data), ()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def assignment(text: str) -> dict[str, Any]:
    """The settings in a `key=value` argument, whose value is YAML."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set takes key=value, not {text!r:.80}")
    return {".".join(path): leaf for path, leaf in _entries(_parse(value.encode()), (key.strip(),))}


def dump(values: Mapping[str, Any]) -> bytes:
    yaml, text = YAML(typ="safe", pure=True), io.BytesIO()
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda _: True  # rcl's parser has no aliases
    yaml.dump({"/**": {_MARK: nest(values)}}, text)
    return text.getvalue()


def _parse(data: bytes) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(data)
    except RecursionError:
        raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels") from None
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where, problem = f" at line {mark.line + 1}" if mark else "", getattr(error, "problem", None) or error
        raise InputError(f"not valid YAML{where}: {' '.join(str(problem).split()):.200}") from None


def _entries(tree: Any, root: tuple[str, ...]) -> list[tuple[tuple[str, ...], Any]]:
    def walk(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
        if len(path) > MAX_DEPTH:
            raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
            raise InputError(f"{path[-1] if path else 'the file'}: a list may hold only numbers or names")
        if isinstance(value, dict) and value:
            for name, child in value.items():
                yield from walk(child, (*path, str(name).strip()))
        else:
            yield path, None if value == {} else value

    entries = list(islice(walk(tree, root), MAX_ENTRIES + 1))
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"more than the limit of {MAX_ENTRIES} entries")
    return entries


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
