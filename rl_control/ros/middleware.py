"""Starting rclpy so that a control loop can rely on it."""

import os
import resource
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import rclpy
import rclpy.node
from rclpy.signals import SignalHandlerOptions

_SMALLER_THAN_A_SEGMENT = 256 * 1024  # bytes


def start(name: str, namespace: str) -> Any:
    """Initialise rclpy, and return a hidden node. The process's DDS participant lasts while it or a later node does.

    rclpy's signal handlers stay off: they would end the context before the last, safe, command is out.

    Fast DDS's shared-memory transport can block a publisher for 333 ms when a new peer appears, even a mere
    `ros2 topic echo` (https://github.com/eProsima/Fast-DDS/issues/6535). Under localhost discovery no setting turns
    that transport off. But it is left out if its segment cannot be created, and then UDP carries everything.
    """
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_name("fastdds.xml")))
    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    if not 0 <= limits[0] < _SMALLER_THAN_A_SEGMENT:
        resource.setrlimit(resource.RLIMIT_FSIZE, (_SMALLER_THAN_A_SEGMENT, limits[1]))
    try:
        return rclpy.node.Node(f"_{name}", namespace=namespace, enable_rosout=False, start_parameter_services=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def tidy() -> None:
    """Remove the one-byte stubs that `start` leaves of the segments that it refused."""
    for path in Path("/dev/shm").glob("fastrtps_" + "[0-9a-f]" * 16):
        with suppress(OSError):
            status = path.stat()
            if status.st_size == 1 and status.st_uid == os.getuid() and time.time() - status.st_mtime > 60:
                path.unlink()
