"""How entries lie in an Elasticsearch index.

A record is one document, which is also its lead passage, so most records are written in one step. Its other
passages, its pictures and its points are documents of their own. Their ids hold the record's version, so that
writing a new version never spoils the old one.
"""

import base64
import datetime
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from dejacheck.analysis.analyser import SPACES, Space
from dejacheck.analysis.passage import Passage
from dejacheck.analysis.picture import Picture
from dejacheck.analysis.terms import FIELDS, terms
from dejacheck.arrays import Array
from dejacheck.records import Filters, digest
from dejacheck.store.elastic.cluster import Json
from dejacheck.store.protocol import Candidate, Entry

COLLECTIONS = ("checks", "posts")
TEXT_SPACE = "text"
_LONGEST_FACET = 250

_KEPT_BYTES = {"type": "binary", "doc_values": True}
_TERMS = {"type": "text", "analyzer": "whitespace", "index_options": "freqs"}
_SEARCHED = [f"{name}_{field}" for name in COLLECTIONS for field in (*FIELDS, TEXT_SPACE, *SPACES)]
MAPPINGS = {
    "dynamic": False,
    # Read as doc values, bytes come back several times faster than from the compressed source.
    "_source": {"excludes": [*_SEARCHED, "passage", "vector", "picture", "links"]},
    "properties": {
        **{
            name: {"type": "keyword"}
            for name in ("kind", "key", "record", "lang", "site", "by", "links", "space", "version")
        },
        **{name: {"type": "long"} for name in ("order", "day")},
        "confirmed": {"type": "boolean"},
        **dict.fromkeys(("passage", "vector", "picture"), _KEPT_BYTES),
        # Each collection has its own fields, so that posts do not change the weights of fact-checks' words.
        **{f"{name}_{field}": _TERMS for name in COLLECTIONS for field in FIELDS},
    },
}


def vector_mapping(dimensions: int) -> Json:
    """The vectors are quantised to int8 before they are sent, so the graph holds what the embedded
    store does."""
    graph = {"type": "hnsw", "m": 16, "ef_construction": 100}
    return {
        "type": "dense_vector",
        "element_type": "byte",
        "dims": dimensions,
        "similarity": "cosine",
        "index_options": graph,
    }


def key_of(collection: str, id: str) -> str:
    return digest(collection, id)


def record_key(key: str) -> str:
    return key.partition(" ")[0]


def vectors_of(entry: Entry) -> dict[str, Array]:
    return {space: each for space, each in ((TEXT_SPACE, entry.vectors), *entry.points.items()) if len(each)}


def documents_of(collection: str, entry: Entry, order: int, now: int) -> dict[str, Json]:
    """By key. The record's own comes last."""
    key = key_of(collection, entry.id)
    version = digest(entry.document, entry.text_hash, *(picture.digest for picture in entry.pictures))[:8]
    facets = {
        "record": key,
        "order": now,
        "lang": entry.lang[:_LONGEST_FACET],
        "site": entry.site[:_LONGEST_FACET],
        "by": [digest(entry.publisher), digest(entry.site)],
        "day": entry.date and entry.date.toordinal(),
        "confirmed": entry.confirmed,
    }
    passages = [_passage_fields(collection, entry, position) for position in range(len(entry.passages))]
    parts = [
        *({"kind": "passage"} | fields for fields in passages[1:]),
        *(
            {"kind": f"{collection} picture", "picture": _packed(_picture_parts(picture))}
            for picture in entry.pictures
        ),
        *(
            {
                "kind": "point",
                "space": space,
                f"{collection}_{space}": _hex(vector),
                "vector": _text(vector.tobytes()),
            }
            for space, vectors in entry.points.items()
            for vector in vectors
        ),
    ]
    documents = {f"{key} {version} {number}": part for number, part in enumerate(parts)}
    documents[key] = next(iter(passages), {}) | {
        "kind": collection,
        "order": order,
        "version": version,
        "links": [digest(link) for link in entry.links],
        "id": entry.id,
        "document": entry.document,
        "rest": [entry.text_hash, list(entry.links), entry.lang, entry.publisher, entry.site],
        "parts": list(documents),
    }
    return {own: facets | fields | {"key": own} for own, fields in documents.items()}


def _passage_fields(collection: str, entry: Entry, position: int) -> Json:
    passage, vector = entry.passages[position], entry.vectors[position]
    return {
        **{f"{collection}_{field}": " ".join(tokens) for field, tokens in terms(passage).items()},
        f"{collection}_{TEXT_SPACE}": _hex(vector),
        "vector": _text(vector.tobytes()),
        "passage": _packed([entry.id.encode(), b"%d" % position, passage.text.encode(), *passage[1:]]),
    }


def _picture_parts(picture: Picture) -> list[bytes]:
    description, *rest = picture.to_row()
    return [description.encode(), *rest]


def candidate_of(fields: Json) -> Candidate:
    id, position, text, *rest = _unpacked(fields["passage"][0])
    return Candidate(id.decode(), int(position), Passage(text.decode(), *rest))


def vector_of(fields: Json) -> Array:
    return np.frombuffer(_bytes(fields["vector"][0]), np.int8)


def entry_of(record: Json, parts: Iterable[Json]) -> Entry:
    """`parts` are the doc values of the record's own document, then of each of its parts."""
    passages, vectors, pictures = [], [], []
    points: dict[Space, list[Array]] = defaultdict(list)
    for fields in parts:
        if "passage" in fields:
            passages.append(candidate_of(fields).passage)
            vectors.append(vector_of(fields))
        elif "picture" in fields:
            description, *rest = _unpacked(fields["picture"][0])
            pictures.append(Picture.from_row(description.decode(), *rest))
        elif "vector" in fields:
            points[fields["space"][0]].append(vector_of(fields))
    text_hash, links, lang, publisher, site = record["rest"]
    return Entry(
        record["id"],
        record["document"],
        text_hash,
        passages,
        np.array(vectors),
        links,
        lang,
        publisher,
        site,
        date=datetime.date.fromordinal(record["day"]) if record["day"] else None,
        confirmed=record["confirmed"],
        pictures=pictures,
        points={space: np.array(own) for space, own in points.items()},
    )


def conditions(filters: Filters | None, only_confirmed: bool = False) -> list[Json]:
    found: list[Json] = [{"term": {"confirmed": True}}] * only_confirmed
    if filters and filters.langs:
        found.append({"terms": {"lang": filters.langs}})
    if filters and filters.publishers:
        found.append({"terms": {"by": [digest(name) for name in filters.publishers]}})
    if filters and (filters.since or filters.until):
        found.append({"range": {"day": dict(zip(("gte", "lte"), filters.days, strict=True))}})
    if filters and filters.blocked:
        found.append({"bool": {"must_not": {"terms": {"site": filters.blocked}}}})
    return found


def _hex(vector: Array) -> str:
    return vector.tobytes().hex()


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _bytes(text: str) -> bytes:
    return base64.b64decode(text + "==")  # Elasticsearch 8 leaves the padding out.


def _packed(parts: Sequence[Any]) -> str:
    return _text(b"".join(struct.pack("<I", len(part)) + part for part in parts))


def _unpacked(text: str) -> Iterator[bytes]:
    data, at = _bytes(text), 0
    while at < len(data):
        end = at + 4 + struct.unpack_from("<I", data, at)[0]
        yield data[at + 4 : end]
        at = end
