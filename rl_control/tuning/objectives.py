"""What a run is scored by. Every figure comes from measurements, and none from the simulator's truth."""

import math
from contextlib import closing
from dataclasses import dataclass

from rl_control.core.errors import InputError, RunError
from rl_control.experiment.env_scenario import EnvScenario
from rl_control.experiment.logbook import mean_distance
from rl_control.experiment.mission import Mission
from rl_control.experiment.run_folder import TOTALS, RunFolder
from rl_control.experiment.scenario import Runnable


@dataclass(frozen=True)
class Objective:
    label: str
    highest: bool = False
    needs_solving: bool = True


OBJECTIVES = {
    "return": Objective("best mean return over 100 episodes", highest=True, needs_solving=False),
    "experience": Objective("seconds of experience until solved"),
    "compute": Objective("CPU seconds until solved"),
    "tracking": Objective("mean measured distance from the goal"),
}


@dataclass(frozen=True)
class Outcome:
    """Of one run. One that diverged has no `value`. `shortfall` orders unsolved runs: less is nearer to solved."""

    value: float | None = None
    solved: bool = False
    shortfall: float = 0.0
    reason: str = ""
    cpu_s: float = 0.0
    experience_s: float = 0.0
    validation_s: float = 0.0
    interaction_s: float = 0.0
    compute_s: float = 0.0


def choose(wanted: str, scenario: Runnable) -> str:
    """The objective's name, if it means something for this scenario."""
    suited, why = ["experience", "compute"], "it has no such figure"
    if isinstance(scenario, Mission):
        suited, why = ["tracking", "compute"], "it is one trajectory of a fixed length"
    elif isinstance(scenario, EnvScenario):
        with closing(scenario.make_env()) as env:
            if not scenario.experiment.test_every or scenario.threshold(env) is None:
                suited, why = ["return"], "no run is solved without an env.threshold and experiment.test_every"
            elif wanted == "return":
                why = "a run that stops once it is solved earns less; set experiment.test_every=0"
    if wanted not in ("auto", *suited):
        raise InputError(f"tune.objective: {scenario.name} takes {' or '.join(suited)}, and not {wanted}: {why}")
    return suited[0] if wanted == "auto" else wanted


def measure(objective: str, folder: RunFolder, scenario: Runnable) -> Outcome:
    """Of a run that has ended."""
    summary = folder.summary()
    figures = {"experience": summary["experience_s"], "compute": summary["compute_s"]}
    if isinstance(scenario, Mission):
        figures["tracking"] = mean_distance(folder)
        shortfall = figures["tracking"] * scenario.task.steps / max(1, summary["env_steps"])  # an early crash is worse
    elif isinstance(scenario, EnvScenario):
        figures["return"] = summary["best_mean_return"]  # None if no episode ended, which is no near miss either
        shortfall = math.inf if figures["return"] is None else -figures["return"]
    else:
        shortfall = min((trial["cost"] for trial in summary["trials"]), default=1.0)
    if not (math.isfinite(shortfall) and math.isfinite(figures[objective])):
        raise RunError(f"the run ended with no finite {objective}: {summary['reason']}")
    totals = {name: summary[name] for name in TOTALS}
    return Outcome(figures[objective], summary["solved"], shortfall, summary["reason"], **totals)
