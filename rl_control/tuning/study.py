"""`tune`: a whole study, from the scenario file to a folder with the winner in it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import optuna

from rl_control.core.errors import InputError, RunError
from rl_control.experiment.run_folder import RunFolder
from rl_control.tuning.ledger import FAILURES, Ledger, explained
from rl_control.tuning.plan import Plan
from rl_control.tuning.request import Request
from rl_control.tuning.search import Search
from rl_control.tuning.server import Server
from rl_control.tuning.urls import quoting_no_url

MODE = "tune"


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
    server = Server.parse(plan.settings.storage) if plan.settings.storage else None
    with ExitStack() as stack:
        stack.callback(optuna.logging.set_verbosity, optuna.logging.get_verbosity())
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        ledger = server and stack.enter_context(closing(Ledger(plan, server)))  # first, so a refusal leaves no folder
        folder = folder or RunFolder.create(Path(out) if out else None, plan.scenarios[plan.name], MODE)
        stack.enter_context(folder.lock())
        if not resume:
            _describe(folder, plan, server, best=None, cpu_s=0.0)
        with _left_whole(folder, wrap_up):
            ledger = ledger or stack.enter_context(closing(Ledger(plan, folder.path / "study.db")))
            if sum(bool(trial.runs) for trial in ledger.trials()) < len(folder.summary()["trials"]):
                raise InputError(f"the study's storage lacks trials that {folder.path} has: it was changed or deleted")
            _describe(folder, plan, server, status="running", reason="")
            say(f"{'resuming' if resume else 'study folder:'} {folder.path}")
            with closing(Search(folder, plan, ledger, say)) as search:
                folder.update_summary(status="tuned", reason=search.run())
    return folder


def _plan(scenario: str | Path | None, overrides: Mapping[str, Any], folder: RunFolder | None) -> Plan:
    if not folder:
        if scenario is None:
            raise InputError("name a scenario, or a study to resume")
        return Plan(Request.from_file(scenario, overrides))
    if (summary := folder.summary()).get("mode") != MODE:
        raise InputError(f"{folder.path} is not a study")
    try:
        saved, earlier = summary["request"], Request.from_json(summary["request"], {})
    except (KeyError, TypeError, AttributeError, StopIteration) as error:
        raise InputError(f"{folder.path}/summary.json is damaged: {error!r}") from None
    plan = Plan(Request.from_file(scenario, overrides, earlier) if scenario else Request.from_json(saved, overrides))
    plan.require_same(Plan(earlier).definition(), "the saved trials depend on it, so it cannot change on resuming")
    return plan


def _describe(folder: RunFolder, plan: Plan, server: Server | None, **more: Any) -> None:
    folder.update_summary(
        method=plan.settings.method,
        objective=plan.objective,
        environments=list(plan.scenarios),
        space={key: str(dimension) for key, dimension in plan.space.items()},
        request=plan.request.to_json(server.url if server else ""),
        **more,
    )


@contextmanager
def _left_whole(folder: RunFolder, wrap_up: Callable[[RunFolder], object]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        folder.update_summary(status="stopped", reason="stopped by the user")
        wrap_up(folder)
        raise
    except (RunError, *FAILURES) as error:
        reason = str(error) if isinstance(error, RunError) else explained(error)
        with suppress(RunError):  # the same full disk again, of which the first message says more
            folder.update_summary(status="faulted", reason=reason)
            wrap_up(folder)
        raise RunError(reason) from None
    wrap_up(folder)
