"""What the launch files describe. It imports nothing else of this package's, because `ros2 launch` runs on the
system's Python, which need not have the packages that the nodes use."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.substitutions import ExecutableInPackage

# Each launch argument's option of `rl-control run`, and its description. Empty arguments are left out.
_ARGUMENTS = {
    "out": ("--out=", "The run folder; by default runs/<scenario>-<time>"),
    "seed": ("--seed=", "Fixes every random choice"),
    "policy": ("--policy=", "A policy file to run from arming until stopped, with no learning"),
    "namespace": ("--namespace=", "Of the nodes and topics; by default /rl_control"),
    "record": ("--set=experiment.record=", "Whether to record a bag; by default as the scenario says"),
    "data": ("--data=", "A bag or a CSV file to learn from first"),
    "resume": ("--resume=", "A run folder to carry on with"),
}
_ROBOT_ARGUMENTS = {
    "part": ("--part=", "Which nodes run on this computer: all, rig or learners"),
    "use_sim_time": ("--set=use_sim_time=", "Whether /clock stands in for stamps that the driver leaves at zero"),
}


def describe(robot: bool) -> LaunchDescription:
    """The graph is started by the same launcher as `rl-control run`, so both validate, watch and stop it alike."""
    arguments = _ARGUMENTS | (_ROBOT_ARGUMENTS if robot else {})

    def start(context: LaunchContext) -> list[ExecuteProcess]:
        values = context.launch_configurations
        command = [ExecutableInPackage("rl-control", "rl_control"), "run", *["--robot"] * robot]
        command += [option + values[name] for name, (option, _) in arguments.items() if values[name]]
        command += ["--set=" + text for text in values["set"].split(";") if text.strip()]
        if not robot and values["realtime"].lower() == "true":
            command.append("--realtime")
        if scenario := values["scenario"] or ("" if robot or values["resume"] else "cartpole"):
            command += ["--", scenario]
        patience = "630" if robot else "30"  # s; a vehicle must land first
        return [
            ExecuteProcess(cmd=command, name="rl_control", output="screen", sigterm_timeout=patience, on_exit=_on_exit)
        ]

    declared = {
        "scenario": "A shipped name or a YAML file" + ("" if robot else "; by default cartpole"),
        **{name: description for name, (_, description) in arguments.items()},
        "set": "Overrides, as key=value;key=value",
    }
    actions = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in declared.items()]
    if not robot:
        choices = ["true", "false", "True", "False"]
        actions.append(
            DeclareLaunchArgument(
                "realtime", default_value="false", choices=choices, description="Follow the wall clock"
            )
        )
    return LaunchDescription([*actions, OpaqueFunction(function=start)])


def _on_exit(event: Any, context: LaunchContext) -> None:
    if event.returncode and not context.is_shutdown:  # an exception is the one way to make `ros2 launch` fail
        raise RuntimeError(f"rl-control exited with status {event.returncode}; its message is above")
