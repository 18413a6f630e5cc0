"""The messages in an sqlite3 file of a bag, whole or not. Nothing is written to it or beside it."""

import os
import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from rl_control.core.errors import InputError
from rl_control.recordings.storage import Batch, TopicInfo

_MAGIC = b"SQLite format 3\0"
_BATCH_ROWS = 8192


class SqliteStorage:
    def __init__(self, path: Path, scratch: Path) -> None:
        with path.open("rb") as file:
            head = file.read(32)
        if not _MAGIC.startswith(head[: len(_MAGIC)]):
            raise InputError(f"{path.name} is not an sqlite3 file")
        page, size = int.from_bytes(head[16:18], "big"), path.stat().st_size
        page = page if page > 1 else 2**16
        log = path.with_name(f"{path.name}-wal")
        logged = log.exists() and log.stat().st_size > 0
        self.damage = "was cut short" * (size < max(1, int.from_bytes(head[28:], "big")) * page)
        self._name, self._uri = path.name, f"{path.resolve().as_uri()}?immutable=1"
        # SQLite would fill a part of a page with zeros, and it writes files in order to replay a killed recorder's log.
        if size % page or logged:
            copy = Path(shutil.copyfile(path, scratch / f"whole-{path.name}"))
            os.truncate(copy, size - size % page)
            if logged:
                shutil.copyfile(log, f"{copy}-wal")
            self._uri = copy.as_uri()

    def topics(self) -> dict[str, TopicInfo]:
        found: dict[str, TopicInfo] = {}
        with self._connection() as database:
            rows = database.execute("SELECT id, name, type, serialization_format FROM topics").fetchall()
            names = [row for row in rows if all(isinstance(part, str) for part in row[1:])]
            self.damage = self.damage or "is damaged" * (len(names) < len(rows))
            counts = dict.fromkeys((row[0] for row in names), 0)
            try:
                counts |= database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id")
            except sqlite3.DatabaseError:
                with self._connection() as again:
                    for (number,) in again.execute("SELECT topic_id FROM messages NOT INDEXED"):
                        counts[number] = counts.get(number, 0) + 1
            for number, name, kind, form in names:
                count = counts[number] + (found[name].count if name in found else 0)
                found[name] = TopicInfo(kind if form == "cdr" else f"{kind} in {form}, not CDR", count)
        return found

    def batches(self, topics: Collection[str]) -> Iterator[Batch]:
        query = (
            "SELECT timestamp, data FROM messages NOT INDEXED WHERE topic_id IN (SELECT id FROM topics WHERE name = ?) "
            "AND typeof(data) = 'blob' AND typeof(timestamp) = 'integer'"
        )
        for topic in topics:
            rows: list[tuple[int, bytes]] = []
            with self._connection() as database:
                cursor = database.execute(query, (topic,))
                while True:
                    rows.extend(islice(cursor, _BATCH_ROWS))  # unlike fetchmany, it keeps what came before an error
                    if len(rows) < _BATCH_ROWS:
                        break
                    yield _batch(topic, rows)
                    rows = []
            yield _batch(topic, rows)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """Damage ends the block that uses it, quietly."""
        try:
            with closing(sqlite3.connect(self._uri, uri=True)) as database:
                database.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is refused
                yield database
        except sqlite3.OperationalError as error:
            if not self.damage:
                raise InputError(f"{self._name} cannot be read as a bag: {error}") from None
        except sqlite3.DatabaseError:
            self.damage = self.damage or "is damaged"


def _batch(topic: str, rows: list[tuple[int, bytes]]) -> Batch:
    return Batch(topic, [row[0] for row in rows], [row[1] for row in rows])
