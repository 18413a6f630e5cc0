"""Worker processes, started when there is work for them and replaced when they die."""

import json
import os
import subprocess
import sys
from collections import deque
from contextlib import suppress
from dataclasses import asdict, dataclass
from multiprocessing.connection import wait
from typing import Generic, TypeVar

from rl_control.core.errors import RunError
from rl_control.tuning.objectives import Outcome
from rl_control.tuning.worker import Job

K = TypeVar("K")
ATTEMPTS = 3  # a run that takes down so many workers is itself the cause


@dataclass
class _Order(Generic[K]):
    key: K
    job: Job
    attempts: int = 0


class _Worker:
    """In a session of its own, so that Ctrl-C reaches only the search, which then ends it."""

    def __init__(self) -> None:
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        self.process = subprocess.Popen(
            [sys.executable, "-m", "rl_control.tuning.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(sys.path)},  # it must find the user's classes
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self.jobs, self.answers = self.process.stdin, self.process.stdout

    def end(self) -> int:
        self.process.kill()
        with suppress(BrokenPipeError):
            self.jobs.close()
        self.answers.close()
        return self.process.wait()


class Pool(Generic[K]):
    """Unlike the standard library's pools, it knows which job a dead worker had, and leaves the other jobs running."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._workers: dict[_Worker, _Order[K] | None] = {}
        self._waiting: deque[_Order[K]] = deque()

    @property
    def load(self) -> int:
        return len(self._waiting) + sum(order is not None for order in self._workers.values())

    def submit(self, key: K, job: Job) -> None:
        self._waiting.append(_Order(key, job))
        self._hand_out()

    def collect(self, timeout: float) -> list[tuple[K, Outcome]]:
        """The runs that have ended, as soon as there is one."""
        ready, ended = wait([worker.answers.fileno() for worker in self._workers], timeout), []
        for worker in [worker for worker in self._workers if worker.answers.fileno() in ready]:
            order, line = self._workers[worker], worker.answers.readline()
            if order and line.endswith(b"\n"):
                if "fault" in (answer := json.loads(line)):
                    raise RunError(answer["fault"])
                self._workers[worker] = None
                ended.append((order.key, Outcome(**answer)))
                continue
            del self._workers[worker]
            status = worker.end()
            if order and order.attempts < ATTEMPTS:
                self._waiting.appendleft(order)
            elif order:
                ended.append(
                    (order.key, Outcome(reason=f"its worker died {ATTEMPTS} times, last with status {status}"))
                )
        self._hand_out()
        return ended

    def close(self) -> None:
        for worker in self._workers:
            worker.end()

    def _hand_out(self) -> None:
        while self._waiting:
            worker = next((worker for worker, order in self._workers.items() if order is None), None)
            if not worker and len(self._workers) >= self.size:
                return
            try:
                worker = worker or _Worker()
            except OSError as error:
                raise RunError(f"cannot start a worker: {error.strerror}; lower tune.workers") from None
            order = self._workers[worker] = self._waiting.popleft()
            order.attempts += 1
            with suppress(BrokenPipeError):  # `collect` will find that it has died
                worker.jobs.write(json.dumps(asdict(order.job)).encode() + b"\n")
                worker.jobs.flush()
