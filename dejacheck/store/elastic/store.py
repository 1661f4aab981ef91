"""NAME is an alias of the current generation, NAME-dejacheck-ID. The locks are in NAME-dejacheck-locks.

Every index that dejacheck makes is marked in its mapping, and it changes no other.
"""

import secrets
from contextlib import AbstractContextManager, suppress
from typing import Any

from dejacheck.errors import StoreError
from dejacheck.store.elastic.address import Address
from dejacheck.store.elastic.cluster import Cluster, Json, Missing, write_alias
from dejacheck.store.elastic.generation import SETTINGS, ElasticGeneration, settings_document
from dejacheck.store.elastic.layout import MAPPINGS
from dejacheck.store.elastic.leases import Leases
from dejacheck.store.elastic.shared_state import STATE, SharedIndex
from dejacheck.store.protocol import Generation, Scope, Settings

FORMAT = 1
_PROMOTED = "promoted"


class ElasticStore:
    def __init__(self, location: str) -> None:
        self._address = Address.parse(location)
        self.location, self._alias = str(self._address), self._address.name
        self._cluster = Cluster(self._address)
        self._prefix = f"{self._alias}-dejacheck-"
        self._locks = self._prefix + "locks"
        self._leases = Leases(self._cluster, self._locks)
        self._current: ElasticGeneration | None = None
        self._has_locks = False

    def current(self) -> ElasticGeneration | None:
        try:
            state = self._cluster.documents(self._alias, [STATE])
        except Missing:
            if not self._current:
                self._refuse_orphan()
                return None
            # The alias may have just moved. If it is gone, that is an error and no empty index.
            state = self._cluster.documents(self._alias, [STATE])
        name, generation = state[0]["_index"] if state else None, self._current
        if not (generation and generation.index.name == name):
            if name is None or name not in self._own_indexes():
                raise StoreError(
                    f"{self.location} exists, and dejacheck did not make it. Choose another name."
                )
            generation = self._open(name)
        generation.index.learn(state[0]["_source"])
        self._current = generation
        return generation

    def lock(self, wait: float, scope: Scope = "records") -> AbstractContextManager[None]:
        self.current()  # Refuses a name that is not ours before anything is written.
        if not self._has_locks:
            self._create(
                self._locks, {"dynamic": False}, {"number_of_shards": 1, "auto_expand_replicas": "0-2"}
            )
            self._has_locks = True
        return self._leases.holding(scope, wait)

    def successor(self, settings: Settings) -> ElasticGeneration:
        for name in self._others():
            if (state := self._cluster.documents(name, [STATE])) and (
                unfinished := self._open(name)
            ).settings == settings:
                unfinished.index.learn(state[0]["_source"])
                return unfinished
        self.discard_successor()
        generation = self._open(self._prefix + secrets.token_hex(4))
        self._create(generation.index.name, MAPPINGS, self._index_settings())
        generation.index.change({SETTINGS: settings_document(settings)})
        return generation

    def promote(self, successor: Generation) -> None:
        assert isinstance(successor, ElasticGeneration)
        self._leases.require()
        actions = (
            [{"remove": {"index": self._current.index.name, "alias": self._alias}}]
            if self.current() and self._current
            else []
        )
        actions.append({"add": {"index": successor.index.name, "alias": self._alias}})
        self._cluster.write(lambda client: client.indices.update_aliases(actions=actions))
        self._cluster.bulk(successor.index.name, {_PROMOTED: {"kind": _PROMOTED}})
        self.discard_successor()

    def discard_successor(self) -> None:
        if others := self._others():
            self._cluster.write(lambda client: client.indices.delete(index=others, ignore_unavailable=True))

    def size_in_bytes(self) -> int:
        reply = self._cluster.read(lambda client: client.indices.stats(index=self._alias, metric="store"))
        return reply["_all"]["primaries"].get("store", {}).get("size_in_bytes", 0)

    def close(self) -> None:
        self._current = None

    def _open(self, name: str) -> ElasticGeneration:
        return ElasticGeneration(SharedIndex(self._cluster, name, self._leases.require))

    def _refuse_orphan(self) -> None:
        """Taken for an unfinished generation, it would be deleted."""
        for name in self._others():
            with suppress(Missing):
                if self._cluster.documents(name, [_PROMOTED]) and name in self._others():
                    raise StoreError(
                        f"The index {name} has lost its alias {self._alias}. Add the alias again, or "
                        "delete the index."
                    )

    def _others(self) -> list[str]:
        """Every generation that no alias but its own points at."""
        return [
            name
            for name, index in self._own_indexes().items()
            if name != self._locks and index["aliases"].keys() <= {write_alias(name)}
        ]

    def _own_indexes(self) -> dict[str, Json]:
        found = self._cluster.read(lambda client: client.indices.get(index=self._prefix + "*"))
        own = {name: index for name, index in found.items() if _mark(index).get("name") == self._alias}
        if (newest := max((_mark(index)["format"] for index in own.values()), default=0)) > FORMAT:
            raise StoreError(
                f"The index at {self.location} has format {newest}, and this dejacheck reads up to "
                f"{FORMAT}. Upgrade dejacheck."
            )
        return own

    def _create(self, name: str, mappings: Json, settings: Json) -> None:
        if name not in self._own_indexes():
            marked = mappings | {"_meta": {"dejacheck": {"name": self._alias, "format": FORMAT}}}
            reply = self._cluster.write(
                lambda client: client.options(ignore_status=400).indices.create(
                    index=name, mappings=marked, aliases={write_alias(name): {}}, settings=settings
                )
            )
            # Another process may have made it first.
            if "error" in reply and name not in self._own_indexes():
                raise StoreError(f"The index {name} cannot be made: {reply['error'].get('reason')}")

    def _index_settings(self) -> Json:
        """As the address asks, or else as the current generation has them."""
        current = self._own_indexes()[self._current.index.name]["settings"]["index"] if self._current else {}
        copies = {
            name: current[name] for name in ("number_of_replicas", "auto_expand_replicas") if name in current
        }
        if self._address.replicas is not None:
            copies = {"number_of_replicas": self._address.replicas}
        shards = self._address.shards or current.get("number_of_shards", 1)
        return {"number_of_shards": shards, **(copies or {"auto_expand_replicas": "0-1"})}


def _mark(index: Json) -> dict[str, Any]:
    return index["mappings"].get("_meta", {}).get("dejacheck", {})
