"""A node whose ROS parameters are the scenario's settings."""

from collections.abc import Iterable, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Declaration
from rl_control.experiment import parameter_file
from rl_control.experiment.scenario import AnyScenario
from rl_control.ros.graph import SHOWN_EVERYWHERE, owner


def _for_ros(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


class ParameterNode(Node):
    """Shows the settings that it owns, and those that all nodes share. `scenario` follows every live change."""

    def __init__(self, name: str, namespace: str, scenario: AnyScenario) -> None:
        self.scenario = scenario
        self._settings: dict[str, Declaration] = {}
        super().__init__(name, namespace=namespace)
        for entry in scenario.declarations():
            home = owner(scenario, entry.key)
            if home == name or entry.key.startswith(SHOWN_EVERYWHERE):
                elsewhere = f"set it on {home}" if entry.live and home != name else ""
                descriptor = ParameterDescriptor(
                    description=entry.description + (f" [{entry.unit}]" if entry.unit else ""),
                    additional_constraints="; ".join(filter(None, (entry.limits, elsewhere))),
                    read_only=not entry.live,
                )
                self.declare_parameter(entry.key, _for_ros(entry.value), descriptor, ignore_override=True)
        self._settings = {entry.key: entry for entry in scenario.declarations()}

    def announce(self, changes: dict[str, Any]) -> None:
        """Called once live changes to this node's own settings have been accepted."""

    def follow(self, changes: dict[str, Any]) -> None:
        """Take on changes that their owner has accepted."""
        self.scenario = self.scenario.changed(changes)
        shown = [Parameter(key, value=_for_ros(value)) for key, value in changes.items() if self.has_parameter(key)]
        if shown:
            super().set_parameters_atomically(shown)

    def set_parameters_atomically(self, parameter_list: Sequence[Parameter]) -> SetParametersResult:
        """The parameter services all end here. It comes before rclpy's own checks, which would refuse `2` for a
        float, and the unchanged read-only values that `ros2 param load` sends back after `ros2 param dump`."""
        others = [item for item in parameter_list if item.name not in self._settings and self.has_parameter(item.name)]
        try:
            changes = self._changes([item for item in parameter_list if item not in others])
        except InputError as error:
            self.get_logger().warning(f"refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        others = [item for item in others if item.value != self.get_parameter(item.name).value]
        result = super().set_parameters_atomically(others) if others else SetParametersResult(successful=True)
        if changes and result.successful:
            self.follow(changes)
            self.announce(changes)
        return result

    def _changes(self, parameters: Sequence[Parameter]) -> dict[str, Any]:
        wanted: dict[str, Any] = {}
        for item in parameters:
            if item.name not in self._settings:
                raise InputError(f"unknown setting {item.name!r}; did you mean {nearest(item.name, self._settings)!r}?")
            value = item.value
            if isinstance(value, str) and self._settings[item.name].kind is not str:
                value = parameter_file.assignment(f"{item.name}={value}").get(item.name)  # such as 1e-3 or [0, 0.5]
            wanted[item.name] = list(value) if isinstance(value, Sequence) and not isinstance(value, str) else value
        before = self.scenario.values()
        # Names are compared as they are, before validation could import a module that one of them names.
        self._permit(key for key, value in wanted.items() if isinstance(before[key], str) and value != before[key])
        after = self.scenario.changed(wanted).values()
        changes = {key: after[key] for key in wanted if after[key] != before[key]}
        self._permit(changes)
        return changes

    def _permit(self, keys: Iterable[str]) -> None:
        for key in keys:
            if not self._settings[key].live:
                raise InputError(f"{key} is read-only: set it in the scenario, or with --set, and start again")
            if (home := owner(self.scenario, key)) != self.get_name():
                raise InputError(f"{key} belongs to {home}: set it there")
