"""Declaring a setting once: type, unit, range, description, and whether it is live."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from rl_control.core.errors import InputError

_RELATIONS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


class Settings(BaseModel):
    """A frozen group of settings, each declared with `setting`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_values_as_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation in (int, float):
            raise ValueError("Input should be a number")
        return value


S = TypeVar("S", bound=Settings)


def setting(default: Any, description: str, *, unit: str = "", live: bool = False, **limits: Any) -> Any:
    """Declare a field of a `Settings` class. `limits` are pydantic's, such as `gt=0`."""
    return Field(default, description=description, json_schema_extra={"unit": unit, "live": live}, **limits)


@dataclass(frozen=True)
class Declaration:
    """One setting under its dotted key, with its current value."""

    key: str
    value: Any
    kind: Any
    description: str
    unit: str
    limits: str
    live: bool


def declarations(settings: Settings, prefix: str) -> Iterator[Declaration]:
    for name, field in type(settings).model_fields.items():
        key, value = f"{prefix}.{name}", getattr(settings, name)
        if isinstance(value, Settings):
            yield from declarations(value, key)
            continue
        extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
        limits = ", ".join(
            f"{sign} {getattr(rule, relation):.10g}"
            for relation, sign in _RELATIONS.items()
            for rule in field.metadata
            if hasattr(rule, relation)
        )
        unit, live = str(extra.get("unit", "")), bool(extra.get("live"))
        yield Declaration(key, value, field.annotation, field.description or "", unit, limits, live)


def keys(kind: type[Settings], prefix: str) -> Iterator[str]:
    for name, field in kind.model_fields.items():
        if isinstance(field.default, Settings):
            yield from keys(type(field.default), f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}"


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys as nested dictionaries."""
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        *groups, name = key.split(".")
        branch = tree
        for group in groups:
            branch = branch.setdefault(group, {})
        branch[name] = value
    return tree


def validated(kind: type[S], values: Mapping[str, Any], prefix: str) -> S:
    """Build `kind` from nested values, or name the first key that is wrong."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join([prefix, *(part for part in first["loc"] if isinstance(part, str))])
        reason = first["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list, in square brackets")
        given = f" (got {first['input']!r:.80})" if first["loc"] else ""
        raise InputError(f"{key}: {reason}{given}") from None
