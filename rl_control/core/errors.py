"""The two ways in which a command can fail."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave is wrong. Commands exit with status 2."""


class RunError(RuntimeError):
    """A run could not go on. Commands exit with status 1."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid name that looks most like `name`."""
    return get_close_matches(name.lower(), list(valid), n=1, cutoff=0.0)[0]
