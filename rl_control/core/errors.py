"""The two ways in which a command can fail."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave is wrong. Commands exit with status 2."""


class RunError(RuntimeError):
    """A run could not go on. Commands exit with status 1."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Around the reading of a file or the like, so that any error begins with its name."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@contextmanager
def blaming(verdict: str) -> Iterator[None]:
    """Around code that makes sense of stored data. Only the errors that wrong data can cause are blamed on them."""
    try:
        yield
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        cause = cause.partition(" [type=")[0]  # pydantic's goes on with advice for programmers
        raise InputError(f"{verdict}: {' '.join(cause.split()):.200}") from error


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


def require_within(size: float, limit: int, what: str) -> None:
    """For settings that are each within their range, but together would exhaust the memory or run for days."""
    if size > limit:
        raise InputError(f"{what} is {size:,.0f}, and the limit is {limit:,}")


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid name that looks most like `name`."""
    return get_close_matches(name[:200].lower(), list(valid), n=1, cutoff=0.0)[0]
