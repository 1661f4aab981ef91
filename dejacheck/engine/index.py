"""The public face: one object that the command line and programs both call."""

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from tempfile import TemporaryDirectory
from types import TracebackType
from typing import Any, Self, TypeVar

from dejacheck.analysis.layout import post_layout
from dejacheck.analysis.passage import has_words
from dejacheck.engine.settings import new_settings, rebuilt_settings
from dejacheck.errors import BusyError, InputError, ModelError, StoreError
from dejacheck.folders import default_location
from dejacheck.indexer.analyst import Analyst
from dejacheck.indexer.copying import copy_into
from dejacheck.indexer.decisions import confirm, decide
from dejacheck.indexer.drafts import CHECKS, POSTS, Kind
from dejacheck.indexer.indexer import LOADING, UPDATED, AddReport, Indexer
from dejacheck.indexer.intake import Records, take_in
from dejacheck.indexer.publishers import Publishers
from dejacheck.indexer.rebuilding import Rebuilder
from dejacheck.indexer.subscriptions import Subscriptions
from dejacheck.models.names import DEFAULT_MODEL, full_name
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import Answer, FactCheck, Filters, Post, PostsAnswer, StoredPost, parse
from dejacheck.rerank.evidence import ClaimEvidence, evidence_of
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import EMPTY_INDEX, Matcher, status_of
from dejacheck.rerank.reverse import NO_POSTS, posts_covered
from dejacheck.rerank.shipped import ranker_origin
from dejacheck.sources.access import OWN, Access
from dejacheck.sources.items import Problem
from dejacheck.sources.reading import Reading, ReadOptions
from dejacheck.sources.subscription import Subscription, subscribed
from dejacheck.store.location import open_store
from dejacheck.store.protocol import Generation, Settings
from dejacheck.tips.triage import Triage, triage

MAX_HITS = 1000
_POSTS_AT_ONCE = 64
_WAIT_TO_SWITCH = 3600
_CLUSTER_HITS = 3
_RECORDS_AT_ONCE = 1000

Day = datetime.date | str | None
Names = str | Sequence[str]
Image = str | bytes | os.PathLike[str]
Images = Image | Sequence[Image]
Exported = TypeVar("Exported", FactCheck, StoredPost)


@dataclass(frozen=True)
class Info:
    location: str
    factchecks: int = 0
    posts: int = 0
    pictures: int = 0
    languages: Mapping[str, int] = field(default_factory=dict)
    model: str | None = None
    picture_model: str | None = None
    ranker: str | None = None
    """"fitted" for this model, "general", or "trained" on this index."""
    complete: bool = True
    updated: str | None = None
    bytes: int = 0


