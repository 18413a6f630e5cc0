"""What every summary.json holds, whatever the kind of run."""

import json
import os
from pathlib import Path
from typing import Any

from rl_control.core.errors import InputError, blaming, naming
from rl_control.core.files import read_bytes

FORMAT_VERSION = 1
MAX_BYTES = 256 * 2**20
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("id", "scenario", "mode", "status", "reason"), (str,)),
    **dict.fromkeys(("seed", "env_steps"), (int,)),
    **dict.fromkeys(("solved", "deployment"), (bool,)),
    **dict.fromkeys(("experience_s", "validation_s", "interaction_s", "compute_s"), (float, int)),
    "policy_trials": (int, type(None)),
}
_TABLES = "changes", "failed_updates", "faults", "trials"


def read_summary(path: Path) -> dict[str, Any]:
    """People and scripts edit this file, and it has no checksum."""
    if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises on an overlong name)
        raise InputError(f"{path.parent} is not a run folder: it has no {path.name}")
    with naming(path), blaming("damaged"):
        summary: dict[str, Any] = json.loads(read_bytes(path, MAX_BYTES))
        if summary["format"] > FORMAT_VERSION:
            raise InputError(f"format {summary['format']} is newer than {FORMAT_VERSION}: upgrade rl_control")
        for key, types in _TYPES.items():
            if type(summary[key]) not in types:
                raise ValueError(f"{key} is {summary[key]!r:.40}, not of the type {types[0].__name__}")
        for key in _TABLES:
            if not (isinstance(summary[key], list) and all(isinstance(row, dict) for row in summary[key])):
                raise ValueError(f"{key} is not a list of objects")
    return summary
