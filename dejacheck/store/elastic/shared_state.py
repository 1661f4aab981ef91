"""One generation's index, and what this process knows of it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import methodcaller

from dejacheck.progress import in_batches
from dejacheck.store.elastic.cluster import Cluster, Json, hits_of
from dejacheck.store.elastic.layout import COLLECTIONS, vector_mapping

STATE = "state"
"""A document that every write touches. One read of it tells a search whether what it has cached still
holds."""
_PAGE = 2000
_SAMPLED_SHARDS = 8


@dataclass
class Known:
    revision: object
    counts: Mapping[str, int]
    spaces: frozenset[str] | None = None
    notes: dict[str, str | None] = field(default_factory=dict)
    frequencies: dict[tuple[str, str], int] = field(default_factory=dict)


class SharedIndex:
    def __init__(self, cluster: Cluster, name: str, require_lease: Callable[[], None]) -> None:
        self.cluster, self.name, self._require_lease = cluster, name, require_lease
        self.known = Known(None, {})

    def learn(self, state: Json) -> None:
        if state["revision"] != self.known.revision:
            self.known = Known(state["revision"], state["counts"])

    def search(self, *bodies: Json) -> list[Json]:
        return self.cluster.search(self.name, bodies)

    def values(self, keys: Sequence[str], *fields: str) -> dict[str, Json]:
        """The doc values of these documents."""
        bodies = [
            found_by({"ids": {"values": batch}}, len(batch), "key", *fields)
            for batch in in_batches(keys, _PAGE)
        ]
        return {
            hit["fields"]["key"][0]: hit["fields"] for reply in self.search(*bodies) for hit in hits_of(reply)
        }

    def keys(self, query: Json, *order: str) -> Iterator[list[str]]:
        """All that match, a page at a time."""
        body = found_by(query, _PAGE, "key") | {"sort": [*order, "key"]}
        while hits := hits_of(self.search(body)[0]):
            yield [hit["fields"]["key"][0] for hit in hits]
            if len(hits) < _PAGE:
                return
            body["search_after"] = hits[-1]["sort"]

    def change(self, *steps: Mapping[str, Json | None]) -> None:
        """Each step is durable before the next begins. All are searchable on return."""
        self._require_lease()
        for step in filter(None, steps):
            self.cluster.bulk(self.name, step)
        self.cluster.write(lambda client: client.indices.refresh(index=self.name))
        self._publish_state()
        self._require_lease()

    def _publish_state(self) -> None:
        """Counted again after writing, since another writer may have put a count that is older than ours."""
        counts = self._count()
        while True:
            state = {"kind": STATE, "revision": time.time_ns(), "counts": counts}
            self.cluster.bulk(self.name, {STATE: state})
            self.learn(state)
            if counts == (counts := self._count()):
                return

    def _count(self) -> dict[str, int]:
        replies = self.search(
            *(
                {"query": {"term": {"kind": name}}, "size": 0, "track_total_hits": True}
                for name in COLLECTIONS
            )
        )
        return {
            name: reply["hits"]["total"]["value"] for name, reply in zip(COLLECTIONS, replies, strict=True)
        }

    def has_space(self, field: str) -> bool:
        """A vector field is mapped when its first vector comes, since only that tells its length."""
        known = self.known
        if known.spaces is None:
            reply = self.cluster.read(lambda client: client.indices.get_mapping(index=self.name))
            known.spaces = frozenset(reply[self.name]["mappings"]["properties"])
        return field in known.spaces

    def add_spaces(self, dimensions: Mapping[str, int]) -> None:
        if new := {
            name: vector_mapping(size) for name, size in dimensions.items() if not self.has_space(name)
        }:
            self.cluster.write(lambda client: client.indices.put_mapping(index=self.name, properties=new))

    @cached_property
    def shards(self) -> int:
        reply = self.cluster.read(lambda client: client.indices.get_settings(index=self.name))
        return int(reply[self.name]["settings"]["index"]["number_of_shards"])

    @cached_property
    def routings(self) -> list[str]:
        """A routing value for each of some shards. Term statistics come from one shard at a time."""
        by_shard: dict[int, str] = {}
        for routing in map(str, range(1000)):
            reply = self.cluster.read(methodcaller("search_shards", index=self.name, routing=routing))
            by_shard.setdefault(reply["shards"][0][0]["shard"], routing)
            if len(by_shard) == min(self.shards, _SAMPLED_SHARDS):
                break
        return list(by_shard.values())


def found_by(query: Json, size: int, *fields: str) -> Json:
    return {"query": query, "size": size, "stored_fields": "_none_", "docvalue_fields": fields}
