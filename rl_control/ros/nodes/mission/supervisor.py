"""Judges a mission, and keeps its run folder."""

from pathlib import Path
from typing import Any

from std_msgs.msg import Float64MultiArray, String

from rl_control.core.errors import RunError
from rl_control.experiment.logbook import Logbook
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import RunFolder
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.markers import tube_markers
from rl_control.ros.messages import pack_json, unpack_json
from rl_control.ros.mission_messages import WORLD, unpack_step
from rl_control.ros.nodes.base import OK, Diagnosis
from rl_control.ros.nodes.coordinator import Coordinator


class SupervisorNode(Coordinator):
    """A simulation ends at `task.duration`, or on the ground. A robot goes on until it is stopped."""

    scenario: Mission

    def __init__(self, name: str, plan: LaunchPlan, mission: Mission) -> None:
        super().__init__(name, plan, mission)
        self._book, self._fault = Logbook(RunFolder(Path(plan.folder)), mission, self.say), ""
        self._runs, self._markers = self.output("run"), self.output("markers")
        self.listen("steps", self._on_step)
        self.listen("guard/status", self._on_guard)

    def start(self) -> None:
        self._runs(pack_json({"over": False}))
        if self.plan.mode == "robot":
            self.say("ready: call guard/arm to take control")

    def _on_step(self, message: Float64MultiArray) -> None:
        if self.done:
            return
        self._book.add(step := unpack_step(message, self.scenario))
        if step.tube is not None and self.scenario.plant.states[:2] == ("x", "y"):
            self._markers(tube_markers(step, self.scenario.plant.states, WORLD))
        if self._book.verdict.over and self.plan.mode != "robot":
            if self._fault:
                raise RunError(f"the guard faulted: {self._fault}")
            self._book.conclude()
            self.done = True
            self._runs(pack_json({"over": True}))

    def _on_guard(self, message: String) -> None:
        fault = unpack_json(message)["fault"]
        if fault and fault != self._fault:
            self._book.note("fault", f"the guard has latched a fault: {fault}")
            self._book.save()
        self._fault = fault

    def on_settings(self, changes: dict[str, Any]) -> None:
        super().on_settings(changes)
        self._book.change(self.scenario)

    def diagnose(self, now: float) -> Diagnosis:
        values = {key: self._book.facts[key] for key in ("env_steps", "alarms", "solver_failures")}
        return OK, self.absence or self._book.verdict.reason or "waiting for the guard to be armed", values

    def close(self) -> None:
        try:
            self._book.save()
        finally:
            super().close()


create = SupervisorNode
