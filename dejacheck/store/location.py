"""From a location, as a user gives it, to its store."""

from pathlib import Path

from dejacheck.store.embedded.store import EmbeddedStore
from dejacheck.store.protocol import Store


def open_store(location: str) -> Store:
    if location.lower().startswith(("http://", "https://")):
        from dejacheck.store.elastic.store import ElasticStore

        return ElasticStore(location)
    return EmbeddedStore(Path(location))
