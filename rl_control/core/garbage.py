"""Imports make many objects that last, and Python's collector would walk through them again and again."""

import atexit
import gc

_SELDOM = 50_000  # new objects between collections


def collect_seldom() -> None:
    """For a process with no deadlines. It also makes no collections on its way out."""
    gc.set_threshold(_SELDOM)
    atexit.register(gc.freeze)
