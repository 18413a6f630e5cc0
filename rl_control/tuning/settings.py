"""The `tune` section of a scenario file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, model_validator

from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Settings, setting, validated

S = TypeVar("S", bound=Settings)
MOST_BAYES_TRIALS = 1000  # a GP's cost grows with the cube of its data
FREE = "trials", "cpu_budget", "workers", "storage", "keep_runs"
"""What may change on resuming, and differ between the machines that share a study."""


def listed(value: Any) -> Any:
    """People write a list of one without its brackets, and an empty one as nothing."""
    return value if isinstance(value, list | tuple) else () if value is None else (value,)


Names = Annotated[tuple[str, ...], BeforeValidator(listed)]


class TuneSettings(Settings):
    method: Literal["bayes", "random", "grid"] = setting("bayes", "bayes, with a Gaussian process; random; or grid")
    trials: int = setting(40, "Sets of settings to score, on all machines together", ge=1, le=5000)
    cpu_budget: float = setting(
        0.0, "Start no trial once the finished ones have used this much CPU time; 0 for no limit", unit="s", ge=0
    )
    objective: Literal["auto", "return", "experience", "compute", "tracking"] = setting(
        "auto", "return, experience, compute or tracking; auto takes the one that suits the scenario"
    )
    seeds: int = setting(1, "Runs of each trial in each environment, from experiment.seed upwards", ge=1, le=100)
    environments: Names = setting((), "Further Gymnasium ids to score each trial on", max_length=20)
    scenarios: Names = setting((), "Further scenarios to score each trial on", max_length=20)
    random_trials: int = setting(10, "bayes: trials scored at random before the GP takes over", ge=2, le=1000)
    levels: int = setting(3, "grid: values taken from each range, its ends included", ge=2, le=100)
    workers: int = setting(0, "Runs at once on this machine; 0 for one on each core", ge=0, le=1024)
    storage: str = setting("", "A PostgreSQL URL, to share the study; left out, a file in the study's folder")
    name: str = setting("", "The study's name on that server; left out, the scenario's", max_length=200)
    keep_runs: bool = setting(False, "Keep every run's folder, under trials/")

    @model_validator(mode="after")
    def _gp_stays_affordable(self) -> "TuneSettings":
        if self.method == "bayes" and self.trials > MOST_BAYES_TRIALS:
            raise ValueError(f"the method bayes takes at most {MOST_BAYES_TRIALS} trials")
        return self


class Range(Settings):
    """An entry of `tune.space`, unless it has `choices`."""

    low: float = setting(..., "The least value")
    high: float = setting(..., "The greatest value")
    log: bool = setting(False, "Spread the values evenly over their logarithm")
    step: float = setting(0.0, "Take only low, low + step and so on; 0 for any value", ge=0)


def read(kind: type[S], values: Mapping[str, Any], prefix: str, *others: str) -> S:
    """`others` are further names to suggest for a misspelt one."""
    for name in values:
        if name not in kind.model_fields:
            meant = nearest(name, [*kind.model_fields, *others])
            raise InputError(f"unknown setting {f'{prefix}.{name}'!r:.120}; did you mean '{prefix}.{meant}'?")
    return validated(kind, values, prefix)


def shown(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)
