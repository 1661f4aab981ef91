"""The public face: the one object that every interface calls. This file has the calls that change it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from dejacheck.engine.arguments import Names, as_list, as_post
from dejacheck.engine.browsing import Browsing
from dejacheck.engine.settings import rebuilt_settings
from dejacheck.engine.verifying import Verifying
from dejacheck.errors import BusyError, InputError
from dejacheck.indexer.analyst import Analyst
from dejacheck.indexer.copying import copy_into
from dejacheck.indexer.decisions import confirm, decide
from dejacheck.indexer.drafts import CHECKS, POSTS, Kind
from dejacheck.indexer.indexer import AddReport, Indexer
from dejacheck.indexer.intake import Records, take_in
from dejacheck.indexer.publishers import Publishers
from dejacheck.indexer.rebuilding import Rebuilder
from dejacheck.indexer.subscriptions import Subscriptions
from dejacheck.progress import Progress, silent
from dejacheck.records import Post
from dejacheck.sources.access import OWN, Access
from dejacheck.sources.reading import Reading, ReadOptions
from dejacheck.sources.subscription import Subscription, subscribed

_WAIT_TO_SWITCH = 3600


class Index(Verifying, Browsing):
    """Fact-checks, and optionally posts, at one location. Safe to share between threads."""

    def add(self, records: Records, *, progress: Progress = silent, **options: Any) -> AddReport:
        """Add or update fact-checks: a file, folder or address, a mapping or FactCheck, or any number
        of these.

        The options are those of ReadOptions.
        """
        return self._add(CHECKS, records, ReadOptions(**options), progress)

    def add_posts(self, posts: Records, *, progress: Progress = silent, **options: Any) -> AddReport:
        """Store posts, each with any `factchecks` that a person confirmed for it and any `label`."""
        return self._add(POSTS, posts, ReadOptions(**options), progress)

    def pull(
        self, *sources: str | Subscription, full: bool = False, progress: Progress = silent
    ) -> AddReport:
        """Fetch what is new in these sources, and remember them. With none, in every remembered one."""
        known = {each.name: each for each in self.subscriptions.all()}
        chosen = [known.get(each) or subscribed(each) if isinstance(each, str) else each for each in sources]
        return self.subscriptions.pull(chosen, full, progress)

    @property
    def subscriptions(self) -> Subscriptions:
        return Subscriptions(self.writing, self.generation)

    def set_publishers(self, *, trust: Names = (), block: Names = (), forget: Names = ()) -> Publishers:
        """Each is a site, such as "example.org", and covers its subdomains."""
        with self.writing() as generation:
            changed = Publishers.of(generation).changed(
                as_list(trust), as_list(block), as_list(forget), generation.checks.sites()
            )
            changed.save(generation)
        return changed

    def confirm(self, post_id: str, factcheck_id: str, *, undo: bool = False) -> None:
        """Record, or take back, that a fact-check covers a stored post."""
        self.existing()
        with self.writing() as generation:
            confirm(generation, post_id, factcheck_id, undo)

    def feedback(
        self, post: str | Post | Mapping[str, Any], factcheck_id: str, same: bool, *, access: Access = OWN
    ) -> str:
        """Store a post with a person's decision on one fact-check. Returns the stored post's id."""
        if not self.get(factcheck_id):
            raise InputError(f"No fact-check has the id {factcheck_id!r}.")
        with self.writing() as generation:
            return decide(generation, as_post(post), factcheck_id, same, access)

    def remove(self, ids: Names, *, posts: bool = False) -> list[str]:
        """Erase fact-checks, or stored posts. Returns the ids that were there."""
        self.existing()
        with self.writing() as generation:
            kind = POSTS if posts else CHECKS
            if present := list(kind.collection(generation).documents(as_list(ids))):
                Indexer(Analyst(generation), kind).remove(present)
        if present and posts:
            # A half-built generation holds its own copy. If its builder is still at work, that will erase it.
            with suppress(BusyError), self.store.lock(0, "successor"):
                self.store.discard_successor()
        return present

    def reindex(
        self, model: str | None = None, *, picture_model: str | None = None, progress: Progress = silent
    ) -> list[str]:
        """Rebuild from the stored records, with other models if given. Searches and writes go on meanwhile.

        Returns a warning for each picture that could not be read.
        """
        self.existing()
        with self.store.lock(self._wait, "successor"):
            current = self.existing()
            successor = self.store.successor(rebuilt_settings(current.settings, model, picture_model))
            rebuilder = Rebuilder(current, Analyst(successor))
            rebuilder.run(progress)
            self.existing()
            rebuilder.catch_up()
            with self.store.lock(max(self._wait, _WAIT_TO_SWITCH), "all"):
                self.existing()  # So that the store learns what was written.
                rebuilder.catch_up()
                self.store.promote(successor)
            self._model = self._picture_model = None
        return rebuilder.warnings

    def copy(self, location: str | os.PathLike[str], *, progress: Progress = silent) -> "Index":
        """Copy the whole index to an empty place, in either store. Other writers wait meanwhile."""
        target = Index(location, wait=self._wait)
        if target.count():
            raise InputError(f"The index at {target.location} holds records. Copy to an empty place.")
        self.existing()
        with (
            self.store.lock(self._wait, "all"),
            target.store.lock(self._wait, "successor"),
            target.store.lock(self._wait, "all"),
        ):
            copy_into(target.store, self.existing(), progress)
        return target

    def _add(self, kind: Kind, given: Records, options: ReadOptions, progress: Progress) -> AddReport:
        records, total = take_in(given, Reading("", kind.record, options))
        with self.writing() as generation:
            return Indexer(Analyst(generation), kind).add(records, total, progress)
