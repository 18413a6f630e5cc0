"""Where a graph runs: which computers see it, and that no other graph is there."""

import os
import re
import tempfile
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from rl_control.core.errors import InputError
from rl_control.ros.graph import LEARNERS

_DISCOVERY = 0.5  # s to listen for other nodes


def normalised(namespace: str) -> str:
    name = "/" + namespace.strip("/")
    if not re.fullmatch(r"(/[A-Za-z]\w*)+", name, re.ASCII) or len(name) > 100:
        raise InputError(
            f"the namespace {namespace!r:.120} must be names of letters, digits and _, such as /rl_control"
        )
    return name


def prepare_environment(local: bool) -> None:
    """Set what the nodes inherit. A local graph is hidden from other computers, whatever the shell says."""
    if local:
        if os.environ.get("ROS_DISTRO") == "humble":
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
            os.environ.pop(name, None)
    os.environ.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "[{name}] {message}")
    os.environ.setdefault("RCUTILS_LOGGING_USE_STDOUT", "1")
    os.environ.setdefault("RCUTILS_LOGGING_BUFFERED_STREAM", "0")


def claim(namespace: str, nodes: Sequence[str], simulated: bool) -> AbstractContextManager[object]:
    """Refuse a second graph. The lock settles a tie on this computer; discovery finds the rest."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not domain.isdecimal() or int(domain) > 232:
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not {domain!r}")
    taken = f"a graph is already running in {namespace} on ROS domain {domain}: stop it, or use another --namespace"
    part = "learners" if set(nodes) == set(LEARNERS) else "rig"
    name = f"rl_control-{os.getuid()}-{int(domain)}{namespace.replace('/', '.')}-{part}.lock"
    try:
        lock = FileLock(Path(tempfile.gettempdir()) / name).acquire(timeout=0)
    except Timeout:
        raise InputError(taken) from None

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO)
    try:
        probe = rclpy.create_node("_probe", namespace=namespace, enable_rosout=False, start_parameter_services=False)
        time.sleep(_DISCOVERY)
        if any(place == namespace and node in nodes for node, place in probe.get_node_names_and_namespaces()):
            raise InputError(taken)
        if simulated and probe.count_publishers("joint_states"):
            raise InputError(
                f"something already publishes {namespace}/joint_states, and may be a real robot: "
                "give the simulation another --namespace"
            )
        probe.destroy_node()
    finally:
        rclpy.shutdown()
    return lock
