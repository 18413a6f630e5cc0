"""Starting rclpy so that a control loop can rely on it."""

import os
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import rclpy
import rclpy.node
from rcl_interfaces.msg import ParameterEvent
from rclpy.signals import SignalHandlerOptions
from rclpy.type_support import check_for_type_support

_SMALLER_THAN_A_SEGMENT = 256 * 1024  # bytes
_PROFILE_VARIABLES = {2: "FASTRTPS_DEFAULT_PROFILES_FILE", 3: "FASTDDS_DEFAULT_PROFILES_FILE"}  # by Fast DDS's version


def start(name: str, namespace: str) -> Any:
    """Initialise rclpy, and return a hidden node. The process's DDS participant lasts while it or a later node does.

    rclpy's signal handlers stay off: they would end the context before the last, safe, command is out.

    Fast DDS's shared-memory transport can block a publisher for 333 ms when a new peer appears, even a mere
    `ros2 topic echo` (https://github.com/eProsima/Fast-DDS/issues/6535). Under localhost discovery no setting turns
    that transport off. But it is left out if its segment cannot be created, and then UDP carries everything.
    """
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO)
    _choose_profile()
    check_for_type_support(ParameterEvent)  # a node's own imports, while they can still be cached
    with _small_files():
        return rclpy.node.Node(f"_{name}", namespace=namespace, enable_rosout=False, start_parameter_services=False)


@contextmanager
def _small_files() -> Iterator[None]:
    """Python must cache no module meanwhile: it would keep a file that was cut short, and fail on it ever after."""
    limits, uncached = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    if not 0 <= limits[0] < _SMALLER_THAN_A_SEGMENT:
        resource.setrlimit(resource.RLIMIT_FSIZE, (_SMALLER_THAN_A_SEGMENT, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        sys.dont_write_bytecode = uncached


def _choose_profile() -> None:
    """Unless the user has. Fast DDS 3, from Kilted on, reads both variables and refuses the file of version 2.

    The library's name tells them apart: rclpy has loaded it by now, and it reads the file for the first node.
    """
    version = 3 if b"/libfastdds" in Path("/proc/self/maps").read_bytes() else 2
    if not any(map(os.environ.get, _PROFILE_VARIABLES.values())):
        os.environ[_PROFILE_VARIABLES[version]] = str(Path(__file__).with_name(f"fastdds{version}.xml"))


def tidy() -> None:
    """Remove the one-byte stubs that `start` leaves of the segments that it refused: fastrtps_ID, or fastdds_ID."""
    for path in Path("/dev/shm").glob("fast[rd]*s_" + "[0-9a-f]" * 16):
        with suppress(OSError):
            status = path.stat()
            if status.st_size == 1 and status.st_uid == os.getuid() and time.time() - status.st_mtime > 60:
                path.unlink()
