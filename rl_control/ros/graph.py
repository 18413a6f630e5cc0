"""The graph, as data: its nodes, its topics, and who owns each setting. It needs no rclpy."""

from dataclasses import dataclass, replace
from typing import Literal

from rl_control.experiment.parameter_file import NODES
from rl_control.experiment.scenario import Scenario

Mode = Literal["lockstep", "realtime", "robot"]
LEARNERS = "model_learner", "policy_optimizer"
CONTROL_LOOP = "state_estimator", "policy_runner", "guard"

OWNERS = {
    "sim": "simulator",
    "estimator": "state_estimator",
    "robot": "state_estimator",
    "model": "model_learner",
    "task": "policy_optimizer",
    "learner": "policy_optimizer",
    "homing": "policy_runner",
    "guard": "guard",
    "plant": "supervisor",
    "experiment": "supervisor",
}
SHOWN_EVERYWHERE = "plant", "task"


@dataclass(frozen=True)
class Topic:
    """`readers` are the nodes, besides the recorder, that must be connected before anything is sent.

    `history` is how many messages a latched topic keeps for late readers; 0 where it is not latched.
    """

    name: str
    type: str
    readers: tuple[str, ...] = ()
    history: int = 0
    reliable: bool = True


_JOINTS, _NUMBERS = "sensor_msgs/msg/JointState", "std_msgs/msg/Float64MultiArray"
_JSON, _BYTES = "std_msgs/msg/String", "std_msgs/msg/UInt8MultiArray"
_TOPICS = (
    Topic("joint_states", _JOINTS, ("state_estimator",)),
    Topic("sim/truth", _JOINTS),
    Topic("state", _JOINTS, ("policy_runner", "guard")),
    Topic("state/between_steps", _JOINTS, ("guard",)),
    Topic("samples", _NUMBERS, ("supervisor",)),
    Topic("action", _JOINTS, ("guard",)),
    Topic("commands", _NUMBERS, ("simulator",)),
    Topic("applied", _JOINTS, ("supervisor",)),
    Topic("guard/status", _JSON, history=8),
    Topic("trial", _JSON, history=8),
    Topic("trial/progress", _JSON, ("supervisor",)),
    Topic("episode", _BYTES, history=4000),
    Topic("model", _BYTES, history=2),
    Topic("policy", _BYTES, history=2),
    Topic("settings", _JSON, history=1000),
    Topic("ready", _JSON, history=1),
    Topic("run", _JSON, history=2),
    Topic("markers", "visualization_msgs/msg/MarkerArray"),
    Topic("diagnostics", "diagnostic_msgs/msg/DiagnosticArray"),
    Topic("/rosout", "rcl_interfaces/msg/Log", history=1000),
    Topic("/parameter_events", "rcl_interfaces/msg/ParameterEvent"),
)


def topics(scenario: Scenario, mode: Mode) -> dict[str, Topic]:
    """Each topic by its usual name. Only on a robot does `robot.*` move any, so a simulation cannot reach one."""
    table = {topic.name: topic for topic in _TOPICS}
    if mode == "robot":
        del table["sim/truth"]
        table["joint_states"] = replace(table["joint_states"], name=scenario.robot.state_topic, reliable=False)
        table["commands"] = replace(table["commands"], name=scenario.robot.command_topic)
        table["diagnostics"] = replace(table["diagnostics"], name="/diagnostics")
    return table


def nodes(scenario: Scenario, mode: Mode, deploying: bool) -> list[str]:
    absent = {
        "simulator": mode == "robot",
        "recorder": not scenario.experiment.record,
        **dict.fromkeys(LEARNERS, deploying),
    }
    return [name for name in NODES if not absent.get(name)]
