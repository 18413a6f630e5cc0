"""The graph, as data: its nodes, its topics, and who owns each setting. It needs no rclpy."""

from dataclasses import dataclass, replace
from typing import Literal

from rl_control.experiment.mission import Mission
from rl_control.experiment.parameter_file import NODES
from rl_control.experiment.run_folder import LATCHED_TRIALS
from rl_control.experiment.scenario import AnyScenario

Mode = Literal["lockstep", "realtime", "robot"]
LEARNERS = "model_learner", "policy_optimizer"
CONTROL_LOOP = "state_estimator", "policy_runner", "interval_mpc", "guard"

_OWNERS = {
    "sim": "simulator",
    "estimator": "state_estimator",
    "robot": "state_estimator",
    "model": "model_learner",
    "task": "policy_optimizer",
    "learner": "policy_optimizer",
    "homing": "policy_runner",
    "guard": "guard",
    "plant": "supervisor",
    "data": "supervisor",
    "experiment": "supervisor",
}
_MISSION_OWNERS = _OWNERS | dict.fromkeys(("model", "task", "learner"), "interval_mpc")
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
_ODOMETRY = "nav_msgs/msg/Odometry"
_SENSORS = {"joint_states": _JOINTS, "odom": _ODOMETRY, "imu": "sensor_msgs/msg/Imu"}
_SHARED = (
    Topic("action", _JOINTS, ("guard",)),
    Topic("commands", _NUMBERS, ("simulator",)),
    Topic("guard/status", _JSON, history=8),
    Topic("settings", _JSON, history=1000),
    Topic("ready", _JSON, history=1),
    Topic("run", _JSON, history=2),
    Topic("markers", "visualization_msgs/msg/MarkerArray"),
    Topic("diagnostics", "diagnostic_msgs/msg/DiagnosticArray"),
    Topic("/rosout", "rcl_interfaces/msg/Log", history=1000),
    Topic("/parameter_events", "rcl_interfaces/msg/ParameterEvent"),
)
_TRIALS = (
    Topic("state", _JOINTS, ("policy_runner", "guard")),
    Topic("state/between_steps", _JOINTS, ("guard",)),
    Topic("samples", _NUMBERS, ("supervisor",)),
    Topic("applied", _JOINTS, ("supervisor",)),
    Topic("trial", _JSON, history=8),
    Topic("trial/progress", _JSON, ("supervisor",)),
    Topic("episode", _BYTES, history=LATCHED_TRIALS),
    Topic("model", _BYTES, history=2),
    Topic("policy", _BYTES, history=2),
)
_MISSION = (
    Topic("state", _JOINTS, ("guard",)),
    Topic("samples", _NUMBERS, ("interval_mpc",)),
    Topic("sensors/lost", _JSON, history=1),
    Topic("applied", _JOINTS, ("interval_mpc",)),
    Topic("setpoint", "geometry_msgs/msg/PoseStamped", reliable=False),
    Topic("steps", _NUMBERS, ("supervisor",)),
    Topic("tubes", _NUMBERS),
    Topic("terms", _JOINTS, history=1),
)


def sensors(scenario: AnyScenario) -> tuple[str, ...]:
    """The first of these topics has the state."""
    return scenario.plant.sensors if isinstance(scenario, Mission) else ("joint_states",)


def topics(scenario: AnyScenario, mode: Mode) -> dict[str, Topic]:
    """Each topic by its usual name. Only on a robot does `robot.*` move any, so a simulation cannot reach one."""
    inputs = [Topic(name, _SENSORS[name], ("state_estimator",)) for name in sensors(scenario)]
    own = _MISSION if isinstance(scenario, Mission) else _TRIALS
    table = {topic.name: topic for topic in (*inputs, Topic("sim/truth", inputs[0].type), *own, *_SHARED)}
    if mode == "lockstep" and "state/between_steps" in table:
        table["state/between_steps"] = replace(table["state/between_steps"], readers=())
    if mode == "realtime" and "trial/progress" in table:
        table["trial/progress"] = replace(table["trial/progress"], readers=("supervisor", "simulator"))
    if mode == "robot":
        del table["sim/truth"]
        table[inputs[0].name] = replace(inputs[0], name=scenario.robot.state_topic, reliable=False)
        table["commands"] = replace(table["commands"], name=scenario.robot.command_topic)
        table["diagnostics"] = replace(table["diagnostics"], name="/diagnostics")
        if isinstance(scenario, Mission) and "imu" in table:
            table["imu"] = replace(table["imu"], name=scenario.robot.imu_topic, reliable=False)
        if scenario.plant.safe_input() is None:  # an autopilot
            table["commands"] = replace(table["commands"], type="geometry_msgs/msg/Vector3Stamped")
    return table


def nodes(scenario: AnyScenario, mode: Mode, deploying: bool) -> list[str]:
    mission = isinstance(scenario, Mission)
    absent = {
        "simulator": mode == "robot",
        "recorder": not scenario.experiment.record,
        "policy_runner": mission,
        "interval_mpc": not mission,
        "policy_optimizer": deploying or mission,
        "model_learner": deploying or isinstance(scenario, Mission) or not scenario.needs_model,
    }
    return [name for name in NODES if not absent.get(name)]


def module(scenario: AnyScenario, node: str) -> str:
    own = isinstance(scenario, Mission) and node != "recorder"
    return f"rl_control.ros.nodes.{'mission.' * own}{node}"


def owner(scenario: AnyScenario, key: str) -> str | None:
    return (_MISSION_OWNERS if isinstance(scenario, Mission) else _OWNERS).get(key.partition(".")[0])
