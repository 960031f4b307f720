"""A persistent cache of labels by teacher and text, so that no text is labeled twice."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from ...errors import JereError
from .base import Teacher, TextLabels
from .records import deserialize_labels, serialize_labels


class LabelCache:
    """The labels of one teacher. It stores hashes and offsets, and no text.

    Attributes:
        teacher: Labels the texts that are not cached.
        hit_count: The number of texts whose labels were already stored.
    """

    def __init__(self, connection: sqlite3.Connection, teacher: Teacher) -> None:
        self._connection, self.teacher, self.hit_count = connection, teacher, 0
        self._teacher_digest = sha256(teacher.compute_fingerprint().encode()).digest()

    def label_texts(self, texts: Sequence[str]) -> list[TextLabels]:
        """Return the labels of `texts`. Each new result is stored even if a later one fails."""
        missing_texts = [text for text in dict.fromkeys(texts) if self._read_entry(text) is None]
        self.hit_count += len(texts) - len(missing_texts)
        if missing_texts:
            self.teacher.stream_labels(missing_texts, self._store_labels)
        return [deserialize_labels(json.loads(self._read_entry(text) or "")) for text in texts]

    def _read_entry(self, text: str) -> str | None:
        query = "SELECT value FROM labels WHERE key = ?"
        row = self._connection.execute(query, [self._compute_key(text)]).fetchone()
        return row[0] if row else None

    def _store_labels(self, text: str, labels: TextLabels) -> None:
        value = json.dumps(serialize_labels(labels) | {"counts": dict(labels.counts)})
        statement = "INSERT OR REPLACE INTO labels VALUES (?, ?)"
        self._connection.execute(statement, [self._compute_key(text), value])

    def _compute_key(self, text: str) -> bytes:
        return sha256(self._teacher_digest + text.encode()).digest()


@contextmanager
def open_label_cache(path: Path, teacher: Teacher) -> Iterator[LabelCache]:
    """Open or create the SQLite file `path`. The caller must hold the lock of its output."""
    if not path.exists():
        path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, autocommit=True, check_same_thread=False)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS labels (key BLOB PRIMARY KEY, value)")
            yield LabelCache(connection, teacher)
    except sqlite3.Error as error:
        raise JereError(
            f"Cannot use the label cache {path}: {error}. Free disk space if the disk is full, or "
            "else move the file away."
        ) from error
