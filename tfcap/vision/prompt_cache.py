"""Embeddings by their text, in SQLite. A cache that fails or is damaged costs only time."""

import contextlib
import logging
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from tfcap.storage import files

_log = logging.getLogger(__name__)

_TABLE = "CREATE TABLE IF NOT EXISTS prompts (key TEXT PRIMARY KEY, vector BLOB, checksum INTEGER)"
_SELECT = "SELECT CAST(vector AS BLOB), checksum FROM prompts WHERE key = ?"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class PromptCache:
    """Float16 vectors, which several processes may read and add to at once."""

    def __init__(self, path: Path) -> None:
        self._path, self._usable = path, True

    def get(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        """Returns those that it holds."""
        found = {}
        with self._forgiving(), self._transaction() as database:
            for text in texts:
                for vector, checksum in database.execute(_SELECT, [_key(text)]).fetchall():
                    if vector and checksum == _checksum(text, vector):
                        found[text] = np.frombuffer(vector, "<f2")
        return found

    def put(self, vectors: Mapping[str, np.ndarray]) -> None:
        """Commits `vectors` before it returns."""
        if not self._usable:
            return
        packed = {text: vector.astype("<f2").tobytes() for text, vector in vectors.items()}
        rows = [(_key(text), one, _checksum(text, one)) for text, one in packed.items()]
        with self._forgiving(), self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO prompts VALUES (?, ?, ?)", rows)

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(self._path)) as database, database:
            database.execute(_TABLE)
            yield database

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        """Starts afresh after damage. A file that is only locked or out of reach stays."""
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            # SQLite's message quotes a damaged schema, which may be no valid text.
            name = getattr(error, "sqlite_errorname", "")
            if isinstance(error, UnicodeDecodeError) or name.startswith(_DAMAGE):
                with contextlib.suppress(OSError):
                    self._path.unlink(missing_ok=True)
                    return
            self._usable = False
            _log.warning(
                "New prompts cannot be kept in %s (%s). Set TFCAP_CACHE to another folder.",
                self._path,
                error,
            )


def _key(text: str) -> str:
    return files.digest(text.encode())


def _checksum(text: str, vector: bytes) -> int:
    """SQLite checks its own structure, but not the values in it."""
    return zlib.crc32(text.encode() + vector)
