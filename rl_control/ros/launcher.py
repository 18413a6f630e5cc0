"""Starts the graph's processes, watches them, and stops them in a safe order. It needs no rclpy."""

import json
import select
import signal
import time
from collections.abc import Callable
from pathlib import Path

from rl_control.core.errors import RunError
from rl_control.core.files import write_atomically
from rl_control.ros.children import Child
from rl_control.ros.graph import CONTROL_LOOP, LEARNERS
from rl_control.ros.launch_plan import LaunchPlan

_PATIENCE = 10.0  # s of silence after which a node has stalled
_ON_A_ROBOT = {"supervisor": 5.0, "recorder": 5.0, **dict.fromkeys(LEARNERS, 120.0)}
_TOO_SOON, _MOST_EARLY_DEATHS = 2.0, 5  # a node that dies this many times in a row, each this soon, is broken


class Launcher:
    def __init__(self, plan: LaunchPlan, guard_timeout: float, halting: float, say: Callable[[str], object]) -> None:
        """`halting` is the time, in seconds, that the guard gets to bring the plant to rest."""
        self._halting = halting
        self._plan, self._say, self._robot = plan, say, plan.mode == "robot"
        self._children: dict[str, Child] = {}
        self._standby: Child | None = None
        self._early_deaths = 0
        self._patience = _ON_A_ROBOT | {"guard": max(guard_timeout, 0.2)} if self._robot else {}
        self.interrupted = False

    def run(self) -> None:
        """Returns when the run is over or the user stops it, and raises RunError if a node fails.

        Ctrl-Z stops it too: suspending only this process would leave a rig running unwatched.
        Signals stay caught afterwards, so that a second Ctrl-C cannot spoil the run folder's last writes.
        """
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP):
            signal.signal(number, lambda *_: setattr(self, "interrupted", True))
        try:
            for name in self._plan.nodes:
                self._children[name] = Child(name, self._plan)
            if self._robot and "guard" in self._children:
                self._standby = Child("guard", self._plan, standby=True)
            self._save_ids()
            while not self.interrupted and self._watch():
                pass
        finally:
            self._stop()

    def _save_ids(self) -> None:
        ids = {name: child.process.pid for name, child in self._children.items()}
        write_atomically(Path(self._plan.folder) / "nodes.json", json.dumps(ids, indent=2).encode() + b"\n")

    def _watch(self) -> bool:
        """Wait for news, and return whether the run goes on."""
        select.select([child.lifeline for child in self._children.values()], [], [], 0.05)
        for name, child in list(self._children.items()):
            patience = self._patience.get(name, _PATIENCE)
            if name not in self._children or (reason := child.failure(patience)) is None:
                continue
            alone = "supervisor" not in self._plan.nodes
            if not reason and (alone or (name == "supervisor" and self._concluded())):
                return False
            if self.interrupted:
                return False
            reason = f"{name} failed: {reason or 'it was told to stop'}"
            if not self._robot or alone or name not in (*CONTROL_LOOP, *LEARNERS):
                if child.process.poll() is None:
                    child.process.kill()
                raise RunError(reason)
            self._recover(child, reason)
        if self._standby and self._standby.failure(_PATIENCE) is not None:
            self._count_death(self._standby, "the standby guard keeps failing")
            self._standby.reap(0)
            self._standby = Child("guard", self._plan, standby=True)
        return True

    def _concluded(self) -> bool:
        return bool(json.loads((Path(self._plan.folder) / "summary.json").read_bytes())["status"] != "running")

    def _recover(self, child: Child, reason: str) -> None:
        """On a robot the guard keeps the rig safe, so the run can outlive these nodes."""
        child.process.kill()
        if child.name in LEARNERS:
            for name in LEARNERS:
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
