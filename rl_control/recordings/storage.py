"""What the two storage formats of rosbag2 have in common."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from rl_control.core.errors import InputError

BATCH_BYTES = 2**21
MAX_RATIO, FREELY_UNPACKED = 1000, 2**28  # of a file's contents to its size; and bytes, up to which any ratio will do


@dataclass(frozen=True)
class TopicInfo:
    type: str
    count: int


@dataclass(frozen=True)
class Batch:
    """Serialised messages of one topic in the order of recording, with their bag times in nanoseconds."""

    topic: str
    logged: list[int]
    messages: list[bytes]


def require_unpackable(name: str, packed: int, plain: int) -> None:
    if plain > max(FREELY_UNPACKED, MAX_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_RATIO} times its size; convert it to an uncompressed bag"
        )


class Storage(Protocol):
    """One file of a bag. `damage` says what was found wrong with it so far."""

    damage: str

    def topics(self) -> dict[str, TopicInfo]: ...

    def batches(self, topics: Collection[str]) -> Iterator[Batch]: ...
