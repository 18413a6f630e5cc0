"""The two ways in which a command can fail."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave is wrong. Commands exit with status 2."""


class RunError(RuntimeError):
    """A run could not go on. Commands exit with status 1."""


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Ctrl-C that lands as a Numba kernel returns comes out as a SystemError. This makes it KeyboardInterrupt again."""
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid name that looks most like `name`."""
    return get_close_matches(name.lower(), list(valid), n=1, cutoff=0.0)[0]
