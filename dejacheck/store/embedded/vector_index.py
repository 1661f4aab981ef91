"""One SQLite table of vectors, mirrored in memory."""

import threading
from dataclasses import dataclass, field

import numpy as np

from dejacheck.arrays import Array
from dejacheck.records import Filters
from dejacheck.store.embedded.database import Database
from dejacheck.store.embedded.filtering import where
from dejacheck.store.embedded.vector_table import VectorTable
from dejacheck.store.protocol import Query

_ROWS_AT_ONCE = 8192
_FILTERS_KEPT = 32


@dataclass(frozen=True)
class _View:
    revision: int
    vectors: VectorTable
    live_rows: Array | None
    """Rows of `vectors` that have not been deleted; None if all."""
    filtered_rows: dict[tuple[Filters, bool], Array] = field(default_factory=dict)


class VectorIndex:
    def __init__(self, database: Database, records: str, table: str) -> None:
        self._database, self._records, self.table = database, records, table
        self._view = _View(-1, VectorTable(), None)
        self._refreshing = threading.Lock()

    def passing(self, query: Query, revision: int) -> tuple[VectorTable, Array | None]:
        """The vectors as of this revision or later, and which rows pass the query's filters; None if all."""
        with self._refreshing:
            if self._view.revision < revision:
                self._view = self._load(revision)
            view = self._view
        if not query.filters and not query.only_confirmed:
            return view.vectors, view.live_rows
        wanted = query.filters, query.only_confirmed
        rows = view.filtered_rows.get(wanted)
        if rows is None:
            passing, parameters = where(query.filters)
            sql = (
                f"SELECT v.key FROM {self._records} r JOIN {self.table} v ON v.record = r.key "
                f"WHERE {passing} AND confirmed >= ?"
            )
            rows = self._rows_of(view.vectors, sql, *parameters, query.only_confirmed)
            if len(view.filtered_rows) >= _FILTERS_KEPT:
                view.filtered_rows.clear()
            if revision == view.revision:
                view.filtered_rows[wanted] = rows
        return view.vectors, rows

    def _load(self, revision: int) -> _View:
        vectors = self._view.vectors
        [(kept,)] = self._database.rows(f"SELECT count(*) FROM {self.table} WHERE key <= ?", vectors.last_key)
        if kept < len(vectors.keys) / 2:
            vectors = VectorTable()
        some_deleted = kept < len(vectors.keys)
        sql = f"SELECT key, vector FROM {self.table} WHERE key > ? ORDER BY key LIMIT {_ROWS_AT_ONCE}"
        while rows := self._database.rows(sql, vectors.last_key):
            vectors = vectors.extended(rows)
        live_rows = self._rows_of(vectors, f"SELECT key FROM {self.table}") if some_deleted else None
        return _View(revision, vectors, live_rows)

    def _rows_of(self, vectors: VectorTable, select_keys: str, *parameters: object) -> Array:
        keys = [key for (key,) in self._database.rows(select_keys, *parameters)]
        return np.flatnonzero(np.isin(vectors.keys, keys))
