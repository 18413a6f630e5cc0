"""The settings to search, and the values that each may take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Declaration
from rl_control.experiment.parameter_file import assignment
from rl_control.tuning.settings import Range, listed, read, shown

MOST_SETTINGS, MOST_CHOICES = 32, 100
Point = dict[str, Any]
"""A place in the space, as Optuna sees it: for each key a number, or the index of a choice."""

STUDY_RANGES: dict[str, dict[str, Any]] = {
    "learner.batch_size": {"low": 10, "high": 500},
    "learner.exploration_episodes": {"low": 35, "high": 350},
    "learner.hidden_multiple": {"low": 5, "high": 100},
    "learner.weight_deviation": {"low": 0.01, "high": 0.5},
    "learner.bias_deviation": {"low": 0.0, "high": 0.5},
    "learner.learning_rate": {"low": 1e-4, "high": 1.0, "log": True},
    "learner.discount": {"low": 0.5, "high": 0.9999},
}
"""The seven ranges of SigOpt's study of a DQN on the cart-pole."""

_FIELDS = *Range.model_fields, "choices"


def plain(value: Any) -> Any:
    """As strict JSON holds it. Settings read an infinity back from its name."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


@dataclass(frozen=True)
class Choices:
    options: list[Any]

    @property
    def size(self) -> float:
        return len(self.options)

    def levels(self, count: int) -> list[Any]:
        return list(range(len(self.options)))

    def value(self, index: int) -> Any:
        return self.options[index]

    def __str__(self) -> str:
        return " or ".join(map(shown, self.options))


@dataclass(frozen=True)
class Span:
    """Integers if `low` is one. `step` is 0 where every real number counts."""

    low: float
    high: float
    log: bool
    step: float

    @property
    def size(self) -> float:
        return round((self.high - self.low) / self.step) + 1 if self.step else math.inf

    def levels(self, count: int) -> list[Any]:
        """Evenly spread, with both ends. There are fewer than `count` if steps are too coarse."""
        spread = (np.geomspace if self.log else np.linspace)(float(self.low), float(self.high), count).tolist()
        if self.step:
            spread = [self.value(self.low + round((level - self.low) / self.step) * self.step) for level in spread]
        return list(dict.fromkeys(spread))

    def value(self, number: float) -> Any:
        if isinstance(self.low, int):
            return int(number)
        return min(max(float(f"{number:.12g}"), self.low), self.high)  # without the dust that adding steps leaves

    def __str__(self) -> str:
        steps = f" in steps of {self.step:g}" if self.step != isinstance(self.low, int) else ""
        return f"{self.low:.10g} to {self.high:.10g}{steps}{' on a log scale' * self.log}"


Space = dict[str, Choices | Span]


def settings_at(space: Space, point: Point) -> dict[str, Any]:
    return {key: dimension.value(point[key]) for key, dimension in space.items()}


def entries(flat: Mapping[str, Any], declared: Mapping[str, Declaration]) -> dict[str, dict[str, Any]]:
    """The dotted keys under `tune.space`, as the fields of each setting. A setting with no value has no fields."""
    found: dict[str, dict[str, Any]] = {}
    for path, value in flat.items():
        key, _, field = path.rpartition(".")
        if path in declared:
            if isinstance(value, list) and len(value) == 2 and all(type(item) in (int, float) for item in value):
                raise InputError(
                    f"tune.space.{path}: {value} could be a range or two choices: "
                    f"write {{low: {value[0]}, high: {value[1]}}} or {{choices: {value}}}"
                )
            found.setdefault(path, {}).update({} if value is None else {"choices": value})
        elif key in declared:
            found.setdefault(key, {})[field] = value
        elif value is not None or not any(name.startswith(f"{path}.") for name in declared):
            name = key if field in _FIELDS else path
            raise InputError(f"tune.space: unknown setting {name!r:.80}; did you mean {nearest(name, declared)!r}?")
    return found


def overlaid(below: Mapping[str, dict[str, Any]], above: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """A range's fields change one by one. Anything else replaces the entry, and nothing removes it."""
    merged = dict(below)
    for key, fields in above.items():
        both = below.get(key, {}) | fields
        merged[key] = both if fields and "choices" not in both else fields
    return {key: fields for key, fields in merged.items() if fields}


def parse(found: Mapping[str, dict[str, Any]], declared: Mapping[str, Declaration]) -> Space:
    if len(found) > MOST_SETTINGS:
        raise InputError(f"tune.space: more than the limit of {MOST_SETTINGS} settings")
    space: Space = {}
    for key, fields in sorted(found.items()):
        if key.startswith("sim.") or key in ("experiment.seed", "env.id", "env.threshold"):
            raise InputError(f"tune.space.{key}: searching it would pick the easiest test, not the best settings")
        space[key] = (_choices if "choices" in fields else _span)(f"tune.space.{key}", fields, declared[key])
    return space


def _choices(where: str, fields: Mapping[str, Any], entry: Declaration) -> Choices:
    options = list(listed(fields["choices"]))
    if len(fields) > 1:
        raise InputError(f"{where}: give either choices, or low and high")
    if not 1 <= len(options) <= MOST_CHOICES:
        raise InputError(f"{where}: needs from 1 to {MOST_CHOICES} choices")
    if isinstance(entry.value, tuple):  # a parameter file has no lists of lists, so each comes in quotes
        options = [assignment(f"it={option}").get("it") if isinstance(option, str) else option for option in options]
        if not all(isinstance(option, list) for option in options):
            raise InputError(f'{where}: this setting is a list, so put each choice in quotes: ["[1, 2]", "[3, 4]"]')
    return Choices(options)


def _span(where: str, fields: Mapping[str, Any], entry: Declaration) -> Span:
    kinds = () if isinstance(entry.value, tuple) else (entry.kind, *get_args(entry.kind), type(entry.value))
    if int not in kinds and float not in kinds:
        raise InputError(f"{where}: this setting is not a number, so it takes choices and no range")
    if missing := {"low", "high"} - set(fields) if set(fields) <= set(_FIELDS) else None:
        raise InputError(f"{where}: a range needs both low and high, and {min(missing)} is missing")
    given = read(Range, fields, where, "choices")
    low, high, step = given.low, given.high, given.step
    if not low < high or not math.isfinite(high - low):
        raise InputError(f"{where}: the range is empty or endless: low ({low:g}) must be less than high ({high:g})")
    if given.log and (low <= 0 or step):
        raise InputError(f"{where}: a log scale needs a low above 0, and takes no step")
    if step and not (1 <= round(steps := min((high - low) / step, 1e10)) <= 1e9 and math.isclose(steps, round(steps))):
        raise InputError(f"{where}: from low to high must be a whole number of steps, at most 1e9")
    if float in kinds:
        return Span(low, high, given.log, step)
    if not all(number.is_integer() for number in (low, high, step)):
        raise InputError(f"{where}: this setting is a whole number, and so must low, high and step be")
    return Span(int(low), int(high), given.log, int(step) or 1)
