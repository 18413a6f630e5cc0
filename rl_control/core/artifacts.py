"""Arrays with a versioned JSON manifest, as safetensors: the same bytes on disk, on a topic and in a bag."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError, blaming, naming
from rl_control.core.files import read_bytes

FORMAT_VERSION = 1
MAX_BYTES = 256 * 2**20
T = TypeVar("T")


@dataclass(frozen=True)
class Artifact:
    """Data, never code. `kind` is a family and a form, such as `policy/experts`."""

    kind: str
    manifest: dict[str, Any]
    arrays: dict[str, Array]

    def to_bytes(self) -> bytes:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        manifest = {"format": FORMAT_VERSION, "kind": self.kind, **self.manifest}
        manifest["sha256"] = _digest(manifest, arrays)
        return safetensors.numpy.save(arrays, {"manifest": json.dumps(manifest, sort_keys=True)})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Artifact":
        if not data:
            raise InputError("the file is empty")
        try:
            arrays = safetensors.numpy.load(data)
            # The library returns metadata only from files, so read it from the header that it has just checked.
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            manifest = json.loads(header["__metadata__"]["manifest"])
            newer, digest = manifest["format"] > FORMAT_VERSION, manifest.pop("sha256", None)
        except SafetensorError as error:
            raise InputError(f"damaged, or not a safetensors file ({error})") from None
        except (KeyError, TypeError, ValueError, RecursionError):
            raise InputError("damaged, or not written by rl_control: it has no readable manifest") from None
        if newer:
            raise InputError(f"format {manifest['format']} is newer than {FORMAT_VERSION}: upgrade rl_control")
        if digest != _digest(manifest, arrays) or not isinstance(manifest.get("kind"), str):
            raise InputError("damaged: its contents do not match its checksum")
        del manifest["format"]
        return cls(manifest.pop("kind"), manifest, arrays)

    def build(self, readers: Mapping[str, Callable[["Artifact"], T]]) -> T:
        """The object that this describes, made by the reader for its kind."""
        if self.kind not in readers:
            raise InputError(f"it holds a {self.kind:.80}, where {' or '.join(readers)} is needed")
        with blaming(f"not a usable {self.kind}"), np.errstate(all="ignore"):
            return readers[self.kind](self)


def load(path: str | Path, readers: Mapping[str, Callable[[Artifact], T]], most: int = MAX_BYTES) -> T:
    """What the reader for its kind makes of a file, which is named in any error."""
    with naming(path):
        return Artifact.from_bytes(read_bytes(Path(path), most)).build(readers)


def _digest(manifest: dict[str, Any], arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
