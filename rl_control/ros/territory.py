"""Where a graph runs: which computers see it, and that no other graph is there."""

import os
import re
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rl_control.core.errors import InputError

_LOCAL_DISCOVERY, _DISCOVERY = 0.5, 3.5  # s to listen; a participant that missed our greeting announces itself every 3
_TELLTALES = "supervisor", "policy_optimizer"  # the rig's part of a graph always has the one, the learners' the other


def normalised(namespace: str) -> str:
    name = "/" + namespace.strip("/")
    if not re.fullmatch(r"(/[A-Za-z]\w*)+", name, re.ASCII) or len(name) > 80:
        raise InputError(
            f"the namespace {namespace!r:.120} must be up to 80 letters, digits, _ and /, such as /rl_control"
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


@contextmanager
def claim(namespace: str, nodes: Sequence[str], simulated: Sequence[str]) -> Iterator[None]:
    """Refuse a second graph. On this computer a named socket settles it; discovery looks for one elsewhere.

    `simulated` are the sensors' topics that a simulator will publish.
    """
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not domain.isdecimal() or int(domain) > 232:
        raise InputError(f"ROS_DOMAIN_ID must be a number from 0 to 232, not {domain!r}")
    taken = f"a graph is already running in {namespace} on ROS domain {domain}: stop it, or use another --namespace"
    telltales = [node for node in _TELLTALES if node in nodes]
    with socket.socket(socket.AF_UNIX) as token:
        try:
            token.bind(f"\0rl_control {int(domain)} {namespace} {telltales[0]}")
        except OSError:
            raise InputError(taken) from None
        with _probe(namespace) as probe:
            if any((node, namespace) in probe.get_node_names_and_namespaces() for node in telltales):
                raise InputError(taken)
            if sensor := next(filter(probe.count_publishers, simulated), None):
                raise InputError(
                    f"something already publishes {namespace}/{sensor}, and may be a real robot: "
                    "give the simulation another --namespace"
                )
        yield


@contextmanager
def _probe(namespace: str) -> Iterator[Any]:
    """A node that has had time to discover the others."""
    import rclpy

    from rl_control.ros import middleware

    local = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    middleware.tidy()
    probe = middleware.start("probe", namespace)
    try:
        time.sleep(_LOCAL_DISCOVERY if local else _DISCOVERY)
        yield probe
    finally:
        probe.destroy_node()
        rclpy.shutdown()
