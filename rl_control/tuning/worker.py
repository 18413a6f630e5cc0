"""A process that carries out runs: a job on each line of its input, and an answer on each line of its output."""

import json
import os
import shutil
import sys
import threading
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from rl_control.core.errors import InputError, RunError
from rl_control.experiment import procedures
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.scenario import Scenario, build
from rl_control.tuning.objectives import Outcome, measure


@dataclass(frozen=True)
class Job:
    name: str
    values: dict[str, Any]
    objective: str
    folder: str
    keep: bool


def carry_out(job: Job) -> Outcome:
    """Whatever goes wrong counts against the settings, but for a failure of the disk, which raises OSError."""
    start = time.process_time()
    shutil.rmtree(job.folder, ignore_errors=True)  # an attempt that was killed
    try:
        outcome = _run(job)
    except Exception as error:  # extreme settings can break a learner, or a user's class, in any way
        if isinstance(error, OSError) or isinstance(error.__context__, OSError):
            raise OSError(str(error)) from None
        outcome = Outcome(reason=f"{str(error) if isinstance(error, RunError | InputError) else repr(error):.300}")
    if not job.keep:
        shutil.rmtree(job.folder, ignore_errors=True)
    return replace(outcome, cpu_s=time.process_time() - start)


def _run(job: Job) -> Outcome:
    scenario = build(job.name, job.values)
    folder = RunFolder.create(Path(job.folder), scenario, "train")
    if isinstance(scenario, Scenario) and scenario.experiment.recordings:
        from rl_control.experiment import recorded

        recorded.seed(folder, scenario, recorded.seeds_of(scenario, False, _say_nothing))
    try:
        procedures.train(folder, scenario, _say_nothing)
    except RunError as error:
        folder.update_summary(status="faulted", reason=str(error))
        raise
    return measure(job.objective, folder, scenario)


def _say_nothing(text: str) -> None:
    pass


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what an environment prints must not pass for an answer
    jobs: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            jobs.put(line)
        os._exit(0)  # the input closes however the parent ends, and then nobody wants this run

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job = Job(**json.loads(jobs.get()))
        try:
            answer = asdict(carry_out(job))
        except OSError as error:
            answer = {"fault": str(error)}
        print(json.dumps(answer), file=answers)


if __name__ == "__main__":
    main()
