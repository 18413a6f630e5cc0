"""What the two storage formats of rosbag2 have in common."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

BATCH_BYTES = 2**21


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


class Storage(Protocol):
    """One file of a bag. `damage` says what was found wrong with it so far."""

    damage: str

    def topics(self) -> dict[str, TopicInfo]: ...

    def batches(self, topics: Collection[str]) -> Iterator[Batch]: ...
