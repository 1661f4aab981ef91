"""BM25 over passages, in tantivy."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur
from tantivy import Query as Clause

from dejacheck.analysis.passage import Passage
from dejacheck.analysis.terms import FIELDS, terms
from dejacheck.errors import StoreError
from dejacheck.store.protocol import Entry, Query, Term


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_unsigned_field("key", indexed=True, fast=True)
    builder.add_unsigned_field("day", indexed=True, fast=True)
    for field in FIELDS:
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("facets", tokenizer_name="raw", index_option="basic")
    return builder.build()


_SCHEMA = _schema()
_COUNTS_KEPT = 50_000


class Reader:
    """The index as it was at one moment."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self.searcher = searcher
        self.count = lru_cache(_COUNTS_KEPT)(searcher.doc_freq)
        """How many passages hold a field's term. Each look-up goes through every segment."""


class TermIndex:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._index: tantivy.Index | None = None
        self._writer: tantivy.IndexWriter | None = None

    def create(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        with self._reported():
            tantivy.Index(_SCHEMA, str(self._folder))

    def reload(self) -> Reader:
        with self._reported():
            index = self._open()
            index.reload()
            return Reader(index.searcher())

    def add(self, key: int, passage: Passage, entry: Entry) -> None:
        document = tantivy.Document()
        document.add_unsigned("key", key)
        if entry.date:
            document.add_unsigned("day", entry.date.toordinal())
        for field, tokens in terms(passage).items():
            document.add_text(field, " ".join(tokens))
        for facet in (
            f"lang {entry.lang}",
            f"by {entry.publisher}",
            f"by {entry.site}",
            f"confirmed {entry.confirmed}",
        ):
            document.add_text("facets", facet)
        with self._reported():
            self._open_writer().add_document(document)

    def delete(self, keys: Iterable[int]) -> None:
        with self._reported():
            self._open_writer().delete_documents_by_query(Clause.term_set_query(_SCHEMA, "key", list(keys)))

    def delete_after(self, key: int) -> None:
        later = Clause.range_query(_SCHEMA, "key", FieldType.Unsigned, key + 1, 2**62)
        with self._reported():
            self._open_writer().delete_documents_by_query(later)

    def commit(self) -> None:
        with self._reported():
            self._open_writer().commit()

    def close_writer(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with self._reported():
                writer.wait_merging_threads()

    def _open(self) -> tantivy.Index:
        if self._index is None:
            self._index = tantivy.Index.open(str(self._folder))
            self._index.config_reader(reload_policy="manual")
        return self._index

    def _open_writer(self) -> tantivy.IndexWriter:
        if self._writer is None:
            self._writer = self._open().writer(heap_size=64_000_000, num_threads=1)
        return self._writer

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:  # tantivy raises every failure as one.
            raise StoreError(
                f"The word index at {self._folder} cannot be used: {error}. "
                "If the disk is full, free some space; if the folder is damaged, run `dejacheck reindex`."
            ) from error


def best_scores(
    searcher: tantivy.Searcher, channel: Sequence[Term], query: Query, count: int
) -> dict[int, float]:
    """BM25 by key, highest first."""
    if not channel:
        return {}
    clause = Clause.boolean_query([(Occur.Should, _term_clause(term)) for term in channel])
    if conditions := list(_conditions(query)):
        unscored = [(Occur.Must, Clause.const_score_query(condition, 0.0)) for condition in conditions]
        clause = Clause.boolean_query([(Occur.Must, clause), *unscored])
    if blocked := [f"by {site}" for site in query.filters.blocked]:
        unwanted = Clause.term_set_query(_SCHEMA, "facets", blocked)
        clause = Clause.boolean_query([(Occur.Must, clause), (Occur.MustNot, unwanted)])
    hits = searcher.search(clause, count, count=False).hits
    keys = searcher.fast_field_values("key", [address for _, address in hits])
    return {int(key or 0): score for key, (score, _) in zip(keys, hits, strict=True)}


def _term_clause(term: Term) -> Clause:
    clause = Clause.term_query(_SCHEMA, term.field, term.text, "freq")
    return clause if term.boost == 1 else Clause.boost_query(clause, term.boost)


def _conditions(query: Query) -> Iterator[Clause]:
    filters = query.filters
    for facet, values in (("lang", filters.langs), ("by", filters.publishers)):
        if values:
            yield Clause.term_set_query(_SCHEMA, "facets", [f"{facet} {value}" for value in values])
    if query.only_confirmed:
        yield Clause.term_set_query(_SCHEMA, "facets", ["confirmed True"])
    if filters.since or filters.until:
        yield Clause.range_query(_SCHEMA, "day", FieldType.Unsigned, *filters.days)
