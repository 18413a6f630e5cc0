"""Classes that a scenario names."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from rl_control.core.errors import InputError


def resolve(key: str, chosen: Any, base: type | tuple[type, ...], names: Mapping[str, str], hint: str = "") -> Any:
    """The class that the setting `key` names."""
    module, colon, name = names.get(str(chosen), str(chosen)).partition(":")
    if not colon:
        raise InputError(f"{key}: {chosen!r:.80} is not {', '.join(names)}, or my_package.module:MyClass{hint}")
    try:
        found = getattr(import_module(module), name)
    except Exception as error:  # a user's module can fail in any way
        raise InputError(f"{key}: cannot load {chosen!r:.80}: {error!r}") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        bases = " or ".join(f"{one.__module__}.{one.__name__}" for one in (base if isinstance(base, tuple) else [base]))
        raise InputError(f"{key}: {chosen} is not a subclass of {bases}")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(f"{key}: {chosen} must define {', '.join(missing)}")
    return found
