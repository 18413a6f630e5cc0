"""`tune`: a whole study, from the scenario file to a folder with the winner in it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rl_control.core.errors import InputError
from rl_control.core.extras import require
from rl_control.experiment.run_folder import STUDY, RunFolder
from rl_control.tuning.plan import Plan
from rl_control.tuning.request import Request
from rl_control.tuning.urls import quoting_no_url


def tune(
    scenario: str | Path | None,
    overrides: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    say: Callable[[str], object] = print,
    wrap_up: Callable[[RunFolder], object] = lambda folder: None,
) -> RunFolder:
    """Search as the scenario's `tune` section and `overrides`, with dotted keys, describe. Returns the study's folder.

    With `resume`, carry on with the study in `out`; `scenario` may then be None. However the search ends, the folder
    is left whole and passed to `wrap_up`; after that, a RunError or a KeyboardInterrupt goes on to the caller.
    """
    folder = RunFolder(Path(out)) if resume and out else None
    with quoting_no_url():
        plan = _plan(scenario, overrides or {}, folder)
    require("tune")
    from rl_control.tuning.sitting import carry_out  # only now, so that a refusal need not wait for Optuna

    return carry_out(plan, Path(out) if out else None, bool(folder), say, wrap_up)


def _plan(scenario: str | Path | None, overrides: Mapping[str, Any], folder: RunFolder | None) -> Plan:
    if not folder:
        if scenario is None:
            raise InputError("name a scenario, or a study to resume")
        return Plan(Request.from_file(scenario, overrides))
    if (summary := folder.summary()).get("mode") != STUDY:
        raise InputError(f"{folder.path} is not a study")
    try:
        saved, earlier = summary["request"], Request.from_json(summary["request"], {})
    except (KeyError, TypeError, AttributeError, StopIteration) as error:
        raise InputError(f"{folder.path}/summary.json is damaged: {error!r}") from None
    plan = Plan(Request.from_file(scenario, overrides, earlier) if scenario else Request.from_json(saved, overrides))
    plan.require_same(Plan(earlier).definition(), "the saved trials depend on it, so it cannot change on resuming")
    return plan
