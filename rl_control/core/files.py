"""Reading within a limit, and writing that a crash or a full disk cannot leave half done."""

import json
import os
from pathlib import Path

from rl_control.core.errors import InputError, RunError


def read_bytes(path: Path, most: int) -> bytes:
    """A pipe or a device has no size to go by, so it is read as far as the limit."""
    size = path.stat().st_size
    if size <= most:
        with path.open("rb") as file:
            data = file.read() if size else file.read(most + 1)
        if len(data) <= most:
            return data
    raise InputError(f"larger than the limit of {f'{most >> 20} MiB' if most >> 20 else f'{most >> 10} KiB'}")


def read_text(path: Path, most: int) -> str:
    """In UTF-8, 16 or 32. Other bytes, such as a Windows-1252 comment's, become U+FFFD."""
    data = read_bytes(path, most)
    return data.decode(json.detect_encoding(data), errors="replace")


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
