"""An Elasticsearch index that holds all records as analysed under one set of settings."""

import base64
import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from functools import cached_property
from typing import Any

from dejacheck.progress import in_batches
from dejacheck.records import digest
from dejacheck.store.elastic.collection import ElasticCollection
from dejacheck.store.elastic.layout import COLLECTIONS
from dejacheck.store.elastic.shared_state import SharedIndex
from dejacheck.store.protocol import Settings, Weights

SETTINGS = "settings"
_NOTES_AT_ONCE = 2000
_CACHED_NOTES = 4
"""A search asks for a few. A larger request is a writer's, which needs them as they are now."""


class ElasticGeneration:
    def __init__(self, index: SharedIndex) -> None:
        self.index, self._cluster = index, index.cluster
        self.checks, self.posts = (ElasticCollection(index, name) for name in COLLECTIONS)

    @cached_property
    def settings(self) -> Settings:
        stored = self._cluster.read(lambda client: client.get(index=self.index.name, id=SETTINGS))
        fields = json.loads(stored["_source"]["settings"])
        return Settings(**fields | {name: _weights(fields[name]) for name in ("weights", "before_training")})

    def revision(self) -> object:
        return self.index.known.revision

    def snapshot(self) -> AbstractContextManager[None]:
        """There is none. A record that changes during a search may be scored as it was and shown as it is."""
        return nullcontext()

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()

    def notes(self, names: Sequence[str] | None = None) -> dict[str, str]:
        if names is None:
            return {
                name: value
                for keys in self.index.keys({"term": {"kind": "note"}})
                for name, value in self._read(keys).items()
            }
        cached = self.index.known.notes if len(names) <= _CACHED_NOTES else {}
        if missing := [name for name in names if name not in cached]:
            cached |= dict.fromkeys(missing) | self._read([_key(name) for name in missing])
        return {name: value for name in names if (value := cached[name]) is not None}

    def set_notes(self, notes: Mapping[str, str | None]) -> None:
        self.index.change(
            {
                _key(name): None
                if value is None
                else {"kind": "note", "key": _key(name), "name": name, "value": value}
                for name, value in notes.items()
            }
        )

    def _read(self, keys: Sequence[str]) -> dict[str, str]:
        found = (
            each["_source"]
            for batch in in_batches(keys, _NOTES_AT_ONCE)
            for each in self._cluster.documents(self.index.name, batch)
        )
        return {note["name"]: note["value"] for note in found}


def settings_document(settings: Settings) -> dict[str, Any]:
    return {
        "kind": SETTINGS,
        "settings": json.dumps(asdict(settings), default=lambda data: base64.b64encode(data).decode()),
    }


def _weights(stored: Mapping[str, str] | None) -> Weights | None:
    return Weights(**{name: base64.b64decode(data) for name, data in stored.items()}) if stored else None


def _key(name: str) -> str:
    return digest("note", name)
