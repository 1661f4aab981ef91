"""The SQLite file of one generation."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dejacheck.analysis.analyser import SPACES
from dejacheck.errors import StoreError

_SHARED_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
CREATE TABLE notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
"""
# AUTOINCREMENT never reuses a key, which lets the derived indexes hold stale keys without harm.
_COLLECTION_SCHEMA = """
CREATE TABLE {name} (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, lang TEXT NOT NULL, publisher TEXT NOT NULL,
    site TEXT NOT NULL, day INTEGER, confirmed INTEGER NOT NULL,
    text_hash TEXT NOT NULL, document TEXT NOT NULL);
CREATE INDEX {name}_facets ON {name} (lang, publisher, site, day, confirmed);
CREATE TABLE {name}_links (
    link TEXT NOT NULL, record INTEGER NOT NULL REFERENCES {name} ON DELETE CASCADE,
    PRIMARY KEY (link, record)) WITHOUT ROWID;
CREATE INDEX {name}_links_record ON {name}_links (record);
CREATE TABLE {name}_vectors (
    key INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL REFERENCES {name} ON DELETE CASCADE,
    position INTEGER NOT NULL, vector BLOB NOT NULL);
CREATE INDEX {name}_vectors_record ON {name}_vectors (record);
CREATE TABLE {name}_passages (
    key INTEGER PRIMARY KEY REFERENCES {name}_vectors ON DELETE CASCADE, text TEXT NOT NULL,
    roman BLOB NOT NULL, sounds BLOB NOT NULL, words BLOB NOT NULL,
    meanings BLOB NOT NULL, vector BLOB NOT NULL);
CREATE TABLE {name}_stale (key INTEGER PRIMARY KEY);
CREATE TRIGGER {name}_went_stale AFTER DELETE ON {name}_vectors
    BEGIN INSERT INTO {name}_stale VALUES (old.key); END;
"""
# What an index from before pictures lacks. It is added when one is opened.
_PICTURES_SCHEMA = """
CREATE TABLE IF NOT EXISTS {name}_pictures (
    record INTEGER NOT NULL REFERENCES {name} ON DELETE CASCADE, description TEXT NOT NULL,
    copy BLOB NOT NULL, keypoints BLOB NOT NULL, vectors BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS {name}_pictures_record ON {name}_pictures (record);
"""
_SPACE_SCHEMA = """
CREATE TABLE IF NOT EXISTS {name}_in_{space} (
    key INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL REFERENCES {name} ON DELETE CASCADE,
    vector BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS {name}_in_{space}_record ON {name}_in_{space} (record);
"""
# A candidate's id is then read without its document's and its vector's pages.
_COVERING_SCHEMA = """
CREATE INDEX IF NOT EXISTS {name}_ids ON {name} (key, id);
CREATE INDEX IF NOT EXISTS {name}_places ON {name}_vectors (key, record, position);
"""
_MEMOS_SCHEMA = """
CREATE TABLE IF NOT EXISTS memos (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT OR IGNORE INTO memos SELECT * FROM notes WHERE name IN ('loading', 'updated') AND value IS NOT NULL;
PRAGMA user_version = 2;
"""
_WAIT_SECONDS = 30
AMONG = "IN (SELECT value FROM json_each(?))"


@contextmanager
def reported(location: Path) -> Iterator[None]:
    """Turn a full disk, a damaged file and their like into a message."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"The index at {location} cannot be used: {error}") from error


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()

    @classmethod
    def create(cls, path: Path, collections: Sequence[str]) -> "Database":
        path.touch()
        database = cls(path)
        schemas = [_COLLECTION_SCHEMA.format(name=name) for name in collections]
        database.connection.executescript("".join([_SHARED_SCHEMA, *schemas]))
        return database

    def migrate(self, collections: Sequence[str]) -> None:
        if self.rows("PRAGMA user_version") < [(2,)]:
            schemas = [(_PICTURES_SCHEMA + _COVERING_SCHEMA).format(name=name) for name in collections]
            schemas += [
                _SPACE_SCHEMA.format(name=name, space=space) for name in collections for space in SPACES
            ]
            with reported(self.path.parent):
                self.connection.executescript(
                    "".join(["BEGIN IMMEDIATE;", *schemas, _MEMOS_SCHEMA, "COMMIT;"])
                )

    @property
    def connection(self) -> sqlite3.Connection:
        """One for each thread, so that a search never sees another thread's unfinished write."""
        if not hasattr(self._local, "connection"):
            with reported(self.path.parent):
                connection = sqlite3.connect(
                    f"{self.path.as_uri()}?mode=rw", uri=True, isolation_level=None, timeout=_WAIT_SECONDS
                )
                connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
                    "PRAGMA cache_size = -12000;"
                )
            self._local.connection = connection
        return self._local.connection

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with reported(self.path.parent):
            return self.connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.rows("COMMIT")
        finally:
            self.connection.rollback()

    def empty_log(self) -> None:
        """Until then, erased rows' old pages are still on disk. In short tries, since SQLite goes on waiting
        for a reader's slot after later readers have taken it over, and a busy server never runs out of
        those."""
        deadline = time.monotonic() + _WAIT_SECONDS
        self.rows("PRAGMA busy_timeout = 100")
        try:
            while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0] and time.monotonic() < deadline:
                time.sleep(0.01)
        finally:
            self.rows(f"PRAGMA busy_timeout = {1000 * _WAIT_SECONDS}")

    def note(self, name: str) -> Any:
        found = self.rows("SELECT value FROM notes WHERE name = ?", name)
        return found[0][0] if found else None

    def set_note(self, name: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, value)

    def close(self) -> None:
        if hasattr(self._local, "connection"):
            self._local.connection.close()
        self._local = threading.local()
