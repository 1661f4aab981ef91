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
from pathlib import Path

import numpy as np

from dejacheck.analysis.analyser import SPACES, Space
from dejacheck.analysis.passage import Passage
from dejacheck.analysis.picture import Picture
from dejacheck.analysis.terms import Field
from dejacheck.arrays import Array
from dejacheck.records import Filters
from dejacheck.store.embedded import term_index
from dejacheck.store.embedded.database import AMONG, Database
from dejacheck.store.embedded.filtering import where
from dejacheck.store.embedded.term_index import TermIndex
from dejacheck.store.embedded.vector_index import VectorIndex
from dejacheck.store.embedded.vector_table import VectorTable
from dejacheck.store.protocol import RESCORED, Candidate, Channel, Entry, Query

_PASSAGE = "p.text, p.roman, p.sounds, p.words, p.meanings, p.vector"
_ROWS_AT_ONCE = 8192


class EmbeddedCollection:
    def __init__(self, database: Database, name: str, folder: Path) -> None:
        self._database = database
        self._name = name
        self.terms = TermIndex(folder / f"{name}-words")
        self._vectors = VectorIndex(database, name, f"{name}_vectors")
        self._spaces = {space: VectorIndex(database, name, f"{name}_in_{space}") for space in SPACES}
        self._loaded: tuple[int, term_index.Reader] | None = None
        self._refreshing = threading.Lock()
        self._recovered = False

    def count(self) -> int:
        return self._database.note(f"{self._name} count") or 0

    def languages(self) -> Mapping[str, int]:
        return self._counts("lang")

    def sites(self) -> Mapping[str, int]:
        return self._counts("site")

    def _counts(self, column: str) -> dict[str, int]:
        return dict(
            self._database.rows(f"SELECT {column}, count(*) FROM {self._name} GROUP BY 1 ORDER BY 2 DESC, 1")
        )

    def documents(self, ids: Sequence[str], filters: Filters | None = None) -> dict[str, str]:
        passing, parameters = where(filters)
        sql = f"SELECT id, document FROM {self._name} r WHERE id {AMONG} AND {passing}"
        return dict(self._database.rows(sql, json.dumps(ids), *parameters))

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        name, rows = self._name, self._database.rows
        with self._database.transaction():
            records = rows(f"SELECT * FROM {name} WHERE id {AMONG}", json.dumps(ids))
            keys = json.dumps([record[0] for record in records])
            links, passages, vectors = defaultdict(list), defaultdict(list), defaultdict(list)
            for link, key in rows(f"SELECT link, record FROM {name}_links WHERE record {AMONG}", keys):
                links[key].append(link)
            for key, vector, *passage in rows(
                f"SELECT v.record, v.vector, {_PASSAGE} FROM {name}_vectors v "
                f"JOIN {name}_passages p USING (key) WHERE v.record {AMONG} ORDER BY v.record, v.key",
                keys,
            ):
                passages[key].append(Passage(*passage))
                vectors[key].append(np.frombuffer(vector, np.int8))
            pictures = defaultdict(list)
            for key, *picture in rows(
                f"SELECT * FROM {name}_pictures WHERE record {AMONG} ORDER BY rowid", keys
            ):
                pictures[key].append(Picture.from_row(*picture))
            points: dict[int, dict[Space, list[Array]]] = defaultdict(lambda: defaultdict(list))
            for space, index in self._spaces.items():
                for key, vector in rows(
                    f"SELECT record, vector FROM {index.table} WHERE record {AMONG} ORDER BY key", keys
                ):
                    points[key][space].append(np.frombuffer(vector, np.int8))
        return {
            id: Entry(
                id,
                document,
                text_hash,
                passages[key],
                np.array(vectors[key]),
                links[key],
                lang,
                publisher,
                site,
                date=datetime.date.fromordinal(day) if day else None,
                confirmed=bool(confirmed),
                pictures=pictures[key],
                points={space: np.array(own) for space, own in points[key].items()},
            )
            for key, id, lang, publisher, site, day, confirmed, text_hash, document in records
        }

    def ids(self) -> Iterator[str]:
        sql, last = f"SELECT key, id FROM {self._name} WHERE key > ? ORDER BY key LIMIT {_ROWS_AT_ONCE}", 0
        while rows := self._database.rows(sql, last):
            yield from (id for _, id in rows)
            last = rows[-1][0]

    def newest(self, filters: Filters, count: int, skip: int) -> list[str]:
        passing, parameters = where(filters)
        keys = f"SELECT key FROM {self._name} r WHERE {passing} ORDER BY day DESC, key DESC LIMIT ? OFFSET ?"
        sql = f"SELECT document FROM {self._name} WHERE key IN ({keys}) ORDER BY day DESC, key DESC"
        return [document for (document,) in self._database.rows(sql, *parameters, count, skip)]

    def linked(self, links: Sequence[str], filters: Filters) -> list[str]:
        passing, parameters = where(filters)
        sql = (
            f"SELECT DISTINCT r.id FROM {self._name}_links l CROSS JOIN {self._name} r ON r.key = l.record "
            f"WHERE l.link {AMONG} AND {passing}"
        )
        return [id for (id,) in self._database.rows(sql, json.dumps(links), *parameters)]

    def frequencies(self, field: Field, terms: Sequence[str]) -> list[int]:
        count = self._searcher().count
        return [count(field, term) for term in terms]

    def candidates(self, query: Query) -> list[Candidate]:
        vectors, passing = self._passing(self._vectors, query)
        if not vectors.blocks:
            return []
        searcher = self._searcher().searcher

        def best_of(channel: Channel) -> dict[int, float]:
            depth = query.depth * (RESCORED if channel.cosine_weight else 1)
            return term_index.best_scores(searcher, channel.terms, query, depth)

        # Both libraries release the GIL, so a second core takes the scan and one channel.
        with ThreadPoolExecutor(1) as pool:
            last = pool.map(best_of, query.channels[-1:])
            scan = pool.submit(vectors.nearest, query.vectors, query.depth, passing)
            by_terms = [*map(best_of, query.channels[:-1]), *last]
            keys = scan.result()
        for scores, (_, weight) in zip(by_terms, query.channels, strict=True):
            keys += (
                vectors.rescored(scores, query.vectors[0], weight, query.depth) if weight else list(scores)
            )
        name = self._name
        rows = self._database.rows(
            f"SELECT r.id, v.position, {_PASSAGE} FROM {name}_vectors v INDEXED BY {name}_places "
            f"JOIN {name}_passages p USING (key) JOIN {name} r INDEXED BY {name}_ids ON r.key = v.record "
            f"WHERE v.key {AMONG} ORDER BY v.key",
            json.dumps(keys),
        )
        return [Candidate(row[0], row[1], Passage._make(row[2:])) for row in rows]

    def nearest(self, space: Space, query: Query) -> list[str]:
        index = self._spaces[space]
        vectors, passing = self._passing(index, query)
        keys = vectors.nearest(query.vectors, query.depth, passing) if vectors.blocks else []
        sql = (
            f"SELECT DISTINCT r.id FROM {index.table} v JOIN {self._name} r ON r.key = v.record WHERE "
            f"v.key {AMONG}"
        )
        return [id for (id,) in self._database.rows(sql, json.dumps(keys))]

    def picture_count(self) -> int:
        return self._database.rows(f"SELECT count(*) FROM {self._name}_pictures")[0][0]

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
                f"DELETE FROM {self._name} WHERE id {AMONG} RETURNING 1", json.dumps(ids)
            )
            self._advance(-len(gone))
        self._drop_stale()
        self._database.empty_log()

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
        for picture in entry.pictures:
            rows(f"INSERT INTO {name}_pictures VALUES (?, ?, ?, ?, ?)", record, *picture.to_row())
        for space, vectors in entry.points.items():
            for vector in vectors:
                rows(f"INSERT INTO {self._spaces[space].table} VALUES (NULL, ?, ?)", record, vector.tobytes())
        return not replaced

    def _advance(self, added: int) -> None:
        self._database.set_note(f"{self._name} count", self.count() + added)
        self._database.set_note(f"{self._name} revision", self.revision() + 1)

    def revision(self) -> int:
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

    def _searcher(self) -> term_index.Reader:
        with self._refreshing:
            revision = self.revision()
            if self._loaded is None or self._loaded[0] < revision:
                self._loaded = revision, self.terms.reload()
            return self._loaded[1]

    def _passing(self, index: VectorIndex, query: Query) -> tuple[VectorTable, Array | None]:
        with self._database.transaction():
            return index.passing(query, self.revision())
