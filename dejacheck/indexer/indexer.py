"""Embeds and stores records, one durable batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from dejacheck.analysis.analyser import analyse
from dejacheck.analysis.passage import Passage, Stack, quantise
from dejacheck.arrays import one_blas_thread
from dejacheck.indexer.drafts import CHECKS, POSTS, Draft, Kind, draft, post_id
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import TextEncoder
from dejacheck.progress import Progress, in_batches
from dejacheck.records import FactCheck, StoredPost
from dejacheck.sources.jsonl import Problem
from dejacheck.store.protocol import Entry, Generation

LOADING = "loading"
"""A note that is set while a load runs, and stays if it is cut short."""
UPDATED = "updated"

_BATCH_RECORDS = 512
_BATCH_PASSAGES = 1024
_LONGEST_LANGUAGE_CODE = 3


@dataclass
class AddReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    embedded: int = 0
    problems: list[Problem] = field(default_factory=list)
    """The records that were rejected."""
    warnings: list[str] = field(default_factory=list)


class Indexer:
    def __init__(self, target: Generation, encoder: Callable[[], TextEncoder]) -> None:
        """`encoder` is called only if there is something to embed."""
        self._target = target
        self._encoder = encoder
        self._adapter = Adapter.from_bytes(target.settings.weights.adapter)

    def add(
        self,
        kind: Kind,
        records: Iterable[FactCheck | StoredPost | Problem],
        total: int | None,
        progress: Progress,
    ) -> AddReport:
        report = AddReport()
        loading = False
        seen_ids: dict[str, int] = {}
        seen_languages: set[str] = set()
        with self._target.writing():
            for batch in in_batches(records, _BATCH_RECORDS, f"Indexing {kind.name}", total, progress):
                report.problems += [each for each in batch if isinstance(each, Problem)]
                valid = [each for each in batch if not isinstance(each, Problem)]
                drafts = [
                    draft(self._as_decided(each, report) if isinstance(each, StoredPost) else each)
                    for each in valid
                ]
                report.warnings += _oddities(drafts, seen_ids, seen_languages)
                # A small addition neither raises the warning nor clears that of an interrupted load.
                is_large = (
                    len(batch) == _BATCH_RECORDS
                    or sum(len(each.layouts) for each in drafts) >= _BATCH_PASSAGES
                )
                if kind is CHECKS and is_large and not loading:
                    self._target.set_note(LOADING, "yes")
                    loading = True
                self._store(kind, drafts, report, {})
            if loading:
                self._target.set_note(LOADING, None)
            if report.added or report.updated:
                self._mark_updated()
        return report

    def remove(self, kind: Kind, ids: Sequence[str]) -> None:
        with self._target.writing():
            kind.collection(self._target).delete(ids)
            self._mark_updated()

    def _as_decided(self, post: StoredPost, report: AddReport) -> StoredPost:
        """Loading the same tips again must not wipe what people have confirmed or labelled since."""
        id = post_id(post)
        for unknown in set(post.factchecks) - set(self._target.checks.documents(post.factchecks)):
            report.warnings.append(f"Post {id} is confirmed for {unknown!r}, which the index does not hold.")
        document = self._target.posts.documents([id]).get(id)
        if not document or (stored := StoredPost.model_validate_json(document)).text != post.text:
            return post
        return post.model_copy(
            update={name: getattr(stored, name) for name in {"factchecks", "label"} - post.model_fields_set}
        )

    def _mark_updated(self) -> None:
        self._target.set_note(UPDATED, datetime.now(UTC).isoformat(timespec="seconds"))

    def copy_from(self, source: Generation, progress: Progress) -> None:
        """Bring the target level with the source. Work done by an interrupted run is kept."""
        same_encoder = source.settings.fingerprint == self._target.settings.fingerprint
        with self._target.writing():
            for name in (LOADING, UPDATED):
                self._target.set_note(name, source.note(name))
            for kind in (CHECKS, POSTS):
                origin, target = kind.collection(source), kind.collection(self._target)
                if removed := set(target.ids()) - set(origin.ids()):
                    target.delete(list(removed))
                for ids in in_batches(
                    origin.ids(), _BATCH_RECORDS, f"Rebuilding {kind.name}", origin.count(), progress
                ):
                    documents = origin.documents(ids)
                    drafts = [draft(kind.record.model_validate_json(documents[id])) for id in ids]
                    self._store(kind, drafts, AddReport(), origin.entries(ids) if same_encoder else {})

    def _store(
        self, kind: Kind, drafts: Sequence[Draft], report: AddReport, donors: Mapping[str, Entry]
    ) -> None:
        collection = kind.collection(self._target)
        for batch in _bounded(drafts):
            stored = collection.entries([entry.id for entry, _ in batch])
            known = {entry.text_hash: entry.passages for entry in (*donors.values(), *stored.values())}
            changed: dict[str, Draft] = {}
            for each in batch:
                id = each.entry.id
                before = changed[id].entry if id in changed else stored.get(id)
                if before and (before.document, before.text_hash) == (
                    each.entry.document,
                    each.entry.text_hash,
                ):
                    report.unchanged += 1
                    continue
                report.updated += before is not None
                report.added += before is None
                changed[id] = each
            if new := {
                entry.text_hash: layouts
                for entry, layouts in changed.values()
                if entry.text_hash not in known
            }:
                known.update(zip(new, analyse(self._encoder(), list(new.values()), kind.role), strict=True))
                report.embedded += len(new)
            if changed:
                collection.put(self._completed([entry for entry, _ in changed.values()], known))

    def _completed(self, entries: list[Entry], known: Mapping[str, Sequence[Passage]]) -> list[Entry]:
        passages = [passage for entry in entries for passage in known[entry.text_hash]]
        if not passages:
            return entries
        with one_blas_thread:
            vectors = quantise(self._adapter(Stack(passages).vectors))
        completed, start = [], 0
        for entry in entries:
            own = known[entry.text_hash]
            completed.append(replace(entry, passages=own, vectors=vectors[start : start + len(own)]))
            start += len(own)
        return completed


def _oddities(drafts: Sequence[Draft], seen_ids: dict[str, int], seen_languages: set[str]) -> Iterator[str]:
    for entry, _ in drafts:
        content = hash(entry.document)
        if seen_ids.setdefault(entry.id, content) != content:
            yield f"The id {entry.id!r} comes more than once, with other content. The last one is kept."
        if len(entry.lang) > _LONGEST_LANGUAGE_CODE and entry.lang not in seen_languages:
            seen_languages.add(entry.lang)
            yield f"The language {entry.lang!r} is not a code such as 'es', so a filter by code will miss it."


def _bounded(drafts: Sequence[Draft]) -> Iterator[list[Draft]]:
    """Long articles make smaller batches, so that a crash costs seconds of work."""
    batch: list[Draft] = []
    passages = 0
    for each in drafts:
        batch.append(each)
        passages += len(each.layouts)
        if passages >= _BATCH_PASSAGES:
            yield batch
            batch, passages = [], 0
    if batch:
        yield batch
