"""A folder that holds all records as analysed under one set of settings."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from dejacheck.store.embedded.collection import EmbeddedCollection
from dejacheck.store.embedded.database import Database
from dejacheck.store.protocol import Settings, Weights

_DATABASE = "records.sqlite"
_COLLECTIONS = ("checks", "posts")


class EmbeddedGeneration:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = Database(folder / _DATABASE)
        self.checks, self.posts = (EmbeddedCollection(self._database, name, folder) for name in _COLLECTIONS)
        note = self._database.note
        earlier = (
            Weights(note("earlier adapter"), note("earlier ranker")) if note("earlier adapter") else None
        )
        self.settings = Settings(
            note("model"), note("fingerprint"), Weights(note("adapter"), note("ranker")), earlier
        )

    @classmethod
    def create(cls, folder: Path, settings: Settings) -> "EmbeddedGeneration":
        """The folder appears whole or not at all."""
        draft = folder.with_suffix(".draft")
        draft.mkdir()
        database = Database.create(draft / _DATABASE, _COLLECTIONS)
        notes: dict[str, object] = {"model": settings.model, "fingerprint": settings.fingerprint}
        for prefix, weights in (("", settings.weights), ("earlier ", settings.before_training)):
            if weights:
                notes |= {f"{prefix}adapter": weights.adapter, f"{prefix}ranker": weights.ranker}
        with database.transaction(write=True):
            for name, value in notes.items():
                database.set_note(name, value)
        for name in _COLLECTIONS:
            EmbeddedCollection(database, name, draft).terms.create()
        database.close()
        return cls(draft.rename(folder))

    def snapshot(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with ExitStack() as cleanup:
            cleanup.callback(self.checks.finish_writing)
            cleanup.callback(self.posts.finish_writing)
            yield

    def note(self, name: str) -> str | None:
        return self._database.note(name)

    def set_note(self, name: str, value: str | None) -> None:
        self._database.set_note(name, value)

    def close(self) -> None:
        self._database.close()
