"""What a GridWorld run keeps of each method, for its report."""

from dataclasses import dataclass
from pathlib import Path

from rl_control.control.table import MOVES
from rl_control.core import artifacts, stored
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.files import write_atomically

_KIND, _PATH = "grid/method", "path/"


@dataclass(frozen=True)
class MethodRecord:
    actions: Array  # in the shape of the map
    values: Array  # the method's own, of each state
    paths: dict[int, Array]  # the states of some episodes, by their number; 0 is a test of the final policy

    def save(self, folder: Path, method: str) -> None:
        paths = {f"{_PATH}{number}": path[path >= 0] for number, path in self.paths.items()}
        arrays = {"actions": self.actions.astype("u1"), "values": self.values, **paths}
        write_atomically(_file(folder, method), Artifact(_KIND, {}, arrays).to_bytes())

    @classmethod
    def load(cls, folder: Path, method: str) -> "MethodRecord":
        def read(artifact: Artifact) -> "MethodRecord":
            arrays = artifact.arrays
            actions = stored.indices(arrays, "actions", MOVES, None, None)
            paths = {
                int(name.removeprefix(_PATH)): stored.indices(arrays, name, actions.size, len(arrays[name]))
                for name in arrays
                if name.startswith(_PATH)
            }
            return cls(actions, stored.array(arrays, "values", actions.size), paths)

        return artifacts.load(_file(folder, method), {_KIND: read})


def _file(folder: Path, method: str) -> Path:
    return folder / "trials" / f"{method}.safetensors"
