"""What the user asked of a study: from a scenario file or a study's folder, with overrides on top."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rl_control.core.errors import InputError
from rl_control.experiment import parameter_file, scenario
from rl_control.experiment.catalogue import shipped
from rl_control.tuning import space
from rl_control.tuning.settings import FREE, TuneSettings, read


@dataclass(frozen=True)
class Request:
    """`targets` has what each environment's scenario sets, by name. `entries` has the fields of each searched key."""

    settings: TuneSettings
    targets: dict[str, dict[str, Any]]
    entries: dict[str, dict[str, Any]]

    @classmethod
    def from_file(cls, source: str | Path, overrides: Mapping[str, Any], earlier: "Request | None" = None) -> "Request":
        """The free settings that neither the file nor `overrides` has are as they were `earlier`."""
        path = scenario.locate(source)
        _, own, written = _split(parameter_file.read(path))
        fixed, changed, searched = _split(overrides)
        kept = earlier.settings.model_dump(include=set(FREE)) if earlier else {}
        settings = read(TuneSettings, kept | own | changed, "tune", "space")
        name, values = scenario.values_of(path, fixed)
        targets = {name: values} | _environments(settings, name, values)
        for further in settings.scenarios:
            nearby = further in shipped() or further.startswith("~") or "scenarios" in changed
            if (found := scenario.locate(further if nearby else path.parent / further)).samefile(path):
                continue
            if found.stem in targets:
                raise InputError(f"tune.scenarios: two are called {found.stem!r:.80}")
            targets[found.stem] = scenario.values_of(found, fixed)[1]
        first = scenario.build(name, values)
        declared = {entry.key: entry for entry in first.declarations()}
        entries = space.overlaid({}, space.entries(written, declared))
        given = space.entries(searched, declared)
        whole = any("choices" in fields or {"low", "high"} <= set(fields) for fields in given.values())
        if not entries and not whole and first.values()["learner.type"] == "dqn":
            entries = space.STUDY_RANGES
        return cls(settings, targets, _changed(entries, given, fixed))

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], overrides: Mapping[str, Any]) -> "Request":
        fixed, changed, searched = _split(overrides)
        settings = read(TuneSettings, saved["settings"] | changed, "tune", "space")
        for name in ("environments", "scenarios"):
            if list(getattr(settings, name)) != saved["settings"][name]:
                raise InputError(f"tune.{name} cannot change on resuming: the saved trials depend on it")
        targets = {name: values | fixed for name, values in saved["targets"].items()}
        declared = {entry.key: entry for entry in scenario.build(*next(iter(targets.items()))).declarations()}
        return cls(settings, targets, _changed(saved["entries"], space.entries(searched, declared), fixed))

    def to_json(self, storage: str) -> dict[str, Any]:
        """`storage` stands in for the URL, which may hold a password."""
        groups = {"targets": self.targets, "entries": self.entries}
        return {"settings": self.settings.model_dump(mode="json") | {"storage": storage}} | {
            part: {name: {key: space.plain(value) for key, value in values.items()} for name, values in group.items()}
            for part, group in groups.items()
        }


def _split(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """The scenario's own keys, those under `tune`, and those under `tune.space`."""
    rest, own, searched = {}, {}, {}
    for key, value in values.items():
        if key in ("tune", "tune.space"):
            if value is not None:
                raise InputError(f"{key} is a group of settings; it takes no value itself")
        elif key.startswith("tune.space."):
            searched[key.removeprefix("tune.space.")] = value
        elif key.startswith("tune."):
            own[key.removeprefix("tune.")] = value
        else:
            rest[key] = value
    return rest, own, searched


def _environments(settings: TuneSettings, name: str, values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """One environment's threshold and cap mean nothing in another, which takes those that it is registered with."""
    if settings.environments and "env.id" not in values:
        raise InputError(f"tune.environments: {name} has no env.id to replace; list further ones under tune.scenarios")
    shared = {key: value for key, value in values.items() if key not in ("env.threshold", "env.max_steps")}
    return {other: shared | {"env.id": other} for other in settings.environments if other != values["env.id"]}


def _changed(
    entries: Mapping[str, dict[str, Any]], given: Mapping[str, dict[str, Any]], fixed: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """A setting that an override fixes is no longer searched."""
    if both := [key for key in fixed if given.get(key)]:
        raise InputError(f"{both[0]} is both set and searched: leave out one of the two")
    return {key: fields for key, fields in space.overlaid(entries, given).items() if key not in fixed}
