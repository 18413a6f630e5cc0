"""Keeping the password that `tune.storage` may hold out of messages and saved files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from rl_control.core.errors import InputError


def without_urls(text: str, scheme: str = "") -> str:
    """Those whose scheme has `scheme` in it lose all but that, and the YAML around them stays valid."""
    return re.sub(rf"""({scheme}[\w+]{{0,20}}://)\S*[^\s"',}}]""", r"\1...", text)


@contextmanager
def quoting_no_url() -> Iterator[None]:
    """Around whatever reads the user's settings: in input that was not understood, a password could be anywhere."""
    try:
        yield
    except InputError as error:
        raise InputError(without_urls(str(error))) from None
