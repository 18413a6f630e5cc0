"""Choosing the topics that hold a bag's readings and commands."""

import re
from collections.abc import Collection, Mapping

from rl_control.core.errors import InputError
from rl_control.recordings.cdr import JOINTS, NUMBER, NUMBERS, ODOMETRY, VECTOR
from rl_control.recordings.signals import listed
from rl_control.recordings.storage import TopicInfo

_TRUTH, _APPLIED = "/sim/truth", "/applied"
_NOT_SENSORS = _APPLIED, "/action", "/state", "/state/between_steps", "/terms"  # the graph's other JointState topics
_COMMANDS = re.compile(r"(?!.*(position|velocity)).*/commands?|.*/setpoint_accel/accel")


def state_topic(topics: Mapping[str, TopicInfo], given: str, rigid_body: bool) -> str:
    """`rigid_body` says whether Odometry could hold the state."""
    kinds = (JOINTS, ODOMETRY) if rigid_body else (JOINTS,)
    if given:
        return _named(topics, given, kinds, "data.state_topic")
    spaces = [name.removesuffix(_APPLIED) for name in topics if is_applied(topics, name)]
    derived = {space + ending for space in spaces for ending in _NOT_SENSORS}
    found = [name for name in _filled(topics, kinds) if name not in derived]
    found = [name for name in found if topics[name].type == ODOMETRY] or found
    usual = [name for name in found if name.endswith(("/joint_states", "/odom"))]
    return _only(topics, usual or found, kinds, "readings", "set data.state_topic")


def command_topic(topics: Mapping[str, TopicInfo], given: str) -> str:
    """Any array could be a command, so only the usual names for efforts are taken unasked."""
    kinds = NUMBERS, NUMBER, VECTOR, JOINTS
    if given:
        return _named(topics, given, kinds, "data.command_topic")
    filled = _filled(topics, kinds)
    found = [name for name in filled if is_applied(topics, name)] or list(filter(_COMMANDS.fullmatch, filled))
    remedy = "set data.command_topic, or data.effort_is_command if the readings' efforts are the commands"
    return _only(topics, found, kinds, "commands", remedy)


def is_applied(topics: Mapping[str, TopicInfo], name: str) -> bool:
    """Whether it is the guard's report of its commands, which has the plant's names and units."""
    return name.endswith(_APPLIED) and topics[name].type == JOINTS


def is_simulated(topics: Mapping[str, TopicInfo], name: str) -> bool:
    """Whether it is a sensor of this package's simulator, which has the plant's names and units."""
    return name.rpartition("/")[0] + _TRUTH in topics


def _filled(topics: Mapping[str, TopicInfo], kinds: Collection[str]) -> list[str]:
    return [name for name, topic in topics.items() if topic.type in kinds and topic.count and not _is_truth(name)]


def _is_truth(name: str) -> bool:
    return f"/{name}".endswith(_TRUTH)


def _only(topics: Mapping[str, TopicInfo], found: list[str], kinds: Collection[str], what: str, remedy: str) -> str:
    if len(found) > 1:
        raise InputError(f"the {what} could be on {listed(sorted(found))}; {remedy}")
    if not found:
        raise InputError(f"no topic seems to hold the {what} ({_either(kinds)}); {remedy}. {_inventory(topics)}")
    return found[0]


def _named(topics: Mapping[str, TopicInfo], given: str, kinds: Collection[str], key: str) -> str:
    """A name without a leading slash may be in any namespace."""
    found = [name for name in topics if name.lstrip("/") == given.lstrip("/")]
    found = found or [name for name in topics if name.endswith(f"/{given}")]
    if len(found) > 1:
        raise InputError(f"{key}: {given!r} could be {listed(sorted(found))}")
    if not found:
        raise InputError(f"{key}: no topic {given!r}. {_inventory(topics)}")
    name, topic = found[0], topics[found[0]]
    if _is_truth(name):
        raise InputError(f"{key}: {name} is the simulator's truth, from which nothing may learn")
    if topic.type not in kinds:
        raise InputError(f"{key}: {name} is {topic.type}, but this plant needs {_either(kinds)}. {_inventory(topics)}")
    if not topic.count:
        raise InputError(f"{key}: {name} has no messages. {_inventory(topics)}")
    return name


def _either(kinds: Collection[str]) -> str:
    return " or ".join(kind.rpartition("/")[2] for kind in kinds)


def _inventory(topics: Mapping[str, TopicInfo]) -> str:
    rows = [f"{name} ({topic.count} {topic.type.rpartition('/')[2]})" for name, topic in sorted(topics.items())]
    return f"Its topics: {listed(rows)}"
