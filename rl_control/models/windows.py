"""Cutting episodes into the short stretches that a model must predict."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.episode import Episode

Piece = tuple[Episode, int, int]
"""An episode's steps from the first number up to the second."""

_FOLDS = 5


class Windows(NamedTuple):
    """The window comes last: states (steps + 1, state), commands (memory + steps, input), valid (steps + 1).

    A window that would run past the end of its piece is not valid there.
    """

    states: Array
    commands: Array
    valid: Array


def whole(episodes: Sequence[Episode]) -> list[Piece]:
    return [(episode, 0, episode.steps) for episode in episodes if episode.steps]


def split(episodes: Sequence[Episode], steps: int) -> tuple[list[Piece], list[Piece]]:
    """For training, and every fifth block for validation. Neighbouring samples are too alike to be split at random."""
    total = sum(episode.steps for episode in episodes)
    block = max(1, min(max(3 * steps // 2, total // 40), total // _FOLDS))
    pieces: tuple[list[Piece], list[Piece]] = [], []
    passed = 0
    for episode, _, length in whole(episodes):
        held = (passed + np.arange(length)) // block % _FOLDS == _FOLDS // 2
        edges = [0, *(np.flatnonzero(np.diff(held)) + 1).tolist(), length]
        for first, last in pairwise(edges):
            pieces[int(held[first])].append((episode, first, last))
        passed += length
    return pieces[0], pieces[1] or pieces[0]


def starts(pieces: Sequence[Piece], stride: int, shortest: int, most: int) -> list[Piece]:
    """From every `stride` steps to the end of its piece, if that is `shortest` or more; thinned evenly to `most`."""
    ranges = [range(first, last - shortest + 1, stride) for _, first, last in pieces]
    ends = np.cumsum([len(one) for one in ranges])
    chosen = np.unique(np.linspace(0, ends[-1] - 1, min(most, ends[-1])).round().astype(int))
    owners = np.searchsorted(ends, chosen, side="right")
    return [
        (pieces[owner][0], ranges[owner][index - ends[owner]], pieces[owner][2])
        for index, owner in zip(chosen, owners, strict=True)
    ]


def cut(pieces: Sequence[Piece], steps: int, memory: int) -> Windows:
    """A window from the beginning of each piece. Before a trial the input was zero; before a recording, its first."""
    states, commands, valid = [], [], []
    for episode, first, last in pieces:
        ahead, acting = first + np.arange(steps + 1), first + np.arange(-memory, steps)
        states.append(episode.states[np.minimum(ahead, last)])
        commands.append(episode.inputs[acting.clip(0, last - 1)] * ((acting >= 0) | episode.recorded)[:, None])
        valid.append(ahead <= last)
    return Windows._make(np.stack(part, axis=-1) for part in (states, commands, valid))
