"""One kind of record in an Elasticsearch index."""

import time
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from dejacheck.analysis.analyser import Space
from dejacheck.analysis.terms import Field
from dejacheck.arrays import Array, top, unit
from dejacheck.progress import in_batches
from dejacheck.records import Filters, digest
from dejacheck.store.elastic import layout
from dejacheck.store.elastic.cluster import Json, hits_of
from dejacheck.store.elastic.layout import TEXT_SPACE, conditions, key_of
from dejacheck.store.elastic.shared_state import SharedIndex, found_by
from dejacheck.store.protocol import RESCORED, Candidate, Channel, Entry, Query

_MOST_HITS = 10_000
"""Elasticsearch's own limit on `size`, `k` and `num_candidates`."""
_LEAST_EXPLORED, _MOST_EXPLORED, _EXPLORED_SHARE = 200, 4000, 0.002
"""In a larger graph, a search must look further to miss as few of the nearest."""
_ABANDONED = 600 * 10**9
_MOST_FACETS = 20_000
_FREQUENCIES_KEPT = 200_000


class ElasticCollection:
    def __init__(self, index: SharedIndex, name: str) -> None:
        self._index, self._cluster, self._name = index, index.cluster, name
        self._records: Json = {"term": {"kind": name}}

    def count(self) -> int:
        return self._index.known.counts.get(self._name, 0)

    def languages(self) -> Mapping[str, int]:
        return self._counts("lang")

    def sites(self) -> Mapping[str, int]:
        return self._counts("site")

    def picture_count(self) -> int:
        body = {"query": {"term": {"kind": f"{self._name} picture"}}, "size": 0, "track_total_hits": True}
        return self._index.search(body)[0]["hits"]["total"]["value"]

    def documents(self, ids: Sequence[str], filters: Filters | None = None) -> dict[str, str]:
        keys = [key_of(self._name, id) for id in ids]
        if filters and keys:
            keys = self._matching({"ids": {"values": keys}}, filters)
        return {record["id"]: record["document"] for record in self._sources(keys, "id", "document")}

    def entries(self, ids: Sequence[str]) -> dict[str, Entry]:
        """A record that another writer is replacing at this moment may be left out."""
        records = self._sources([key_of(self._name, id) for id in dict.fromkeys(ids)])
        keys = {record["id"]: [record["key"], *record["parts"]] for record in records}
        values = self._index.values(
            [key for own in keys.values() for key in own], "passage", "vector", "picture", "space", "version"
        )
        return {
            record["id"]: layout.entry_of(record, [values[key] for key in own])
            for record, own in zip(records, keys.values(), strict=True)
            if all(key in values for key in own) and values[own[0]]["version"] == [record["version"]]
        }

    def ids(self) -> Iterator[str]:
        for keys in self._index.keys(self._records, "order"):
            yield from (record["id"] for record in self._sources(keys, "id"))

    def newest(self, filters: Filters, count: int, skip: int) -> list[str]:
        if skip >= _MOST_HITS:
            return []
        body = found_by(self._filtered(self._records, filters), min(count, _MOST_HITS - skip), "key")
        [reply] = self._index.search(body | {"from": skip, "sort": [{"day": "desc"}, {"order": "desc"}]})
        return [record["document"] for record in self._sources(_keys(reply), "document")]

    def linked(self, links: Sequence[str], filters: Filters) -> list[str]:
        keys = self._matching({"terms": {"links": [digest(link) for link in links]}}, filters)
        return [record["id"] for record in self._sources(keys, "id")]

    def frequencies(self, field: Field, terms: Sequence[str]) -> list[int]:
        """Estimated from eight shards where there are more."""
        name, known = f"{self._name}_{field}", self._index.known
        if len(known.frequencies) > _FREQUENCIES_KEPT:
            known.frequencies = {}
        cached = known.frequencies
        if new := {term: 0 for term in terms if (name, term) not in cached}:
            asked = {
                "doc": {name: " ".join(new)},
                "fields": [name],
                "term_statistics": True,
                "field_statistics": False,
            }
            docs = [
                asked | {"routing": routing, "positions": False, "offsets": False}
                for routing in self._index.routings
            ]
            for reply in self._cluster.each_of(
                lambda client: client.mtermvectors(index=self._index.name, docs=docs, realtime=False)
            ):
                for term, statistics in reply["term_vectors"].get(name, {}).get("terms", {}).items():
                    new[term] = new.get(term, 0) + statistics.get("doc_freq", 0)
            cached |= {
                (name, term): round(count * self._index.shards / len(docs)) for term, count in new.items()
            }
        return [cached[name, term] for term in terms]

    def candidates(self, query: Query) -> list[Candidate]:
        """One round trip asks every channel, and a second fetches each passage once."""
        channels = [channel for channel in query.channels if channel.terms]
        bodies = [
            *(self._by_terms(channel, query) for channel in channels),
            *self._by_vectors(TEXT_SPACE, query),
        ]
        replies = self._cluster.search(self._index.name, bodies, exact_scores=self._index.shards > 1)
        keys = [key for reply in replies[len(channels) :] for key in _keys(reply)]
        for channel, reply in zip(channels, replies, strict=False):
            keys += _rescored(reply, channel.cosine_weight, query) if channel.cosine_weight else _keys(reply)
        values = self._index.values(list(set(keys)), "passage")
        return [layout.candidate_of(values[key]) for key in sorted(values) if "passage" in values[key]]

    def nearest(self, space: Space, query: Query) -> list[str]:
        keys = {
            layout.record_key(key)
            for reply in self._index.search(*self._by_vectors(space, query))
            for key in _keys(reply)
        }
        return [record["id"] for record in self._sources(sorted(keys), "id")]

    def put(self, entries: Sequence[Entry]) -> None:
        """Each record changes in one step. If the call fails, some may have changed and others not."""
        self._index.add_spaces(
            {
                f"{self._name}_{space}": each.shape[1]
                for entry in entries
                for space, each in layout.vectors_of(entry).items()
            }
        )
        keys = [key_of(self._name, entry.id) for entry in entries]
        replaced = {record["key"]: record for record in self._sources(keys, "key", "order", "parts")}
        now = time.time_ns()
        parts: dict[str, Json] = {}
        records: dict[str, Json] = {}
        for number, (key, entry) in enumerate(zip(keys, entries, strict=True)):
            parts |= layout.documents_of(
                self._name, entry, replaced[key]["order"] if key in replaced else now + number, now
            )
            records[key] = parts.pop(key)
        # Recent parts that are not those of the replaced record may be another writer's, about to be used.
        stale = [
            *(key for record in replaced.values() for key in record["parts"]),
            *self._parts_of(keys, now - _ABANDONED),
        ]
        self._index.change(parts, records, {key: None for key in stale if key not in parts})

    def delete(self, ids: Sequence[str]) -> None:
        """The record goes last, so that a removal that fails halfway can be asked for again."""
        keys = [key_of(self._name, id) for id in ids]
        self._index.change(dict.fromkeys(self._parts_of(keys)), dict.fromkeys(keys))

    def _parts_of(self, keys: Sequence[str], written_before: int | None = None) -> list[str]:
        """Also those that an interrupted write left."""
        age = [{"range": {"order": {"lt": written_before}}}] if written_before else []
        queries = (
            {"bool": {"filter": [{"terms": {"record": batch}}, *age], "must_not": self._records}}
            for batch in in_batches(keys, _MOST_HITS)
        )
        return [key for query in queries for page in self._index.keys(query) for key in page]

    def _by_terms(self, channel: Channel, query: Query) -> Json:
        should = [
            {"term": {f"{self._name}_{field}": {"value": text, "boost": boost}}}
            for field, text, boost in channel.terms
        ]
        clause = {
            "bool": {
                "should": should,
                "minimum_should_match": 1,
                "filter": conditions(query.filters, query.only_confirmed),
            }
        }
        if channel.cosine_weight:
            return found_by(clause, min(query.depth * RESCORED, _MOST_HITS), "key", "vector")
        return found_by(clause, min(query.depth, _MOST_HITS), "key")

    def _by_vectors(self, space: str, query: Query) -> list[Json]:
        field, depth = f"{self._name}_{space}", min(query.depth, _MOST_HITS)
        if not self._index.has_space(field):
            return []
        explored = np.clip(
            _EXPLORED_SHARE * self.count() / self._index.shards, _LEAST_EXPLORED, _MOST_EXPLORED
        )
        # A filter beside the clause would apply after the nearest are chosen, and could leave none.
        clause = {
            "field": field,
            "k": depth,
            "num_candidates": min(max(4 * depth, int(explored)), _MOST_HITS),
            "filter": conditions(query.filters, query.only_confirmed),
        }
        return [
            found_by({"knn": clause | {"query_vector": vector.tobytes().hex()}}, depth, "key")
            for vector in query.vectors
        ]

    def _matching(self, clause: Json, filters: Filters) -> list[str]:
        return [key for page in self._index.keys(self._filtered(clause, filters)) for key in page]

    def _filtered(self, clause: Json, filters: Filters) -> Json:
        return {"bool": {"filter": [self._records, clause, *conditions(filters)]}}

    def _sources(self, keys: Sequence[str], *fields: str) -> list[Json]:
        return [found["_source"] for found in self._cluster.documents(self._index.name, keys, fields or True)]

    def _counts(self, field: str) -> dict[str, int]:
        body = {
            "query": self._records,
            "size": 0,
            "aggs": {"counts": {"terms": {"field": field, "size": _MOST_FACETS}}},
        }
        return {
            each["key"]: each["doc_count"]
            for each in self._index.search(body)[0]["aggregations"]["counts"]["buckets"]
        }


def _keys(reply: Json) -> list[str]:
    return [hit["fields"]["key"][0] for hit in hits_of(reply)]


def _rescored(reply: Json, weight: float, query: Query) -> list[str]:
    """Here, since the server could add the cosine only with a script, which a cluster may forbid."""
    if not (hits := hits_of(reply)):
        return []
    cosines = unit(np.array([layout.vector_of(hit["fields"]) for hit in hits])) @ unit(query.vectors[0])
    scores: Array = np.array([hit["_score"] for hit in hits]) + weight * cosines
    return [hits[at]["fields"]["key"][0] for at in top(scores, query.depth)]
