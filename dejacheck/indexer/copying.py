"""Moves an index from one store to another, as it is."""

from dejacheck.errors import InputError, StoreError
from dejacheck.indexer.drafts import CHECKS, POSTS
from dejacheck.indexer.indexer import bounded
from dejacheck.progress import Progress, in_batches
from dejacheck.store.protocol import Generation, Store

_RECORDS_AT_ONCE = 1000


def copy_into(target: Store, source: Generation, progress: Progress) -> None:
    """Nothing is embedded. The copy appears whole or not at all."""
    if (held := target.current()) and (held.checks.count() or held.posts.count()):
        raise InputError(f"The index at {target.location} holds records. Copy to an empty place.")
    target.discard_successor()
    copy = target.successor(source.settings)
    with copy.writing():
        copy.set_notes(source.notes())
        for kind in (CHECKS, POSTS):
            origin = kind.collection(source)
            for ids in in_batches(
                origin.ids(), _RECORDS_AT_ONCE, f"Copying {kind.name}", origin.count(), progress
            ):
                if len(entries := origin.entries(ids)) < len(ids):
                    raise StoreError(
                        "A write to the index was cut short. Run `dejacheck reindex` on it first."
                    )
                for batch in bounded((entries[id] for id in ids), lambda entry: 1 + len(entry.passages) // 4):
                    kind.collection(copy).put(batch)
    target.promote(copy)
