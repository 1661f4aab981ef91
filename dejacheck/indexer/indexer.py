"""Adds records to a generation, one durable batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TypeVar

from dejacheck.indexer.analyst import Album, Analyst
from dejacheck.indexer.drafts import CHECKS, Draft, Kind, Record, draft
from dejacheck.indexer.ledger import Ledger
from dejacheck.indexer.publishers import Publishers
from dejacheck.indexer.writer import is_unchanged, write
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import INLINE, KEPT, FactCheck, StoredPost, digest
from dejacheck.sources.items import Incoming, Item, Note, Problem
from dejacheck.store.protocol import Entry
from dejacheck.text.links import site_name

LOADING = "loading"
"""A note that is set while a load runs, and stays if it is cut short."""
UPDATED = "updated"

_BATCH_WORK = 1024
"""In passages. A crash costs one batch, so seconds of work."""
_PASSAGE_LETTERS = 300
_PICTURE_WORK = 16
_LONGEST_LANGUAGE_CODE = 3
_UNREADABLE = f"{KEPT}unreadable"

Each = TypeVar("Each")


@dataclass
class AddReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    embedded: int = 0
    left_out: int = 0
    """Removed earlier, or from a blocked site."""
    ids: list[str] = field(default_factory=list)
    """Of the records that the index now holds, in the order given."""
    problems: list[Problem] = field(default_factory=list)
    """The records that were rejected."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """How each file was read."""

    def include(self, other: "AddReport") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


class Indexer:
    def __init__(self, analyst: Analyst, kind: Kind) -> None:
        self._analyst, self._kind, self._target = analyst, kind, analyst.generation
        self._collection = kind.collection(self._target)
        self._report = AddReport()
        self._seen_ids: dict[str, int] = {}
        self._seen_languages: set[str] = set()

    def add(
        self,
        items: Iterable[Item],
        total: int | None = None,
        progress: Progress = silent,
        is_whole: bool = True,
    ) -> AddReport:
        """If the items are not a whole load, the caller keeps the LOADING note."""
        report, loading, done, task = self._report, False, 0, f"Indexing {self._kind.name}"
        publishers = Publishers.of(self._target)
        with self._target.writing():
            progress(task, 0, total)
            for batch in batches(items):
                # A small addition neither raises the warning nor clears that of an interrupted load.
                if is_whole and self._kind is CHECKS and not loading and is_full(batch):
                    self._target.set_notes({LOADING: "yes"})
                    loading = True
                report.problems += [each for each in batch if isinstance(each, Problem)]
                notes = [each for each in batch if isinstance(each, Note)]
                report.notes += [note.text for note in notes if note.text and not note.is_warning]
                report.warnings += [note.text for note in notes if note.is_warning]
                self._store([each for each in batch if isinstance(each, Incoming)], publishers)
                if remembered := {name: value for note in notes for name, value in note.remember.items()}:
                    self._target.set_notes(remembered)
                done += len(batch) - len(notes)
                progress(task, done, total and max(total, done + 1))
            progress(task, done, done)
            if loading:
                self._target.set_notes({LOADING: None})
        return report

    def remove(self, ids: Sequence[str]) -> None:
        with self._target.writing():
            if self._kind is CHECKS:
                Ledger(self._target, ()).bury(ids)
            self._collection.delete(ids)
            self._mark_updated()

    def _store(self, batch: Sequence[Incoming], publishers: Publishers) -> None:
        report = self._report
        allowed = [
            each for each in batch if not publishers.blocks(site_name(getattr(each.record, "url", None)))
        ]
        report.left_out += len(batch) - len(allowed)
        report.warnings += [f"{each.where}: {each.warning}" for each in allowed if each.warning]
        ledger = Ledger(self._target, allowed if self._kind is CHECKS else ())
        placed: list[tuple[Record, Incoming]] = []
        for each in allowed:
            records: Sequence[Record] = (
                [self._as_decided(each.record)] if isinstance(each.record, StoredPost) else ledger.take(each)
            )
            report.left_out += not records
            placed += [(record, each) for record in records]
        stored = self._collection.entries([*(record.id for record, _ in placed), *ledger.renamed])
        stored |= {new: stored[old] for old, new in ledger.renamed.items() if old in stored}
        placed = [(record, each) for record, each in placed if record.id not in ledger.renamed]
        report.warnings += ledger.warnings
        changed: dict[str, Draft] = {}
        for record, incoming in placed:
            before = changed[record.id].entry if record.id in changed else stored.get(record.id)
            drafted = self._draft(record, incoming, before)
            if incoming.record.id:
                report.warnings += self._repeats(drafted.entry)
            report.warnings += self._odd_language(drafted.entry)
            report.ids.append(record.id)
            if is_unchanged(drafted.entry, before):
                report.unchanged += 1
                continue
            report.updated += before is not None
            report.added += before is None
            changed[record.id] = drafted
        report.embedded += write(self._analyst, self._kind, list(changed.values()), stored.values())
        self._give_way(ledger.renamed)
        ledger.save()
        if changed:
            self._mark_updated()

    def _give_way(self, renamed: Mapping[str, str]) -> None:
        """Records that were given an id of the user's lose their derived one, also in confirmations."""
        if not renamed:
            return
        posts = self._target.posts
        for ids in in_batches(posts.ids(), _BATCH_WORK):
            for document in posts.documents(ids).values():
                post = StoredPost.model_validate_json(document)
                if renamed.keys() & {*post.factchecks, *post.not_factchecks}:
                    lists = {
                        name: tuple(renamed.get(id, id) for id in getattr(post, name))
                        for name in ("factchecks", "not_factchecks")
                    }
                    changed = post.model_copy(update=lists).model_dump_json(exclude_defaults=True)
                    posts.put([replace(posts.entries([post.id])[post.id], document=changed)])
        self._collection.delete(list(renamed))

    def _draft(self, record: Record, incoming: Incoming, before: Entry | None) -> Draft:
        if not record.images:
            return draft(record)
        album = self._analyst.album(
            record.images, incoming.origin.access, before.pictures if before else (), record.copies
        )
        self._report.warnings += [f"{incoming.where or record.id}: {warning}" for warning in album.warnings]
        return draft(record.model_copy(update={"images": _names(record, album)}), album.pictures)

    def _as_decided(self, post: StoredPost) -> StoredPost:
        """Loading the same tips again must not wipe what people have confirmed or labelled since."""
        id = post.id or digest(post.text, *post.images)
        for unknown in set(post.factchecks) - set(self._target.checks.documents(post.factchecks)):
            self._report.warnings.append(
                f"Post {id} is confirmed for {unknown!r}, which the index does not hold."
            )
        document = self._collection.documents([id]).get(id)
        if not document or (stored := StoredPost.model_validate_json(document)).text != post.text:
            return post.model_copy(update={"id": id})
        kept = {"factchecks", "not_factchecks", "label"} - post.model_fields_set
        return post.model_copy(update={"id": id, **{name: getattr(stored, name) for name in kept}})

    def _mark_updated(self) -> None:
        self._target.set_notes({UPDATED: datetime.now(UTC).isoformat(timespec="seconds")})

    def _repeats(self, entry: Entry) -> Iterator[str]:
        content = hash(entry.document)
        if self._seen_ids.setdefault(entry.id, content) != content:
            yield f"The id {entry.id!r} comes more than once, with other content. The last one is kept."

    def _odd_language(self, entry: Entry) -> Iterator[str]:
        if len(entry.lang) > _LONGEST_LANGUAGE_CODE and entry.lang not in self._seen_languages:
            self._seen_languages.add(entry.lang)
            yield f"The language {entry.lang!r} is not a code such as 'es', so a filter by code will miss it."


