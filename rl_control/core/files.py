"""Writing that a crash or a full disk cannot leave half done."""

import os
from pathlib import Path

from rl_control.core.errors import RunError


def write_atomically(path: Path, data: bytes) -> None:
    """Once this returns, `path` holds `data` on disk; until then it holds what it held before."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise RunError(f"cannot write {path}: {error.strerror}") from None