class Index:
    """Fact-checks, and optionally posts, at one location. Safe to share between threads."""

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        model: str | None = None,
        wait: float = 10,
        picture_model: str | None = None,
    ):
        """The models are those of a new index. `wait` is the seconds to wait for a writer."""
        self.store = open_store(str(location or default_location()))
        self.location = self.store.location
        self._model = full_name(model) if model else None
        self._picture_model = full_name(picture_model) if picture_model else None
        self._wait = wait
        self._matcher: Matcher | None = None
        self.generation()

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

    def publishers(self) -> Publishers:
        return Publishers.of(self.existing())

    def set_publishers(self, *, trust: Names = (), block: Names = (), forget: Names = ()) -> Publishers:
        """Each is a site, such as "example.org", and covers its subdomains."""
        with self.writing() as generation:
            changed = Publishers.of(generation).changed(
                _listed(trust), _listed(block), _listed(forget), generation.checks.sites()
            )
            changed.save(generation)
        return changed

    def search(
        self, post: str | Post | Mapping[str, Any] = "", k: int = 10, *, images: Images = (), **options: Any
    ) -> Answer:
        """The fact-checks that cover one post. Takes the options of `search_many`."""
        return next(self.search_many([as_post(post, images)], k, **options))

    def search_many(
        self,
        posts: Iterable[str | Post | Mapping[str, Any]],
        k: int = 10,
        *,
        all: bool = False,
        lang: Names = (),
        publisher: Names = (),
        since: Day = None,
        until: Day = None,
        access: Access = OWN,
    ) -> Iterator[Answer]:
        """An answer for each post, in order. `all` keeps weak hits too. `access` limits where pictures
        may be."""
        request = _request(k, all, lang, publisher, since, until)
        if isinstance(posts, str):
            raise InputError("search_many takes a list of posts. For one, call search.")
        yield from self._answers(posts, request, access)

    def evidence(
        self, claims: Names, k: int = 5, *, as_of: Day = None, lang: Names = (), publisher: Names = ()
    ) -> list[ClaimEvidence]:
        """Passages for each claim. `as_of` hides fact-checks that are later, changed later or undated,
        and what people confirmed."""
        request = replace(
            _request(k, False, lang, publisher, None, as_of), through_posts=not as_of, as_it_was=True
        )
        listed = _listed(claims)
        return list(map(evidence_of, listed, self._answers(listed, request, OWN)))

    def cluster(
        self,
        posts: Iterable[str | Post | Mapping[str, Any] | Problem],
        *,
        access: Access = OWN,
        progress: Progress = silent,
    ) -> Triage:
        """An answer for each post, and the posts grouped by claim."""
        given = [post if isinstance(post, Problem) else as_post(post) for post in posts]
        if matcher := self.matcher():
            return triage(matcher, given, Request(_CLUSTER_HITS), access, progress)
        # Tips can be grouped before there is any fact-check.
        with (
            TemporaryDirectory() as folder,
            Index(folder, self._model, picture_model=self._picture_model) as empty,
        ):
            empty.add(())
            return empty.cluster(given, access=access, progress=progress)

    def search_posts(
        self,
        factcheck: str | FactCheck | Mapping[str, Any],
        k: int = 10,
        *,
        all: bool = False,
        lang: Names = (),
        since: Day = None,
        until: Day = None,
    ) -> PostsAnswer:
        """The stored posts that a fact-check, or a claim, covers."""
        request = _request(k, all, lang, (), since, until)
        check = parse(FactCheck, {"claim": factcheck} if isinstance(factcheck, str) else factcheck)
        if not (matcher := self.matcher()):
            return PostsAnswer(id=check.id or None, status="not_found", warnings=(NO_POSTS,), hits=())
        return posts_covered(matcher, check, request)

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

    def get(self, id: str) -> FactCheck | None:
        generation = self.generation()
        document = generation and generation.checks.documents([id]).get(id)
        return FactCheck.model_validate_json(document) if document else None

    def picture(self, id: str, number: int = 0) -> bytes | None:
        """The index's own JPEG of a fact-check's picture, by its place in `images`."""
        generation = self.generation()
        if not (entry := generation and generation.checks.entries([id]).get(id)):
            return None
        wanted = FactCheck.model_validate_json(entry.document).images[number : number + 1]
        return next((picture.copy for picture in entry.pictures if picture.source in wanted), None)

    def newest(
        self, count: int = 10, skip: int = 0, *, lang: Names = (), publisher: Names = (), since: Day = None
    ) -> list[FactCheck]:
        """By date, with the undated last."""
        filters = _request(1, False, lang, publisher, since, None).filters
        if not (generation := self.generation()):
            return []
        filters = filters.model_copy(update={"blocked": Publishers.of(generation).blocked})
        return list(map(FactCheck.model_validate_json, generation.checks.newest(filters, count, skip)))

    def count(self) -> int:
        generation = self.generation()
        return generation.checks.count() if generation else 0

    def remove(self, ids: Names, *, posts: bool = False) -> list[str]:
        """Erase fact-checks, or stored posts. Returns the ids that were there."""
        self.existing()
        with self.writing() as generation:
            kind = POSTS if posts else CHECKS
            if present := list(kind.collection(generation).documents(_listed(ids))):
                Indexer(Analyst(generation), kind).remove(present)
        if present and posts:
            # A half-built generation holds its own copy. If its builder is still at work, that will erase it.
            with suppress(BusyError), self.store.lock(0, "successor"):
                self.store.discard_successor()
        return present

    def export(self) -> Iterator[FactCheck]:
        """Every fact-check, in the order first added. Never a post."""
        return self._exported(CHECKS, FactCheck)

    def export_posts(self) -> Iterator[StoredPost]:
        return self._exported(POSTS, StoredPost)

    def info(self) -> Info:
        if not (generation := self.generation()):
            return Info(self.location)
        notes = generation.notes([LOADING, UPDATED])
        return Info(
            location=self.location,
            factchecks=generation.checks.count(),
            posts=generation.posts.count(),
            pictures=generation.checks.picture_count(),
            picture_model=generation.settings.picture_model,
            languages=generation.checks.languages(),
            model=generation.settings.model,
            ranker=ranker_origin(generation.settings),
            complete=LOADING not in notes,
            updated=notes.get(UPDATED),
            bytes=self.store.size_in_bytes(),
        )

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
            rebuilder.catch_up()
            with self.store.lock(max(self._wait, _WAIT_TO_SWITCH), "all"):
                self.existing()  # So that the store forgets what it had cached.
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

    def close(self) -> None:
        self._matcher = None
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    # What follows serves evaluation and training, and may change.

    def generation(self) -> Generation | None:
        generation = self.store.current()
        for option, wanted in (("model", self._model), ("picture-model", self._picture_model)):
            if generation and wanted not in (
                None,
                own := getattr(generation.settings, option.replace("-", "_")),
            ):
                raise ModelError(
                    f"The index at {self.location} was built with {own}, "
                    f"not {wanted}. To move it, run `dejacheck reindex --{option} {wanted}`."
                )
        return generation

    def matcher(self) -> Matcher | None:
        generation = self.generation()
        matcher = self._matcher
        if matcher is None or matcher.generation is not generation:
            matcher = self._matcher = Matcher(generation) if generation else None
        return matcher

    @contextmanager
    def rebuilding(self) -> Iterator[Generation]:
        """Keeps other writers out while a successor to the current generation is built."""
        self.existing()
        with self.store.lock(self._wait, "successor"), self.store.lock(self._wait, "all"):
            yield self.existing()

    def build_successor(self, settings: Settings, progress: Progress) -> Generation:
        current, successor = self.existing(), self.store.successor(settings)
        Rebuilder(current, Analyst(successor)).run(progress)
        return successor

    def existing(self) -> Generation:
        if generation := self.generation():
            return generation
        raise StoreError(f"There is no index at {self.location}. Make one with `dejacheck index FILE`.")

    def _answers(
        self, posts: Iterable[str | Post | Mapping[str, Any]], request: Request, access: Access
    ) -> Iterator[Answer]:
        for batch in in_batches(map(as_post, posts), _POSTS_AT_ONCE):
            if matcher := self.matcher():
                yield from self._through_a_switch(matcher, batch, request, access)
                continue
            for post in batch:
                readable = bool(post.images) or any(
                    has_words(layout.text) for layout in post_layout(post.text)
                )
                yield Answer(id=post.id, status=status_of([], readable), warnings=(EMPTY_INDEX,), hits=())

    def _through_a_switch(
        self, matcher: Matcher, posts: list[Post], request: Request, access: Access
    ) -> Iterator[Answer]:
        """A reindex may end, and delete its old generation, in the middle of a search."""
        done = 0
        try:
            for _, answer in matcher.answers(posts, request, access):
                yield answer
                done += 1
        except StoreError:
            if self.generation() is matcher.generation:
                raise
            yield from self._answers(posts[done:], request, access)

    def _add(self, kind: Kind, given: Records, options: ReadOptions, progress: Progress) -> AddReport:
        records, total = take_in(given, Reading("", kind.record, options))
        with self.writing() as generation:
            return Indexer(Analyst(generation), kind).add(records, total, progress)

    @contextmanager
    def writing(self) -> Iterator[Generation]:
        """For changing records. Makes the index if there is none."""
        if not self.generation():
            settings = new_settings(self._model or DEFAULT_MODEL, self._picture_model)
            with self.store.lock(self._wait, "successor"):
                if not self.generation():
                    self.store.promote(self.store.successor(settings))
        with self.store.lock(self._wait):
            yield self.existing()

    def _exported(self, kind: Kind, shape: type[Exported]) -> Iterator[Exported]:
        collection = kind.collection(self.existing())
        for ids in in_batches(collection.ids(), _RECORDS_AT_ONCE):
            documents = collection.documents(ids)
            for record in (shape.model_validate_json(documents[id]) for id in ids if id in documents):
                entries = collection.entries([record.id]).values() if record.images else ()
                copies = tuple(picture.as_copy() for entry in entries for picture in entry.pictures)
                yield record.model_copy(update={"copies": copies}) if copies else record


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def as_post(post: str | Post | Mapping[str, Any], images: Images = ()) -> Post:
    given = parse(Post, {"text": post} if isinstance(post, str) else post)
    if not images:
        return given
    return parse(Post, {**dict(given), "images": given.images + parse(Post, {"images": images}).images})


def _request(k: int, weak_too: bool, lang: Names, publisher: Names, since: Day, until: Day) -> Request:
    if not 1 <= k <= MAX_HITS:
        raise InputError(f"k must be from 1 to {MAX_HITS}.")
    return Request(
        k, weak_too, parse(Filters, {"langs": lang, "publishers": publisher, "since": since, "until": until})
    )
