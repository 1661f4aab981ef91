"""A retrieval set: corpus.jsonl, queries.jsonl and qrels.tsv in one folder."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from dejacheck.errors import InputError
from dejacheck.records import FactCheck, Post, Text
from dejacheck.sources.files import read_file
from dejacheck.sources.items import Incoming, Problem
from dejacheck.sources.reading import Reading


class Query(Post, frozen=True):
    id: Text
    split: Text = "test"


Record = TypeVar("Record", FactCheck, Query)


@dataclass(frozen=True)
class Dataset:
    name: str
    corpus: dict[str, FactCheck]
    queries: list[Query]
    answers: dict[str, frozenset[str]]
    """The ids of the fact-checks that cover each post."""

    def split(self, name: str) -> list[Query]:
        """The posts of one split that have an answer."""
        return [
            query
            for query in self.queries
            if query.split.lower() == name.lower() and query.id in self.answers
        ]

    def required_split(self, name: str) -> list[Query]:
        if queries := self.split(name):
            return queries
        splits = (
            ", ".join(sorted({query.split for query in self.queries if query.id in self.answers})) or "none"
        )
        raise InputError(f"{self.name} has no answered posts in the split {name!r}. Its splits: {splits}.")


def load_dataset(folder: Path) -> Dataset:
    corpus = {check.id: check for check in _read(folder / "corpus.jsonl", FactCheck)}
    if "" in corpus:
        raise InputError(f"{folder / 'corpus.jsonl'}: every fact-check of a data set needs an id.")
    answers = _read_answers(folder / "qrels.tsv", corpus)
    return Dataset(folder.resolve().name, corpus, _read(folder / "queries.jsonl", Query), answers)


def _read(path: Path, kind: type[Record]) -> list[Record]:
    records = []
    for item in read_file(path, Reading("", kind)):
        if isinstance(item, Problem):
            raise InputError(str(item))
        if isinstance(item, Incoming) and isinstance(item.record, kind):
            records.append(item.record)
    return records


def _read_answers(path: Path, corpus: dict[str, FactCheck]) -> dict[str, frozenset[str]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    rows = [
        (number, line.split("\t") if "\t" in line else line.split()) for number, line in enumerate(lines, 1)
    ]
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in rows if "".join(cells).strip()]
    answers = defaultdict(set)
    for number, cells in rows:
        grade = cells[-1].replace(".", "", 1).removeprefix("-")
        if len(cells) not in (3, 4) or not (grade.isdecimal() or number == rows[0][0]):
            raise InputError(f"{path}:{number}: expected a post id, a fact-check id and 1, between tabs.")
        # TREC's four columns have an unused second one. A first row with no number is a header.
        if grade.isdecimal() and float(cells[-1]) > 0:
            if cells[-2] not in corpus:
                raise InputError(f"{path}:{number}: the corpus has no fact-check {cells[-2]!r}.")
            answers[cells[0]].add(cells[-2])
    return {post: frozenset(checks) for post, checks in answers.items()}
