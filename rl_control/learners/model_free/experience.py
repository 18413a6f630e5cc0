"""What a model-free learner faces, and what it is told."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError

MAX_ACTIONS = 1024


@dataclass(frozen=True)
class Problem:
    """The count of observed values, and the actions as an `Actor` holds them."""

    observations: int
    actions: Array
    discrete: bool

    @property
    def outputs(self) -> int:
        return len(self.actions) if self.discrete else self.actions.shape[1]

    @classmethod
    def bounded(cls, observations: int, low: Array, high: Array, forces: Sequence[float]) -> "Problem":
        """Continuous actions; or, given `forces`, each way to pick one of those for every input."""
        if not forces:
            return cls(observations, np.array([low, high]), False)
        if len(set(forces)) < max(2, len(forces)):
            raise InputError(f"learner.forces: needs two or more values, all different (got {list(forces)})")
        if min(forces) < low.max() or max(forces) > high.min():
            raise InputError(f"learner.forces: each must be from {low.max():g} to {high.min():g} (got {list(forces)})")
        if len(forces) ** len(low) > MAX_ACTIONS:
            raise InputError(f"learner.forces: {len(low)} inputs make these more than {MAX_ACTIONS} actions")
        return cls(observations, np.array(list(product(forces, repeat=len(low))), low.dtype), True)


class Transitions(NamedTuple):
    """Steps in order, in float32, with the step first. A choice is an index, or shares of the actions' range.

    `terminated` is 1 where nothing more is to be gained. `cut` is 1 where the next row does not carry on from this
    one, for that reason or any other.
    """

    observations: Array
    choices: Array
    rewards: Array
    following: Array
    terminated: Array
    cut: Array

    @classmethod
    def zeros(cls, count: int, problem: Problem) -> "Transitions":
        seen, chosen = (count, problem.observations), (count, 1 if problem.discrete else problem.outputs)
        return cls(*(np.zeros(shape, np.float32) for shape in (seen, chosen, count, seen, count, count)))

    @classmethod
    def joined(cls, parts: Sequence["Transitions"]) -> "Transitions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
