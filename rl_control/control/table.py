"""A policy that looks its action up."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rl_control.core import stored
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact

MOVES = 4


@dataclass(frozen=True)
class TablePolicy:
    """`actions` has the shape of the map, and an observation is `row * columns + column`."""

    kind: ClassVar[str] = "policy/table"
    dt: ClassVar[float] = 1.0  # s: a move counts as one

    actions: Array

    def reset(self) -> None:
        """It remembers nothing."""

    def act(self, observation: Any) -> int:
        state = np.asarray(observation)
        if state.size != 1 or state.dtype.kind not in "iu" or not 0 <= state.item() < self.actions.size:
            raise ValueError(f"an observation is an integer from 0 to {self.actions.size - 1}; got {observation!r:.80}")
        return int(self.actions.flat[state.item()])

    def to_artifact(self) -> Artifact:
        return Artifact(self.kind, {"dt": self.dt}, {"actions": self.actions.astype(np.uint8)})

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "TablePolicy":
        return cls(stored.indices(artifact.arrays, "actions", MOVES, None, None))
