"""A node's process, as the launcher sees it. It needs no rclpy."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from rl_control.ros.launch_plan import LaunchPlan

_TAKING_OVER = 3.0  # s; a standby may still be starting
_START_UP = 120.0  # s for a node's first sign of life


class Child:
    """In a process group of its own, so that Ctrl-C reaches only the launcher, which stops the nodes in order."""

    def __init__(self, name: str, plan: LaunchPlan, standby: bool = False) -> None:
        self.name, self._reason, self._heard = name, "", False
        self.lifeline, theirs = os.pipe()
        command = [sys.executable, "-m", "rl_control.ros.nodes", name, plan.to_json(), str(theirs)]
        self.process = subprocess.Popen(
            command + ["standby"] * standby, stdin=subprocess.PIPE, bufsize=0, pass_fds=[theirs], preexec_fn=os.setpgrp
        )
        os.close(theirs)
        os.set_blocking(self.lifeline, False)
        self.started = self._grace = self._last_heard = time.monotonic()

    def listen(self) -> None:
        with suppress(BlockingIOError):
            if news := os.read(self.lifeline, 65536):
                self._heard, self._last_heard = True, time.monotonic()
                self._reason += news.decode(errors="replace").strip()
            else:  # the pipe closes a moment before the exit status is there
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(0.05)

    def failure(self, patience: float) -> str | None:
        """Why the node is no longer working: empty if it finished, and None if it still is."""
        status = self.process.poll()
        self.listen()
        if status is None:
            silence = time.monotonic() - max(self._last_heard, self._grace)
            stalled = silence > (patience if self._heard else _START_UP)
            return f"it has not responded for {silence:.1f} s" if stalled else None
        if status < 0:
            return f"it was killed by {signal.Signals(-status).name}"
        return self._reason or (f"it exited with status {status}" if status else "")

    def promote(self) -> None:
        """Tell a standby to take over."""
        assert self.process.stdin
        with suppress(BrokenPipeError):
            self.process.stdin.write(b"\n")
        self._grace = time.monotonic() + _TAKING_OVER

    def ask_to_stop(self) -> None:
        self.process.terminate()
        self.process.send_signal(signal.SIGCONT)

    def reap(self, patience: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        self.process.stdin.close()
        self.listen()
        os.close(self.lifeline)
