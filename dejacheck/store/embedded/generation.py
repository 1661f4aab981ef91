"""A folder that holds all records as analysed under one set of settings."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from dejacheck.models.names import DEFAULT_PICTURE_MODEL
from dejacheck.store.embedded.collection import EmbeddedCollection
from dejacheck.store.embedded.database import AMONG, Database, reported
from dejacheck.store.protocol import Settings, Weights

_DATABASE = "records.sqlite"
_COLLECTIONS = ("checks", "posts")


def identity_of(folder: Path) -> object:
    """An index that was deleted and made again has the same folder, but another file."""
    with reported(folder):
        return folder, (folder / _DATABASE).stat().st_ino


class EmbeddedGeneration:
    def __init__(self, folder: Path) -> None:
        self.folder, self.identity = folder, identity_of(folder)
        self._database = Database(folder / _DATABASE)
        self._database.migrate(_COLLECTIONS)
        self.checks, self.posts = (EmbeddedCollection(self._database, name, folder) for name in _COLLECTIONS)
        note = self._database.note
        weights, earlier = (
            Weights(*(note(prefix + name) or b"" for name in ("adapter", "ranker", "fusion")))
            for prefix in ("", "earlier ")
        )
        self.settings = Settings(
            note("model"),
            note("fingerprint"),
            weights,
            earlier if earlier.adapter else None,
            note("picture model") or DEFAULT_PICTURE_MODEL,
        )

    @classmethod
    def create(cls, folder: Path, settings: Settings) -> "EmbeddedGeneration":
        """The folder appears whole or not at all."""
        draft = folder.with_suffix(".draft")
        draft.mkdir()
        database = Database.create(draft / _DATABASE, _COLLECTIONS)
        notes: dict[str, object] = {
            "model": settings.model,
            "fingerprint": settings.fingerprint,
            "picture model": settings.picture_model,
        }
        for prefix, weights in (("", settings.weights), ("earlier ", settings.before_training)):
            if weights:
                notes |= {prefix + name: value for name, value in vars(weights).items()}
        with database.transaction(write=True):
            for name, value in notes.items():
                database.set_note(name, value)
        for name in _COLLECTIONS:
            EmbeddedCollection(database, name, draft).terms.create()
        database.close()
        return cls(draft.rename(folder))

    def revision(self) -> object:
        return self.checks.revision(), self.posts.revision()

    def snapshot(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with ExitStack() as cleanup:
            cleanup.callback(self.checks.finish_writing)
            cleanup.callback(self.posts.finish_writing)
            yield

    def notes(self, names: Sequence[str] | None = None) -> dict[str, str]:
        if names is None:
            return dict(self._database.rows("SELECT * FROM memos"))
        return dict(self._database.rows(f"SELECT * FROM memos WHERE name {AMONG}", json.dumps(names)))

    def set_notes(self, notes: Mapping[str, str | None]) -> None:
        with self._database.transaction(write=True):
            for name, value in notes.items():
                self._database.rows("DELETE FROM memos WHERE name = ?", name)
                if value is not None:
                    self._database.rows("INSERT INTO memos VALUES (?, ?)", name, value)

    def close(self) -> None:
        self._database.close()
