"""Fills a successor from the current generation."""

from collections.abc import Callable
from dataclasses import replace

from dejacheck.analysis.analyser import Analysis
from dejacheck.indexer.analyst import PICTURE_FINGERPRINT, Analyst
from dejacheck.indexer.drafts import CHECKS, POSTS, Kind, draft
from dejacheck.indexer.indexer import bounded
from dejacheck.indexer.writer import is_unchanged, write
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.sources.access import STORED
from dejacheck.store.protocol import Entry, Generation

_RECORDS_AT_ONCE = 256


class Rebuilder:
    def __init__(self, source: Generation, analyst: Analyst) -> None:
        self._source, self._analyst, self._target = source, analyst, analyst.generation
        self._same_text_model = source.settings.fingerprint == self._target.settings.fingerprint
        self._pictures_seen: dict[tuple[str, str], list[str]] = {}
        self._levelled_at: object = None
        self.warnings: list[str] = []

    def run(self, progress: Progress) -> None:
        """Bring the target level with the source. Work done by an interrupted run is kept."""
        self._level(progress, lambda kind, ids: ids)

    def catch_up(self) -> None:
        """Bring over what was written since, quickly."""
        self._level(silent, self._differing)

    def _level(self, progress: Progress, chosen: Callable[[Kind, list[str]], list[str]]) -> None:
        revision, notes = self._source.revision(), self._source.notes()
        fingerprint = notes.pop(PICTURE_FINGERPRINT, None)
        same_pictures = fingerprint is not None and fingerprint == self._analyst.image_encoder().fingerprint
        with self._target.writing():
            held = self._target.notes()
            names = (held.keys() | notes.keys()) - {PICTURE_FINGERPRINT}
            self._target.set_notes(
                {name: notes.get(name) for name in names if notes.get(name) != held.get(name)}
            )
            for kind in (CHECKS, POSTS) if revision != self._levelled_at else ():
                origin, target = kind.collection(self._source), kind.collection(self._target)
                if removed := set(target.ids()) - set(origin.ids()):
                    target.delete(list(removed))
                for ids in in_batches(
                    origin.ids(), _RECORDS_AT_ONCE, f"Rebuilding {kind.name}", origin.count(), progress
                ):
                    entries = self._entries(kind, chosen(kind, ids))
                    self._pictures_seen |= {
                        (kind.name, id): _digests(each) for id, each in entries.items() if each.pictures
                    }
                    for batch in bounded(
                        (entries[id] for id in ids if id in entries), lambda entry: len(entry.passages)
                    ):
                        self._copy(kind, batch, same_pictures)
        self._levelled_at = revision

    def _entries(self, kind: Kind, ids: list[str]) -> dict[str, Entry]:
        """A record whose analysis a failed write has spoilt still has its document, and is analysed anew."""
        origin = kind.collection(self._source)
        entries = origin.entries(ids)
        bare = origin.documents([id for id in ids if id not in entries])
        return entries | {
            id: replace(Entry.unstored(id, Analysis(())), document=document) for id, document in bare.items()
        }

    def _differing(self, kind: Kind, ids: list[str]) -> list[str]:
        """A picture's file may have changed under the same name, so those records are looked at whole."""
        ours, theirs = (kind.collection(each).documents(ids) for each in (self._source, self._target))
        pictured = kind.collection(self._source).entries([id for id in ours if '"images":' in ours[id]])
        changed = {
            id
            for id, each in pictured.items()
            if _digests(each) != self._pictures_seen.get((kind.name, id), [])
        }
        return [id for id in ours if ours[id] != theirs.get(id) or id in changed]

    def _copy(self, kind: Kind, entries: list[Entry], same_pictures: bool) -> None:
        done = kind.collection(self._target).entries([entry.id for entry in entries])
        drafts = []
        for entry in entries:
            record, before = kind.record.model_validate_json(entry.document), done.get(entry.id)
            known = entry.pictures
            if known and not same_pictures:
                known = (
                    before.pictures
                    if before and _digests(before) == _digests(entry)
                    else list(self._analyst.redone(known))
                )
            album = self._analyst.album(record.images, STORED, known, [each.as_copy() for each in known])
            self.warnings += [f"{entry.id}: {warning}" for warning in album.warnings]
            if not is_unchanged((drafted := draft(record, album.pictures)).entry, before):
                drafts.append(drafted)
        write(self._analyst, kind, drafts, [*(entries if self._same_text_model else ()), *done.values()])


def _digests(entry: Entry) -> list[str]:
    return [picture.digest for picture in entry.pictures]
