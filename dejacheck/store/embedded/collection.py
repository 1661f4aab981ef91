"""One kind of record: its rows in SQLite, and the two indexes derived from them.

The word index gains a passage before SQLite commits it, and loses it after. So at any moment, and after
any crash, it holds every committed passage. Keys that it holds in excess find no row and drop out.
"""

import datetime
import json
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import tantivy

from dejacheck.analysis.passage import Passage
from dejacheck.analysis.terms import Field
from dejacheck.arrays import Array
from dejacheck.records import Filters
from dejacheck.store.embedded import term_index
from dejacheck.store.embedded.database import Database
from dejacheck.store.embedded.term_index import TermIndex
from dejacheck.store.embedded.vector_table import VectorTable
from dejacheck.store.protocol import RESCORED, Candidate, Entry, Query

_AMONG = "IN (SELECT value FROM json_each(?))"
_PASSAGE = "p.text, p.roman, p.sounds, p.words, p.meanings, p.vector"
_ROWS_AT_ONCE = 8192
_FILTERS_KEPT = 32


@dataclass(frozen=True)
class _View:
    """The derived indexes as of one revision."""

    revision: int
    searcher: tantivy.Searcher
    vectors: VectorTable
    live_rows: Array | None
    """Rows of `vectors` that have not been deleted; None if all."""
    filtered_rows: dict[tuple[Filters, bool], Array] = field(default_factory=dict)


