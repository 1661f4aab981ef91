"""Requests to the cluster. An answer that is not whole is an error, so that it never passes for "not
found"."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

import elasticsearch
from elasticsearch import ApiError, Elasticsearch, TransportError
from elasticsearch.serializer import NdjsonSerializer, OrjsonSerializer

from dejacheck.errors import InputError, StoreError
from dejacheck.store.elastic.address import Address

Json = dict[str, Any]
Result = TypeVar("Result")

_PASSING = (429, 502, 503, 504)
_READ_PAUSES = (0.1, 0.5)
_WRITE_PAUSES = (0.2, 0.5, 1, 2, 4, 8, 15, 30)
_WRITE_SECONDS = 120
_BULK_BYTES = 8_000_000
_READ_PARTS = ["error", "status", "timed_out", "_shards", "aggregations", "hits.total"]
_READ_PARTS += ["hits.hits._score", "hits.hits.fields", "hits.hits.sort"]
_ADVICE = {
    401: "Set DEJACHECK_ES_API_KEY, or DEJACHECK_ES_USER and DEJACHECK_ES_PASSWORD",
    403: "Its user needs the privileges read, write and manage on this name, and on those that start with it",
}

logging.getLogger("elastic_transport").addHandler(logging.NullHandler())


class Missing(StoreError):
    """The index or the document is not there."""


class _Passing(Exception):
    """A fault that a later try may not meet."""


class _FastLines(NdjsonSerializer, OrjsonSerializer):
    mimetype = "application/x-ndjson"


class Cluster:
    def __init__(self, address: Address) -> None:
        self.address = address
        try:
            self.client = Elasticsearch(
                **address.client_options(),
                request_timeout=float(os.environ.get("DEJACHECK_ES_TIMEOUT", 10)),
                retry_on_status=(),
                connections_per_node=32,
                meta_header=False,
                serializers={"application/json": OrjsonSerializer(), "application/x-ndjson": _FastLines()},
            )
        except (ValueError, OSError) as error:
            raise InputError(f"The settings for Elasticsearch cannot be used: {error}") from None
        self._patient = self.client.options(request_timeout=_WRITE_SECONDS)

    def read(self, request: Callable[[Elasticsearch], Result]) -> Result:
        return self._trying(lambda: request(self.client), _READ_PAUSES)

    def write(self, request: Callable[[Elasticsearch], Result]) -> Result:
        """Only for requests that may be sent twice."""
        return self._trying(lambda: request(self._patient), _WRITE_PAUSES)

    def search(self, index: str, bodies: Sequence[Json], exact_scores: bool = False) -> list[Json]:
        """All in one round trip."""
        header: Json = {"allow_partial_search_results": False}
        if exact_scores:
            header["search_type"] = "dfs_query_then_fetch"
        lines = [line for body in bodies for line in (header, {"track_total_hits": False} | body)]
        kept = ",".join(f"responses.{part}" for part in _READ_PARTS)

        def request(client: Elasticsearch) -> list[Json]:
            replies = client.msearch(index=index, searches=lines, filter_path=kept)["responses"]
            for reply in replies:
                self._require_no_error(reply)
                if reply["timed_out"] or reply["_shards"]["successful"] < reply["_shards"]["total"]:
                    raise _Passing("some of its shards did not answer")
            return replies

        return self.read(request) if bodies else []

    def documents(self, index: str, ids: Sequence[str], fields: Sequence[str] | bool = True) -> list[Json]:
        """Those that exist, as of now and not as of the last refresh."""
        return self.each_of(lambda client: client.mget(index=index, ids=ids, source=fields)) if ids else []

    def each_of(self, request: Callable[[Elasticsearch], Any]) -> list[Json]:
        def checked(client: Elasticsearch) -> list[Json]:
            replies = request(client)["docs"]
            for reply in replies:
                self._require_no_error(reply)
            return [reply for reply in replies if reply["found"]]

        return self.read(checked)

    def bulk(self, index: str, changes: Mapping[str, Json | None]) -> None:
        """Writes each document, or deletes it for None. Only those that were turned away are sent again."""
        for chunk in _chunks(changes):

            def request(client: Elasticsearch, waiting: dict[str, bytes] = chunk) -> None:
                reply = client.bulk(
                    index=write_alias(index),
                    require_alias=True,
                    operations=cast(Any, list(waiting.values())),
                    timeout="30s",
                    filter_path="items.*.status,items.*.error",
                )
                results = [next(iter(item.values())) for item in reply["items"]]
                for id, result in zip(list(waiting), results, strict=True):
                    if "error" not in result:
                        del waiting[id]
                for result in results:
                    self._require_no_error(result)

            self.write(request)

    def _require_no_error(self, reply: Json) -> None:
        if error := reply.get("error"):
            cause = (error.get("root_cause") or [error])[0]
            reason = f"{cause.get('type')}: {cause.get('reason')}"[:300]
            if cause.get("type") == "index_not_found_exception":
                raise Missing(f"The index at {self.address} is gone.")
            if reply.get("status", 503) >= 500 or reply["status"] == 429:
                raise _Passing(reason)
            raise StoreError(f"Elasticsearch at {self.address} refused a request ({reason}).")

    def _trying(self, request: Callable[[], Result], pauses: Sequence[float]) -> Result:
        for pause in (*pauses, None):
            try:
                return request()
            except (ApiError, TransportError, _Passing) as error:
                is_passing = isinstance(error, _Passing) or (
                    isinstance(error, ApiError) and error.meta.status in _PASSING
                )
                if pause is None or not is_passing:
                    raise self._explained(error) from None
                time.sleep(pause)
        raise AssertionError

    def _explained(self, error: Exception) -> StoreError:
        if isinstance(error, elasticsearch.UnsupportedProductError):
            return StoreError(f"{self.address.server} is not Elasticsearch 8 or 9.")
        if isinstance(error, elasticsearch.NotFoundError):
            return Missing(f"The index at {self.address} is gone.")
        if isinstance(error, elasticsearch.SSLError):
            reason = (
                "its certificate could not be verified, or it does not speak TLS. For your own "
                "authority, set DEJACHECK_ES_CA"
            )
        elif isinstance(error, elasticsearch.ConnectionTimeout):
            reason = "it did not answer in time"
        elif isinstance(error, elasticsearch.ConnectionError):
            reason = "it cannot be reached"
        elif isinstance(error, ApiError) and error.meta.status in _ADVICE:
            reason = f"it answered {error.meta.status}. {_ADVICE[error.meta.status]}"
        else:
            reason = str(error)[:300]
        return StoreError(f"Elasticsearch at {self.address} cannot be used: {reason}.")


def _chunks(changes: Mapping[str, Json | None]) -> Iterator[dict[str, bytes]]:
    dumps, size = OrjsonSerializer().dumps, 0
    chunk: dict[str, bytes] = {}
    for id, document in changes.items():
        lines = [{"delete": {"_id": id}}] if document is None else [{"index": {"_id": id}}, document]
        chunk[id] = b"\n".join(map(dumps, lines))
        if (size := size + len(chunk[id])) >= _BULK_BYTES:
            yield chunk
            chunk, size = {}, 0
    if chunk:
        yield chunk


def write_alias(index: str) -> str:
    """A write to a deleted index would make a new one. A write to its alias fails."""
    return f"{index}-writes"


def hits_of(reply: Json) -> list[Json]:
    """The reply's filter leaves out an empty list."""
    return reply.get("hits", {}).get("hits", [])
