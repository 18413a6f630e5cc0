"""One run of a trial, carried out and scored."""

import shutil
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from rl_control.core.errors import RunError
from rl_control.core.pool import reason_for
from rl_control.experiment import procedures
from rl_control.experiment.scenario import build
from rl_control.tuning.objectives import Outcome, measure


def score(name: str, values: dict[str, Any], objective: str, path: str, keep: bool) -> dict[str, Any]:
    """An `Outcome`'s fields. What goes wrong counts against the settings, but a failure of the disk raises OSError."""
    start = time.process_time()
    shutil.rmtree(path, ignore_errors=True)  # an attempt that was killed
    try:
        outcome = _run(name, values, objective, Path(path))
    except Exception as error:  # extreme settings can break a learner, or a user's class, in any way
        if isinstance(error, OSError) or isinstance(error.__context__, OSError):
            raise OSError(str(error)) from None
        outcome = Outcome(reason=reason_for(error))
    if not keep:
        shutil.rmtree(path, ignore_errors=True)
    return asdict(replace(outcome, cpu_s=time.process_time() - start))


def _run(name: str, values: dict[str, Any], objective: str, path: Path) -> Outcome:
    scenario = build(name, values)
    folder = procedures.begin(path, scenario, "train", print)
    try:
        procedures.train(folder, scenario, print)
    except RunError as error:
        folder.update_summary(status="faulted", reason=str(error))
        raise
    return measure(objective, folder, scenario)
