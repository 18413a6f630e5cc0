"""A request, validated: everything that can be known to be wrong is refused before any trial runs."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from rl_control.core.errors import InputError
from rl_control.experiment import scenario
from rl_control.experiment.checks import check_plant
from rl_control.tuning import objectives
from rl_control.tuning.request import Request
from rl_control.tuning.settings import FREE
from rl_control.tuning.space import Choices, parse, plain


class Plan:
    def __init__(self, request: Request) -> None:
        self.request, self.settings = request, request.settings
        self.name, *_ = request.targets
        self.scenarios = {name: self._checked(name) for name in request.targets}
        first = self.scenarios[self.name]
        self.seed: int = first.experiment.seed
        first.changed({"experiment.seed": self.seed + self.settings.seeds - 1})
        self.objective = objectives.choose(self.settings.objective, first)
        for further in self.scenarios.values():
            objectives.choose(self.objective, further)
        if not request.entries:
            raise InputError(
                "tune.space is empty: name the settings to search, as in --set 'tune.space.KEY={low: 1, high: 5}'; "
                f"`rl-control check {self.name} --print` lists the keys"
            )
        self.space = parse(request.entries, {entry.key: entry for entry in first.declarations()})
        for key, dimension in self.space.items():
            for name in reversed(self.scenarios):
                accepted = [self._accepted(name, key, dimension.value(level)) for level in dimension.levels(2)]
            if isinstance(dimension, Choices):  # as validation reads them, so that 1e-1 and "0.1" are one choice
                self.space[key] = Choices([value for at, value in enumerate(accepted) if value not in accepted[:at]])

    def values(self, name: str, settings: Mapping[str, Any], repeat: int = 0) -> dict[str, Any]:
        """What one run's scenario sets. Where the simulator's truth follows a searched belief, it is held still."""
        base = self.scenarios[name]
        restated = [
            f"sim.{group}{key.removeprefix(section)}"
            for group, (_, section) in base.TRUTHS.items()
            for key in settings
            if key.startswith(f"{section}.")
        ]
        truth = {key: value for key, value in base.values().items() if key in restated}
        return self.request.targets[name] | truth | dict(settings) | {"experiment.seed": self.seed + repeat}

    def definition(self) -> dict[str, Any]:
        """All that a trial's result depends on. Trials belong in one study only if this is the same."""
        own = self.settings.model_dump(exclude={*FREE, "name", "environments", "scenarios"})
        facts = {f"tune.{key}": value for key, value in (own | {"objective": self.objective}).items()}
        for key, dimension in self.space.items():
            facts[f"tune.space.{key}"] = plain(list(asdict(dimension).values()))
        for index, chosen in enumerate(self.scenarios.values()):
            where = f" of environment {index + 1}" if index else ""
            facts |= {key + where: plain(value) for key, value in chosen.values().items() if key not in self.space}
        return facts

    def require_same(self, theirs: Mapping[str, Any], refusal: str) -> None:
        ours = self.definition()
        for key in {**ours, **theirs}:
            if ours.get(key) != theirs.get(key):
                there, here = (repr(side[key]) if key in side else "absent" for side in (theirs, ours))
                raise InputError(f"{key} is {there:.80} in the study, and {here:.80} here: {refusal}")

    def _checked(self, name: str) -> scenario.Runnable:
        try:
            check_plant(chosen := scenario.build(name, self.request.targets[name]), simulated=True)
        except InputError as error:
            raise error if name == self.name else InputError(f"{name}: {error}") from None
        return chosen

    def _accepted(self, name: str, key: str, value: Any) -> Any:
        """A value that clashes with the scenario's other settings will do, if it suits the ends of their ranges."""
        ends = [{other: span.value(span.levels(2)[end]) for other, span in self.space.items()} for end in (0, -1)]
        errors = []
        for others in ({}, *ends):
            try:
                return plain(scenario.build(name, self.values(name, others | {key: value})).values()[key])
            except InputError as error:
                errors.append(error)
        where = "" if name == self.name else f" in {name}"
        raise InputError(f"tune.space.{key} cannot be {value!r:.80}{where}: {errors[0]}")
