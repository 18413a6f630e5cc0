"""What happened in a run on a Gymnasium environment: every return, and a few episodes to replay."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rl_control.core import artifacts, stored
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact

WINDOW = 100  # episodes in a running mean
_KIND, _KEPT, _LONGEST = "environment/history", 32, 1000


@dataclass
class Play:
    """An episode. Its seed and actions are enough to play it again."""

    seed: int
    total: float = 0.0
    actions: list[Any] = field(default_factory=list)


@dataclass
class History:
    """Rows of `episodes` are the steps so far and the return; of `tests`, the steps so far, mean return and episodes.

    `plays` are the latest training episode and an even spread of the others, by index. -1 is the saved policy's.
    """

    episodes: list[tuple[float, ...]] = field(default_factory=list)
    tests: list[tuple[float, ...]] = field(default_factory=list)
    plays: dict[int, Play] = field(default_factory=dict)

    def add(self, play: Play, steps: int) -> None:
        index = len(self.episodes)
        stride = 1 << (index // _KEPT).bit_length()
        self.episodes.append((steps, play.total))
        self.plays = {at: kept for at, kept in self.plays.items() if at < 0 or at % stride == 0} | {index: play}

    def running_means(self) -> Array:
        """Of each `WINDOW` returns in a row; or of all, while there are fewer."""
        sums = np.cumsum([0, *(total for _, total in self.episodes)])
        window = min(WINDOW, len(self.episodes))
        return (sums[window:] - sums[:-window]) / window if window else np.zeros(0)

    def to_artifact(self) -> Artifact:
        arrays = {"episodes": np.reshape(self.episodes, (-1, 2)), "tests": np.reshape(self.tests, (-1, 3))}
        arrays |= {f"actions.{index}": np.array(play.actions[:_LONGEST]) for index, play in self.plays.items()}
        return Artifact(
            _KIND, {"plays": [[index, play.seed, play.total] for index, play in self.plays.items()]}, arrays
        )

    @classmethod
    def from_parts(cls, manifest: Mapping[str, Any], arrays: Mapping[str, Array]) -> "History":
        rows = stored.typed(list[tuple[int, int, float]], manifest["plays"])
        plays = {index: Play(seed, total, list(arrays[f"actions.{index}"])) for index, seed, total in rows}
        episodes, tests = (
            stored.array(arrays, name, len(arrays[name]), width, dtype=np.float64).tolist()
            for name, width in (("episodes", 2), ("tests", 3))
        )
        return cls(episodes, tests, plays)

    @classmethod
    def read(cls, path: Path) -> "History":
        readers = {_KIND: lambda artifact: cls.from_parts(artifact.manifest, artifact.arrays)}
        return artifacts.load(path, readers) if path.exists() else cls()