class EmbeddedCollection:
    def __init__(self, database: Database, name: str, folder: Path) -> None:
        self._database = database
        self._name = name
        self.terms = TermIndex(folder / f"{name}-words")
        self._view: _View | None = None
        self._refreshing = threading.Lock()
        self._recovered = False

    def count(self) -> int:
        return self._database.note(f"{self._name} count") or 0

    def languages(self) -> Mapping[str, int]:
        return dict(
            self._database.rows(f"SELECT lang, count(*) FROM {self._name} GROUP BY 1 ORDER BY 2 DESC")
        )

    def documents(self, ids: Sequence[str], filters: Filters | None = None) -> dict[str, str]:
        passing, parameters = _where(filters)
        sql = f"SELECT id, document FROM {self._name} r WHERE id {_AMONG} AND {passing}"
        return dict(self._database.rows(sql, json.dumps(ids), *parameters))

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        name, rows = self._name, self._database.rows
        with self._database.transaction():
            records = rows(f"SELECT * FROM {name} WHERE id {_AMONG}", json.dumps(ids))
            keys = json.dumps([record[0] for record in records])
            links, passages, vectors = defaultdict(list), defaultdict(list), defaultdict(list)
            for link, key in rows(f"SELECT link, record FROM {name}_links WHERE record {_AMONG}", keys):
                links[key].append(link)
            for key, vector, *passage in rows(
                f"SELECT v.record, v.vector, {_PASSAGE} FROM {name}_vectors v "
                f"JOIN {name}_passages p USING (key) WHERE v.record {_AMONG} ORDER BY v.record, v.key",
                keys,
            ):
                passages[key].append(Passage(*passage))
                vectors[key].append(np.frombuffer(vector, np.int8))
        return {
            id: Entry(
                *(
                    id,
                    document,
                    text_hash,
                    passages[key],
                    np.array(vectors[key]),
                    links[key],
                    lang,
                    publisher,
                    site,
                ),
                date=datetime.date.fromordinal(day) if day else None,
                confirmed=bool(confirmed),
            )
            for key, id, lang, publisher, site, day, confirmed, text_hash, document in records
        }

    def ids(self) -> Iterator[str]:
        sql, last = f"SELECT key, id FROM {self._name} WHERE key > ? ORDER BY key LIMIT {_ROWS_AT_ONCE}", 0
        while rows := self._database.rows(sql, last):
            yield from (id for _, id in rows)
            last = rows[-1][0]

    def linked(self, links: Sequence[str], filters: Filters) -> list[str]:
        passing, parameters = _where(filters)
        sql = (
            f"SELECT DISTINCT r.id FROM {self._name}_links l CROSS JOIN {self._name} r ON r.key = l.record "
            f"WHERE l.link {_AMONG} AND {passing}"
        )
        return [id for (id,) in self._database.rows(sql, json.dumps(links), *parameters)]

    def frequencies(self, field: Field, terms: Sequence[str]) -> list[int]:
        return term_index.frequencies(self._fresh_view().searcher, field, terms)

    def candidates(self, query: Query) -> list[Candidate]:
        view = self._fresh_view()
        if not view.vectors.blocks:
            return []
        passing = self._passing_rows(view, query)

        def by_meaning() -> tuple[Array, list[int]]:
            cosines = view.vectors.cosines(query.vectors)
            return cosines[0], view.vectors.nearest(cosines, query.depth, passing)

        # Both libraries release the GIL, and the two searches take about as long.
        with ThreadPoolExecutor(1) as pool:
            scan = pool.submit(by_meaning)
            by_terms = [
                term_index.best_scores(view.searcher, terms, query, query.depth * (RESCORED if weight else 1))
                for terms, weight in query.channels
            ]
            cosines, keys = scan.result()
        for scores, (_, weight) in zip(by_terms, query.channels, strict=True):
            keys += view.vectors.rescored(scores, weight * cosines, query.depth) if weight else list(scores)
        name = self._name
        rows = self._database.rows(
            f"SELECT r.id, v.position, {_PASSAGE} FROM {name}_vectors v JOIN {name}_passages p USING (key) "
            f"JOIN {name} r ON r.key = v.record WHERE v.key {_AMONG} ORDER BY v.key",
            json.dumps(keys),
        )
        return [Candidate(row[0], row[1], Passage._make(row[2:])) for row in rows]

    def put(self, entries: Sequence[Entry]) -> None:
        self._recover()
        with self._database.transaction(write=True):
            added = sum(self._write(entry) for entry in entries)
            self.terms.commit()
            self._advance(added)
        self._drop_stale()

    def delete(self, ids: Sequence[str]) -> None:
        self._recover()
        with self._database.transaction(write=True):
            gone = self._database.rows(
                f"DELETE FROM {self._name} WHERE id {_AMONG} RETURNING 1", json.dumps(ids)
            )
            self._advance(-len(gone))
        self._drop_stale()
        # Until a checkpoint, the erased rows' old pages are still in the file.
        self._database.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def finish_writing(self) -> None:
        self._recovered = False
        self.terms.close_writer()

    def _write(self, entry: Entry) -> bool:
        """Whether the id is new. A replaced record keeps its place in the order."""
        name, rows = self._name, self._database.rows
        replaced = rows(f"DELETE FROM {name} WHERE id = ? RETURNING key", entry.id)
        [(record,)] = rows(
            f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key",
            *(replaced[0][0] if replaced else None, entry.id, entry.lang, entry.publisher, entry.site),
            *(entry.date and entry.date.toordinal(), entry.confirmed, entry.text_hash, entry.document),
        )
        for link in set(entry.links):
            rows(f"INSERT INTO {name}_links VALUES (?, ?)", link, record)
        for position, (passage, vector) in enumerate(zip(entry.passages, entry.vectors, strict=True)):
            sql = f"INSERT INTO {name}_vectors VALUES (NULL, ?, ?, ?) RETURNING key"
            [(key,)] = rows(sql, record, position, vector.tobytes())
            rows(f"INSERT INTO {name}_passages VALUES (?, ?, ?, ?, ?, ?, ?)", key, *passage)
            self.terms.add(key, passage, entry)
        return not replaced

    def _advance(self, added: int) -> None:
        self._database.set_note(f"{self._name} count", self.count() + added)
        self._database.set_note(f"{self._name} revision", self._revision() + 1)

    def _revision(self) -> int:
        return self._database.note(f"{self._name} revision") or 0

    def _recover(self) -> None:
        """Forget keys that an interrupted write gave to the word index, since SQLite will use them again."""
        if not self._recovered:
            last = self._database.rows(
                "SELECT seq FROM sqlite_sequence WHERE name = ?", f"{self._name}_vectors"
            )
            self.terms.delete_after(last[0][0] if last else 0)
            self._recovered = True

    def _drop_stale(self) -> None:
        if stale := self._database.rows(f"SELECT key FROM {self._name}_stale"):
            self.terms.delete(key for (key,) in stale)
            self.terms.commit()
            with self._database.transaction(write=True):
                self._database.rows(f"DELETE FROM {self._name}_stale")
                self._advance(0)

    def _fresh_view(self) -> _View:
        with self._refreshing, self._database.transaction():
            revision = self._revision()
            if self._view is None or self._view.revision < revision:
                self._view = self._load_view(revision)
            return self._view

    def _load_view(self, revision: int) -> _View:
        table = f"{self._name}_vectors"
        vectors = self._view.vectors if self._view else VectorTable()
        [(kept,)] = self._database.rows(f"SELECT count(*) FROM {table} WHERE key <= ?", vectors.last_key)
        if kept < len(vectors.keys) / 2:
            vectors = VectorTable()
        some_deleted = kept < len(vectors.keys)
        sql = f"SELECT key, vector FROM {table} WHERE key > ? ORDER BY key LIMIT {_ROWS_AT_ONCE}"
        while rows := self._database.rows(sql, vectors.last_key):
            vectors = vectors.extended(rows)
        live_rows = self._rows_of(vectors, f"SELECT key FROM {table}") if some_deleted else None
        return _View(revision, self.terms.reload(), vectors, live_rows)

    def _passing_rows(self, view: _View, query: Query) -> Array | None:
        if not query.filters and not query.only_confirmed:
            return view.live_rows
        wanted = query.filters, query.only_confirmed
        rows = view.filtered_rows.get(wanted)
        if rows is None:
            passing, parameters = _where(query.filters)
            sql = (
                f"SELECT v.key FROM {self._name} r JOIN {self._name}_vectors v ON v.record = r.key "
                f"WHERE {passing} AND confirmed >= ?"
            )
            rows = self._rows_of(view.vectors, sql, *parameters, query.only_confirmed)
            if len(view.filtered_rows) >= _FILTERS_KEPT:
                view.filtered_rows.clear()
            if self._revision() == view.revision:
                view.filtered_rows[wanted] = rows
        return rows

    def _rows_of(self, vectors: VectorTable, select_keys: str, *parameters: object) -> Array:
        keys = [key for (key,) in self._database.rows(select_keys, *parameters)]
        return np.flatnonzero(np.isin(vectors.keys, keys))


def _where(filters: Filters | None) -> tuple[str, list[object]]:
    conditions: list[str] = ["1"]
    parameters: list[object] = []
    if filters and filters.langs:
        conditions.append(f"r.lang {_AMONG}")
        parameters.append(json.dumps(filters.langs))
    if filters and filters.publishers:
        conditions.append(f"(r.publisher {_AMONG} OR r.site {_AMONG})")
        parameters += [json.dumps(filters.publishers)] * 2
    if filters and (filters.since or filters.until):
        conditions.append("r.day BETWEEN ? AND ?")
        parameters += filters.days
    return " AND ".join(conditions), parameters
