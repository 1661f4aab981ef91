"""Locks for processes on any number of machines. Each is a document that its holder keeps renewing.

A process first writes its lease and then reads the others, so of two that clash, at least one sees the other.
"""

import logging
import random
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dejacheck.errors import BusyError, StoreError
from dejacheck.store.elastic.cluster import Cluster, Json
from dejacheck.store.protocol import Scope

LEASE_SECONDS = 60
"""A dead process's lease ends after this. The machines' clocks must agree to within half of it."""
_TURN_SECONDS = 4
_MOST_LEASES = 1000
_CLASHES: dict[Scope, tuple[Scope, ...]] = {
    "records": ("all",),
    "all": ("all", "records"),
    "successor": ("successor",),
}

log = logging.getLogger(__name__)


class _Lease:
    def __init__(self, scope: Scope) -> None:
        self.id, self.scope, self.until = secrets.token_hex(12), scope, 0.0
        self.is_lost = False


class Leases:
    def __init__(self, cluster: Cluster, index: str) -> None:
        self._cluster, self._index = cluster, index
        self._held = threading.local()

    def require(self) -> None:
        """A write that outlasted its lease may have gone to an index that was being replaced."""
        for lease in self._own():
            if lease.is_lost or time.time() > lease.until - LEASE_SECONDS / 2:
                raise StoreError(f"The lock on {self._cluster.address} was lost. Run the command again.")

    @contextmanager
    def holding(self, scope: Scope, wait: float) -> Iterator[None]:
        lease, done = _Lease(scope), threading.Event()
        renewing = threading.Thread(target=self._keep, args=(lease, done), daemon=True)
        try:
            self._acquire(lease, time.monotonic() + wait)
            renewing.start()
            self._own().append(lease)
            yield
        finally:
            done.set()
            if renewing.ident:
                renewing.join()
                self._own().remove(lease)
            with suppress(StoreError):  # It will run out by itself.
                self._withdraw(lease.id)

    def _acquire(self, lease: _Lease, deadline: float) -> None:
        told, since = False, time.monotonic()
        while True:
            self._renew(lease)
            if not (rivals := self._rivals(lease)):
                return
            # One that waits for writers keeps its place, or a stream of them would never let it in.
            # Now and then it gives way, or one long load would shut out every other writer.
            gives_way = time.monotonic() - since > _TURN_SECONDS
            if gives_way or any(rival["scope"] != "records" for rival in rivals):
                self._withdraw(lease.id)
            if gives_way:
                time.sleep(_TURN_SECONDS / 2)
                since = time.monotonic()
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"Another process is still writing to {self._cluster.address}. Try again when it is done."
                )
            if not told:
                log.info("Another process is writing to %s. Waiting for it.", self._cluster.address)
                told = True
            time.sleep(random.uniform(0.1, 0.5))

    def _rivals(self, lease: _Lease) -> list[Json]:
        reply = self._cluster.write(
            lambda client: client.search(
                index=self._index, size=_MOST_LEASES, allow_partial_search_results=False
            )
        )
        rivals = []
        for hit in reply["hits"]["hits"]:
            if hit["_source"]["until"] < time.time():
                self._withdraw(hit["_id"])
            elif hit["_id"] != lease.id and hit["_source"]["scope"] in _CLASHES[lease.scope]:
                rivals.append(hit["_source"])
        return rivals

    def _keep(self, lease: _Lease, done: threading.Event) -> None:
        while not done.wait(LEASE_SECONDS / 10):
            before = lease.until
            with suppress(StoreError):
                self._renew(lease)
            lease.is_lost |= time.time() > before

    def _renew(self, lease: _Lease) -> None:
        until = time.time() + LEASE_SECONDS
        document = {"scope": lease.scope, "until": until}
        self._cluster.write(
            lambda client: client.index(index=self._index, id=lease.id, document=document, refresh=True)
        )
        lease.until = until

    def _withdraw(self, id: str) -> None:
        self._cluster.read(
            lambda client: client.options(ignore_status=404).delete(index=self._index, id=id, refresh=True)
        )

    def _own(self) -> list[_Lease]:
        return vars(self._held).setdefault("leases", [])
