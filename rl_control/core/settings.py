"""Declaring a setting once: type, unit, range, description, and whether it is live."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from rl_control.core.errors import InputError

_RELATIONS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


class Dotted(float):
    """A number that was written like 200.000, whose dot may separate thousands."""


class Settings(BaseModel):
    """A frozen group of settings, each declared with `setting`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_doubtful_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, bool | Dotted):
                kinds = _plain_types(cls.model_fields[str(info.field_name)].annotation)
                if isinstance(item, Dotted) and int in kinds:
                    raise ValueError(f"{item:.3f} could be {item:.0f} or {1000 * item:.0f}; write it without the dot")
                if isinstance(item, bool) and bool not in kinds and (int in kinds or float in kinds):
                    raise ValueError("Input should be a number")
        return value


def _plain_types(annotation: Any) -> list[Any]:
    return [plain for part in get_args(annotation) for plain in _plain_types(part)] or [annotation]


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
        names = [part for part in first["loc"] if isinstance(part, str)]
        reason = first["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list, in square brackets")
        given = f" (got {first['input']!r:.80})" if first["loc"] else ""
        if first["type"] in ("float_parsing", "int_parsing"):
            unit, example = _unit(kind, names), "1000" if first["type"] == "int_parsing" else "0.5 or 1e-3"
            reason = f"{reason.partition(',')[0]}{f' in {unit}' * bool(unit)}, written bare, as {example}"
        elif first["type"] == "string_type" and first["input"] is not None and not isinstance(first["input"], list):
            reason += "; put it in quotes"
        raise InputError(f"{'.'.join(filter(None, [prefix, *names]))}: {reason}{given}") from None


def _unit(kind: Any, names: list[str]) -> str:
    field = getattr(kind, "model_fields", {}).get(names[0]) if names else None
    if field is None:
        return ""
    return _unit(field.annotation, names[1:]) or str((field.json_schema_extra or {}).get("unit", ""))
