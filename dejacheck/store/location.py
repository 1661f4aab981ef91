"""From a location, as a user gives it, to its store."""

from pathlib import Path

from dejacheck.errors import StoreError
from dejacheck.store.embedded.store import EmbeddedStore
from dejacheck.store.protocol import Store


def open_store(location: str) -> Store:
    if location.lower().startswith(("http://", "https://")):
        raise StoreError("This version keeps an index in a folder only, not on a server.")
    return EmbeddedStore(Path(location))
