"""Optional features, and what to install for them."""

import re
import shlex
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, requires
from importlib.util import find_spec

from rl_control.core.errors import InputError

# For each extra of setup.py: the modules that show it is there, and what to say before the command that installs it.
_EXTRAS = {
    "ros": (
        ("rclpy",),
        "`run` needs ROS 2, though `rl-control train` runs the same experiment without it. "
        "Source a ROS 2 installation or, on x86-64 Linux with Python 3.14 or earlier, install the `ros` extra",
    ),
    "tune": (("optuna", "sqlalchemy", "greenlet"), "Tuning needs the `tune` extra"),
    "postgres": (("psycopg",), "A study in PostgreSQL (tune.storage) needs the `postgres` extra"),
    "render": (("pygame",), "Animations of most Gymnasium environments need the `render` extra"),
}


def advice(extra: str) -> str:
    """What to install, or an empty string if nothing is missing."""
    modules, need = _EXTRAS[extra]
    missing = [name for name in modules if not find_spec(name)]
    return f"cannot import {', '.join(missing)}. {need}: {_installation(extra)}" if missing else ""


def require(extra: str) -> None:
    if message := advice(extra):
        raise InputError(message)


def _installation(extra: str) -> str:
    """The command names the extra's libraries: this package is not on PyPI, and its checkout may be gone."""
    pip, libraries = [sys.executable, "-m", "pip", "install"], []
    with suppress(PackageNotFoundError):  # a checkout can be run without being installed
        declared = requires("rl_control") or []
        libraries = [line.partition(";")[0].strip() for line in declared if re.search(f"extra == .{extra}.$", line)]
    return shlex.join([*pip, *libraries]) if libraries else f"in the checkout, {shlex.join([*pip, f'.[{extra}]'])}"
