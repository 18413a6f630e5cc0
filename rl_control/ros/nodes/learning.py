"""What the two learning nodes share: the trials so far, and a thread to work in."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from std_msgs.msg import String, UInt8MultiArray

from rl_control.core.artifacts import Artifact
from rl_control.core.episode import Episode
from rl_control.core.errors import RunError
from rl_control.core.garbage import collect_seldom
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import TrialRecord, trials_to_learn_from
from rl_control.experiment.updates import Update
from rl_control.ros.launch_plan import LaunchPlan
from rl_control.ros.messages import pack_update, unpack_json
from rl_control.ros.nodes.base import OK, Diagnosis, GraphNode


def _yield_to_control() -> None:
    """Only the computing thread yields. A starved DDS thread can hold a lock that the sensor's publisher needs."""
    if hasattr(os, "SCHED_IDLE"):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


class LearningNode(GraphNode):
    """Computes in a thread, so that parameters still answer. Trials are latched, so it can start late."""

    scenario: Scenario

    def __init__(self, name: str, plan: LaunchPlan, scenario: Scenario, topic: str) -> None:
        super().__init__(name, plan, scenario)
        collect_seldom()
        self._publish = self.output(topic)
        self._records: dict[int, TrialRecord] = {}
        self._worker = ThreadPoolExecutor(1, initializer=None if self.lockstep else _yield_to_control)
        self._job: Future[Update | None] | None = None
        self._learned, self._run = -1, ""
        self.policy_trials: int | None = None
        """How many trials the run's saved policy learned from; None until the supervisor says."""
        self.listen("episode", self._on_episode)
        self.listen("run", self._on_run)

    def task_for(self, episodes: list[Episode]) -> Callable[[], Update] | None:
        """The work that these episodes call for, or None if it cannot begin yet."""
        raise NotImplementedError

    def begin(self, work: Callable[[], Update | None]) -> None:
        self._job = self._worker.submit(work)

    def _on_episode(self, message: UInt8MultiArray) -> None:
        record = TrialRecord.from_artifact(Artifact.from_bytes(bytes(message.data)))
        self._records[record.trial.index] = record

    def _on_run(self, message: String) -> None:
        run = unpack_json(message)
        if self._run not in ("", run["id"]):
            raise RunError("another run has begun on the rig: start the learners again")
        self.policy_trials = run["policy_trials"]
        self._run, self.done = run["id"], run["over"] and "supervisor" not in self.plan.nodes

    def poll(self, now: float) -> None:
        if not self.connected or (self._job and not self._job.done()):
            return
        if self._job and (update := self._job.result()):
            self._publish(pack_update(update))
        self._job = None
        wanted = trials_to_learn_from(self._records.values())
        if wanted <= self._learned or any(index not in self._records for index in range(wanted)):
            return
        if work := self.task_for([self._records[index].experience for index in range(wanted)]):
            self._learned = wanted
            self.begin(work)

    def diagnose(self, now: float) -> Diagnosis:
        return OK, "computing" if self._job else "idle", {"trials": max(self._learned, 0)}
