"""One sitting of a study: its storage and folder are opened, the search runs, and the folder is left whole."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import optuna

from rl_control.core.errors import InputError, RunError
from rl_control.experiment.run_folder import STUDY, RunFolder
from rl_control.tuning.ledger import FAILURES, Ledger, explained
from rl_control.tuning.plan import Plan
from rl_control.tuning.search import Search
from rl_control.tuning.server import Server


def carry_out(
    plan: Plan, out: Path | None, resume: bool, say: Callable[[str], object], wrap_up: Callable[[RunFolder], object]
) -> RunFolder:
    server = Server.parse(plan.settings.storage) if plan.settings.storage else None
    with ExitStack() as stack:
        stack.callback(optuna.logging.set_verbosity, optuna.logging.get_verbosity())
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        ledger = server and stack.enter_context(closing(Ledger(plan, server)))  # first, so a refusal leaves no folder
        folder = RunFolder(out) if resume and out else RunFolder.create(out, plan.scenarios[plan.name], STUDY)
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
