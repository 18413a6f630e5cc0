"""Imports make many objects that last, and Python's collector would walk through them again and again."""

import gc

_SELDOM = 50_000  # new objects between collections


def collect_seldom() -> None:
    """For a process with no deadlines. The collection at exit must stay: it closes the files of users' modules."""
    gc.set_threshold(_SELDOM)
