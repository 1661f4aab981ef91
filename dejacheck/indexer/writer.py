"""Embeds drafts and stores them. Text that the index already holds is not embedded again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dejacheck.analysis.analyser import analyse
from dejacheck.analysis.passage import Passage, Stack, quantise
from dejacheck.arrays import one_blas_thread
from dejacheck.indexer.analyst import PICTURE_FINGERPRINT, Analyst
from dejacheck.indexer.drafts import Draft, Kind
from dejacheck.store.protocol import Entry


def is_unchanged(entry: Entry, before: Entry | None) -> bool:
    return before is not None and _content(entry) == _content(before)


def _content(entry: Entry) -> object:
    return entry.document, entry.text_hash, [(picture.source, picture.digest) for picture in entry.pictures]


def write(analyst: Analyst, kind: Kind, drafts: Sequence[Draft], donors: Iterable[Entry]) -> int:
    """Returns how many texts it embedded."""
    if not drafts:
        return 0
    known: dict[str, Sequence[Passage]] = {entry.text_hash: entry.passages for entry in donors}
    if new := {entry.text_hash: layouts for entry, layouts in drafts if entry.text_hash not in known}:
        known.update(zip(new, analyse(analyst.text_encoder(), list(new.values()), kind.role), strict=True))
    with one_blas_thread:
        entries = _completed(analyst, [entry for entry, _ in drafts], known)
    if analyst.picture_fingerprint:
        analyst.generation.set_notes({PICTURE_FINGERPRINT: analyst.picture_fingerprint})
    kind.collection(analyst.generation).put(entries)
    return len(new)


def _completed(analyst: Analyst, entries: list[Entry], known: Mapping[str, Sequence[Passage]]) -> list[Entry]:
    passages = [passage for entry in entries for passage in known[entry.text_hash]]
    vectors = quantise(analyst.adapter(Stack(passages).vectors)) if passages else entries[0].vectors
    completed, start = [], 0
    for entry in entries:
        own = known[entry.text_hash]
        points = analyst.place(own, entry.pictures)
        completed.append(
            replace(entry, passages=own, vectors=vectors[start : start + len(own)], points=points)
        )
        start += len(own)
    return completed