def _names(record: Record, album: Album) -> tuple[str, ...]:
    """Bytes give way to a name. A forbidden address is dropped, so that no later run, trusting more,
    follows it."""
    names = {number: picture.source for number, picture in zip(album.numbers, album.pictures, strict=True)}
    kept = (
        names.get(number, _UNREADABLE if source.startswith(INLINE) else source)
        for number, source in enumerate(record.images)
        if source not in album.forbidden
    )
    has_words = record.headline if isinstance(record, FactCheck) else record.text
    return tuple(dict.fromkeys(kept)) or (() if has_words else (_UNREADABLE,))


def _work(item: Item) -> int:
    if not isinstance(item, Incoming):
        return 1
    record = item.record
    letters = len(record.body or "") if isinstance(record, FactCheck) else len(record.text)
    return 2 + letters // _PASSAGE_LETTERS + _PICTURE_WORK * len(record.images)


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    return bounded(items, _work)


def is_full(batch: Sequence[Item]) -> bool:
    return sum(map(_work, batch)) >= _BATCH_WORK


def bounded(items: Iterable[Each], work: Callable[[Each], int]) -> Iterator[list[Each]]:
    """Long articles and pictures make smaller batches."""
    batch: list[Each] = []
    total = 0
    for each in items:
        batch.append(each)
        total += work(each)
        if total >= _BATCH_WORK:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
