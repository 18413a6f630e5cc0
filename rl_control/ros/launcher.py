"""Starts the graph's processes, watches them, and stops them in a safe order. It needs no rclpy."""

import json
import select
import signal
import time
from collections.abc import Callable
from pathlib import Path

from rl_control.core.errors import RunError
from rl_control.core.files import write_atomically
from rl_control.experiment.run_folder import RunFolder
from rl_control.ros.children import Child
from rl_control.ros.graph import CONTROL_LOOP, LEARNERS
from rl_control.ros.launch_plan import LaunchPlan

_PATIENCE = 10.0  # s of silence after which a node has stalled
_ON_A_ROBOT = {"supervisor": 5.0, "recorder": 5.0, **dict.fromkeys(LEARNERS, 120.0)}
_TOO_SOON, _MOST_EARLY_DEATHS = 2.0, 5  # a node that dies this many times in a row, each this soon, is broken


class Launcher:
    def __init__(self, plan: LaunchPlan, guard_timeout: float, halting: float, say: Callable[[str], object]) -> None:
        """`halting` is the time, in seconds, that the guard gets to bring the plant to rest."""
        self._plan, self._halting, self._say = plan, halting, say
        self._folder, self._robot = RunFolder(Path(plan.folder)), plan.mode == "robot"
        self._children: dict[str, Child] = {}
        self._standby: Child | None = None
        self._early_deaths = 0
        self._patience = _ON_A_ROBOT | {"guard": max(guard_timeout, 0.2)} if self._robot else {}
        self._interrupted = False

    def run(self) -> None:
        """Returns when the run is over or the user stops it, and raises RunError if a node fails.

        Ctrl-Z stops it too: suspending only this process would leave a rig running unwatched.
        Signals stay caught afterwards, so that a second Ctrl-C cannot spoil the run folder's last writes.
        """
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP):
            signal.signal(number, lambda *_: setattr(self, "_interrupted", True))
        try:
            for name in self._plan.nodes:
                self._children[name] = Child(name, self._plan)
            if self._robot and "guard" in self._children:
                self._standby = Child("guard", self._plan, standby=True)
            self._save_ids()
            while not self._interrupted and self._watch():
                pass
        finally:
            self._stop()

    def _save_ids(self) -> None:
        ids = {name: child.process.pid for name, child in self._children.items()}
        write_atomically(self._folder.path / "nodes.json", json.dumps(ids, indent=2).encode() + b"\n")

    def _watch(self) -> bool:
        """Wait for news, and return whether the run goes on."""
        select.select([child.lifeline for child in self._children.values()], [], [], 0.05)
        for name, child in list(self._children.items()):
            patience = self._patience.get(name, _PATIENCE)
            if name not in self._children or (reason := child.failure(patience)) is None:
                continue
            if self._interrupted or (not reason and self._concluded(name)):
                return False
            child.process.kill()
            self._recover(child, f"{name} failed: {reason or 'it was told to stop'}")
        if self._standby and self._standby.failure(_PATIENCE) is not None:
            self._count_death(self._standby, "the standby guard keeps failing")
            self._standby.reap(0)
            self._standby = Child("guard", self._plan, standby=True)
        return True

    def _concluded(self, finished: str) -> bool:
        """Whether this node's finishing is the end of the run. Learners on their own finish when the rig has."""
        if "supervisor" not in self._plan.nodes:
            return True
        return finished == "supervisor" and self._folder.summary()["status"] != "running"

    def _recover(self, child: Child, reason: str) -> None:
        """On a robot the guard keeps the rig safe, so the run can outlive the control loop's nodes and the learners."""
        if not (self._robot and "supervisor" in self._plan.nodes and child.name in (*CONTROL_LOOP, *LEARNERS)):
            raise RunError(reason)
        if child.name in LEARNERS:
            for name in self._children.keys() & LEARNERS:  # a model-free learner is only one of them
                self._children.pop(name).reap(0)
            self._say(
                f"{reason}. The rig will wait: start the learners again with --part learners, or stop and --resume"
            )
        else:
            if child.name == "guard":
                assert self._standby
                self._standby.promote()
                self._children["guard"], self._standby = self._standby, Child("guard", self._plan, standby=True)
            else:
                self._children[child.name] = Child(child.name, self._plan)
            child.reap(0)
            self._count_death(child, reason)
            self._say(f"{reason}. It was restarted; the guard stays disarmed until guard/arm is called")
        self._save_ids()

    def _count_death(self, child: Child, reason: str) -> None:
        crashed = child.process.returncode > 0 and time.monotonic() - child.started < _TOO_SOON
        self._early_deaths = self._early_deaths + 1 if crashed else 0
        if self._early_deaths >= _MOST_EARLY_DEATHS:
            raise RunError(reason)

    def _stop(self) -> None:
        """The guard goes first, while it still has states to brake by. The recorder goes last."""
        guard = self._children.pop("guard", None)
        if guard:
            guard.ask_to_stop()
            guard.reap(self._halting)
        if self._standby:
            if guard and guard.process.returncode:  # it may not have sent the safe input
                self._standby.promote()
                time.sleep(0.5)
            self._standby.ask_to_stop()
            self._standby.reap(max(self._halting, 8))
        recorder = self._children.pop("recorder", None)
        for group in (self._children.values(), [recorder] if recorder else []):
            for child in group:
                child.ask_to_stop()
            for child in group:
                child.reap(8)
