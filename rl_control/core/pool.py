"""Worker processes, started when there is work for them and replaced when they die."""

import json
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, Generic, ParamSpec, TypeVar

from rl_control.core.errors import InputError, RunError
from rl_control.core.threads import ONE_THREAD

K = TypeVar("K")
P = ParamSpec("P")
Answer = dict[str, Any]
ATTEMPTS = 3  # a run that takes down so many workers is itself the cause


def reason_for(error: Exception) -> str:
    """For an answer."""
    return f"{str(error) if isinstance(error, RunError | InputError) else repr(error):.300}"


@dataclass
class _Order(Generic[K]):
    key: K
    call: bytes
    attempts: int = 0


class _Worker:
    """In a process group of its own, so that Ctrl-C reaches only the parent, which then ends it.

    Not in a session: Linux may share the processor equally among sessions, whatever `nice` says.
    """

    def __init__(self, patience: float) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-m", "rl_control.core.worker", str(patience)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},  # to find the user's classes
            preexec_fn=os.setpgrp,
        )
        assert self.process.stdin and self.process.stdout
        self.jobs, self.answers = self.process.stdin, self.process.stdout

    def dismiss(self) -> None:
        with suppress(BrokenPipeError):
            self.jobs.close()

    def end(self, patience: float = 0.0) -> int:
        self.dismiss()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        self.process.kill()
        self.answers.close()
        return self.process.wait()


class Pool(Generic[K]):
    """Unlike the standard library's pools, it knows which job a dead worker had, and leaves the other jobs running.

    A `size` of 0 is one worker for each core. When the pool closes or its process dies, the jobs under way get a
    KeyboardInterrupt, and `patience` seconds in which to end.
    """

    def __init__(self, size: int, patience: float = 0.0) -> None:
        self.size, self._patience = size or len(os.sched_getaffinity(0)), patience
        self._workers: dict[_Worker, _Order[K] | None] = {}
        self._waiting: deque[_Order[K]] = deque()

    @property
    def load(self) -> int:
        return len(self._waiting) + sum(order is not None for order in self._workers.values())

    def submit(self, key: K, job: Callable[P, Answer], *arguments: P.args, **keywords: P.kwargs) -> None:
        """`job` is a module's function, which takes and gives JSON. An OSError from it is a RunError in `collect`."""
        call = json.dumps([f"{job.__module__}:{job.__name__}", arguments, keywords])
        self._waiting.append(_Order(key, call.encode() + b"\n"))
        self._hand_out()

    def collect(self, timeout: float | None = None) -> list[tuple[K, Answer]]:
        """The jobs that have ended, as soon as there is one. One that kept killing workers has only a `reason`."""
        ready, ended = wait([worker.answers.fileno() for worker in self._workers], timeout), []
        for worker in [worker for worker in self._workers if worker.answers.fileno() in ready]:
            order, line = self._workers[worker], worker.answers.readline()
            if order and line.endswith(b"\n"):
                if "fault" in (answer := json.loads(line)):
                    raise RunError(answer["fault"])
                self._workers[worker] = None
                ended.append((order.key, answer))
                continue
            del self._workers[worker]
            status = worker.end()
            if order and order.attempts < ATTEMPTS:
                self._waiting.appendleft(order)
            elif order:
                ended.append((order.key, {"reason": f"its worker died {ATTEMPTS} times, last with status {status}"}))
        self._hand_out()
        return ended

    def close(self) -> None:
        deadline = time.monotonic() + self._patience
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.end(deadline - time.monotonic())

    def _hand_out(self) -> None:
        while self._waiting:
            worker = next((worker for worker, order in self._workers.items() if order is None), None)
            if not worker and len(self._workers) >= self.size:
                return
            try:
                worker = worker or _Worker(self._patience)
            except OSError as error:
                raise RunError(f"cannot start a worker: {error.strerror}; ask for fewer workers") from None
            order = self._workers[worker] = self._waiting.popleft()
            order.attempts += 1
            with suppress(BrokenPipeError):  # `collect` will find that it has died
                worker.jobs.write(order.call)
                worker.jobs.flush()
