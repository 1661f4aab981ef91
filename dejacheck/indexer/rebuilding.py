"""Fills a successor from the current generation."""

from dejacheck.indexer.analyst import PICTURE_FINGERPRINT, Analyst
from dejacheck.indexer.drafts import CHECKS, POSTS, Kind, draft
from dejacheck.indexer.indexer import bounded
from dejacheck.indexer.writer import is_unchanged, write
from dejacheck.progress import Progress, in_batches
from dejacheck.sources.access import STORED
from dejacheck.store.protocol import Entry, Generation

_RECORDS_AT_ONCE = 256


class Rebuilder:
    def __init__(self, source: Generation, analyst: Analyst) -> None:
        self._source, self._analyst, self._target = source, analyst, analyst.generation
        self._same_text_model = source.settings.fingerprint == self._target.settings.fingerprint
        self.warnings: list[str] = []

    def run(self, progress: Progress) -> None:
        """Bring the target level with the source. Work done by an interrupted run is kept."""
        notes = self._source.notes()
        fingerprint = notes.pop(PICTURE_FINGERPRINT, None)
        same_pictures = fingerprint is not None and fingerprint == self._analyst.image_encoder().fingerprint
        with self._target.writing():
            self._target.set_notes(
                {**dict.fromkeys(self._target.notes().keys() - {PICTURE_FINGERPRINT}), **notes}
            )
            for kind in (CHECKS, POSTS):
                origin, target = kind.collection(self._source), kind.collection(self._target)
                if removed := set(target.ids()) - set(origin.ids()):
                    target.delete(list(removed))
                task = f"Rebuilding {kind.name}"
                for ids in in_batches(origin.ids(), _RECORDS_AT_ONCE, task, origin.count(), progress):
                    entries = origin.entries(ids)
                    for batch in bounded((entries[id] for id in ids), lambda entry: len(entry.passages)):
                        self._copy(kind, batch, same_pictures)

    def _copy(self, kind: Kind, entries: list[Entry], same_pictures: bool) -> None:
        done = kind.collection(self._target).entries([entry.id for entry in entries])
        drafts = []
        for entry in entries:
            record, before = kind.record.model_validate_json(entry.document), done.get(entry.id)
            known = entry.pictures
            if known and not same_pictures:
                is_done = before and [each.digest for each in before.pictures] == [
                    each.digest for each in known
                ]
                known = before.pictures if before and is_done else list(self._analyst.redone(known))
            album = self._analyst.album(record.images, STORED, known, [each.as_copy() for each in known])
            self.warnings += [f"{entry.id}: {warning}" for warning in album.warnings]
            if not is_unchanged((drafted := draft(record, album.pictures)).entry, before):
                drafts.append(drafted)
        write(self._analyst, kind, drafts, [*(entries if self._same_text_model else ()), *done.values()])
