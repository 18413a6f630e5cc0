"""Orders trials, turns what happened into episodes, and keeps the run folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String, UInt8MultiArray
from std_srvs.srv import Trigger

from rl_control.core.episode import Measurement
from rl_control.core.errors import RunError
from rl_control.experiment.conductor import Conductor
from rl_control.experiment.rig import Progress
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.supervision import Supervision
from rl_control.experiment.trial import Trial, TrialRecord
from rl_control.experiment.updates import Update
from rl_control.ros import messages
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.markers import Drawing
from rl_control.ros.nodes.base import OK, Diagnosis
from rl_control.ros.nodes.coordinator import Coordinator

_MARKER_PERIOD = 25_000_000  # ns


class SupervisorNode(Coordinator):
    scenario: Scenario

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario) -> None:
        super().__init__(name, plan, scenario)
        self._trials, self._episodes, self._policies = map(self.output, ("trial", "episode", "policy"))
        self._runs, self._markers = self.output("run"), self.output("markers")
        self._books = Supervision(RunFolder(Path(plan.folder)), self.say)
        self._conductor = Conductor(self._books, self, plan.mode, plan.deploying)
        self._drawing, self._drawn = Drawing(scenario.make_task()), 0
        self._announced: dict[str, Any] = {}
        self.listen("samples", self._on_samples)
        self.listen("applied", self._on_applied)
        self.listen(
            "trial/progress", lambda message: self._conductor.on_progress(Progress(**messages.unpack_json(message)))
        )
        self.listen("model", self._on_model)
        self.listen("policy", self._on_policy)
        self.listen("guard/status", self._on_guard)
        self.create_service(Trigger, "supervisor/next_trial", self._on_next_trial)

    def send_order(self, trial: Trial | None) -> None:
        self._trials(messages.pack_json(trial and asdict(trial)))

    def send_policy(self, update: Update) -> None:
        self._policies(messages.pack_update(update))

    def send_record(self, record: TrialRecord) -> None:
        self._episodes(messages.pack_bytes(record.to_artifact().to_bytes()))

    def _on_samples(self, message: Float64MultiArray) -> None:
        estimate, samples = messages.unpack_samples(message, self.scenario.plant.channels.size)
        self._conductor.on_step(estimate, samples)
        if abs(estimate.stamp - self._drawn) >= _MARKER_PERIOD:
            self._drawn = estimate.stamp
            self._markers(self._drawing.at(estimate.stamp, estimate.values))

    def _on_applied(self, message: JointState) -> None:
        self._conductor.on_command(Measurement(messages.stamp_of(message), np.array(message.effort)))

    def _on_model(self, message: UInt8MultiArray) -> None:
        self._conductor.model = messages.unpack_update(message)

    def _on_policy(self, message: UInt8MultiArray) -> None:
        self._conductor.on_policy(messages.unpack_update(message))

    def _on_guard(self, message: String) -> None:
        status = messages.unpack_json(message)
        self._conductor.on_guard(status["armed"])
        if status["fault"]:
            self.get_logger().error(f"the guard has latched a fault: {status['fault']}")
            self._books.note_fault(status["fault"])
            if self.plan.mode != "robot":
                raise RunError(f"the guard faulted: {status['fault']}")

    def _on_next_trial(self, _: Any, response: Any) -> Any:
        response.success = self._conductor.release()
        response.message = "starting" if response.success else f"no trial is held: {self._conductor.activity}"
        return response

    def on_settings(self, changes: dict[str, Any]) -> None:
        super().on_settings(changes)
        self._books.change(changes)

    def start(self) -> None:
        self._conductor.start()

    def poll(self, now: float) -> None:
        super().poll(now)
        if self.started:
            self._conductor.advance(now)
            self.done = self._conductor.finished
            self._announce_run()

    def diagnose(self, now: float) -> Diagnosis:
        summary = self._books.summary
        values = {key: summary[key] for key in ("experience_s", "validation_s", "compute_s")} | {
            "trials": len(summary["trials"]),
            "last_cost": summary["trials"][-1]["cost"] if summary["trials"] else "",
        }
        return OK, self.absence or self._conductor.activity, values

    def close(self) -> None:
        try:
            self._conductor.stop()
        finally:
            super().close()

    def _announce_run(self) -> None:
        news = {"id": self._books.summary["id"], "over": self.done, "signs_proven": self._conductor.signs_proven}
        news["policy_trials"] = self._books.summary["policy_trials"] or 0
        if news != self._announced:
            self._announced = news
            self._runs(messages.pack_json(news))


create = SupervisorNode
