"""What every kind of scenario is: validated sections of settings, some of which name the class that reads them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from rl_control.core.classes import resolve
from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Declaration, Settings, declarations, keys, nest, validated

C = TypeVar("C", bound="Configuration")


class _Clock(Settings):
    use_sim_time: bool


@dataclass(frozen=True)
class Configuration(ABC):
    TYPES: ClassVar[dict[str, tuple[type, dict[str, str]]]]
    """For each section with a `type`: the base class, and the shipped types, the first of which is the default."""
    PLAIN: ClassVar[tuple[str, ...]]
    TRUTHS: ClassVar[dict[str, tuple[str, str]]]
    """For each group under `sim` that restates a section: the field that holds it, and that section."""
    STAND_INS: ClassVar[tuple[str, ...]] = ()
    """Those of the groups that may have a `type` of their own."""

    name: str
    types: dict[str, str]
    use_sim_time: bool

    @classmethod
    @abstractmethod
    def build(cls: type[C], name: str, values: Mapping[str, Any]) -> C: ...

    @abstractmethod
    def outline(self) -> str:
        """A few words on what it runs."""

    def changed(self: C, changes: Mapping[str, Any]) -> C:
        return self.build(self.name, self.values() | dict(changes))

    def declarations(self) -> Iterator[Declaration]:
        for section in [*self.TYPES, *self.PLAIN]:
            if section in self.TYPES:
                choices = f"{', '.join(self.TYPES[section][1])}, or my_package.module:MyClass"
                yield Declaration(f"{section}.type", self.types[section], str, f"Which {section}", "", choices, False)
            yield from declarations(getattr(self, section), section)
        for group, (field, _) in self.TRUTHS.items():
            if other := self.types.get(f"sim.{group}"):
                yield Declaration(f"sim.{group}.type", other, str, f"Which {group} stands in", "", "", False)
            yield from declarations(getattr(self, field), f"sim.{group}")

    def values(self) -> dict[str, Any]:
        return {"use_sim_time": self.use_sim_time} | {entry.key: entry.value for entry in self.declarations()}

    @classmethod
    def chosen(cls, section: str, values: Mapping[str, Any]) -> Any:
        return values.get(f"{section}.type", next(iter(cls.TYPES[section][1])))

    @classmethod
    def resolve(cls, section: str, chosen: Any) -> Any:
        by_plant = "plant" in cls.TYPES and section != "plant"
        hint = " (the choices for this plant.type, whose default is cartpole)" if by_plant else ""
        return resolve(f"{section}.type", chosen, *cls.TYPES[section], hint)

    @classmethod
    def kinds(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """The settings class of each section that has a `type`."""
        classes = {section: cls.resolve(section, cls.chosen(section, values)) for section in cls.TYPES}
        return {section: getattr(found, "settings_type", found) for section, found in classes.items()}

    @staticmethod
    def plant_of(kinds: Mapping[str, Any], values: Mapping[str, Any]) -> Any:
        """Some keys come from the plant's own names, so it is read first."""
        own = {key: values[key] for key in keys(kinds["plant"], "plant") if key in values}
        return validated(kinds["plant"], nest(own).get("plant", {}), "plant")

    @classmethod
    def validate(cls: type[C], name: str, values: Mapping[str, Any], kinds: Mapping[str, type[Settings]]) -> C:
        types = {section: cls.chosen(section, values) for section in cls.TYPES}
        named = [f"{section}.type" for section in (*types, *(f"sim.{group}" for group in cls.STAND_INS))]
        truths = {f"sim.{group}": kinds[section] for group, (_, section) in cls.TRUTHS.items()}
        for group in cls.STAND_INS:
            section = cls.TRUTHS[group][1]
            if (other := values.get(key := f"sim.{group}.type", types[section])) != types[section]:
                types[f"sim.{group}"], truths[f"sim.{group}"] = other, resolve(key, other, *cls.TYPES[section])

        use_sim_time = validated(_Clock, {"use_sim_time": values.get("use_sim_time", False)}, "").use_sim_time
        tree = _tree(values, {**kinds, **truths}, [*named, "use_sim_time"])
        restated = {group: tree.get("sim", {}).pop(group, {}) for group in cls.TRUTHS}
        fields = {section: validated(kind, tree.get(section, {}), section) for section, kind in kinds.items()}
        for group, (field, section) in cls.TRUTHS.items():
            kind = truths[f"sim.{group}"]
            believed = {key: value for key, value in tree.get(section, {}).items() if key in kind.model_fields}
            fields[field] = validated(kind, believed | restated[group], f"sim.{group}")
        return cls(name, types, use_sim_time, **fields)


def _tree(values: Mapping[str, Any], groups: Mapping[str, type[Settings]], others: list[str]) -> dict[str, Any]:
    """The settings of `groups`, nested. Any key beside those and `others` is refused."""
    valid = dict.fromkeys(key for section, kind in groups.items() for key in keys(kind, section))
    for key, value in values.items():
        if key in valid or key in others:
            continue
        if not (members := [member for member in valid if member.startswith(f"{key}.")]):
            raise InputError(f"unknown setting {key!r:.80}; did you mean {nearest(key, [*valid, *others])!r}?")
        if value is not None:  # an empty group is what commenting out its lines leaves
            raise InputError(
                f"{key} is a group of settings, such as {members[0]}, and takes no value itself "
                f"(got {value!r:.80}); write each as `key: value`, with a colon and then a space"
            )
    return nest({key: value for key, value in values.items() if key in valid and key not in others})
