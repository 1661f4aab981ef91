"""The public face: one object that the command line and programs both call."""

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from dejacheck.analysis.analyser import analyse
from dejacheck.analysis.layout import check_layout, post_layout
from dejacheck.analysis.passage import Passage, has_words
from dejacheck.errors import InputError, ModelError, StoreError
from dejacheck.folders import cache_folder, default_location
from dejacheck.indexer.drafts import CHECKS, POSTS, Kind
from dejacheck.indexer.indexer import LOADING, UPDATED, AddReport, Indexer
from dejacheck.indexer.intake import Records, take_in
from dejacheck.models.encoder import TextEncoder, load_encoder
from dejacheck.models.names import DEFAULT_MODEL, full_name
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import Answer, FactCheck, Filters, Post, PostsAnswer, StoredPost, digest, parse
from dejacheck.rerank.matcher import EMPTY_INDEX, Matcher, Request, status_of
from dejacheck.rerank.reverse import NO_POSTS, posts_covered
from dejacheck.rerank.shipped import default_adapter, ranker_origin, shipped_version
from dejacheck.store.location import open_store
from dejacheck.store.protocol import Generation, Settings, Weights

SAMPLE = Path(__file__).with_name("sample") / "factchecks.jsonl"
MAX_HITS = 1000
_POSTS_AT_ONCE = 64
_RECORDS_AT_ONCE = 1000

Day = datetime.date | str | None
Names = str | Sequence[str]


@dataclass(frozen=True)
class Info:
    location: str
    factchecks: int = 0
    posts: int = 0
    languages: Mapping[str, int] = field(default_factory=dict)
    model: str | None = None
    ranker: str | None = None
    """"fitted" for this model, "general", or "trained" on this index."""
    complete: bool = True
    updated: str | None = None
    bytes: int = 0


class Index:
    """Fact-checks, and optionally posts, at one location. Safe to share between threads."""

    def __init__(
        self, location: str | os.PathLike[str] | None = None, model: str | None = None, wait: float = 10
    ):
        """`model` chooses the text model of a new index. `wait` is the seconds to wait for a writer."""
        self.location = str(location or default_location())
        self.store = open_store(self.location)
        self._model = full_name(model) if model else None
        self._wait = wait
        self._matcher: Matcher | None = None
        self.generation()

    def add(self, records: Records, *, progress: Progress = silent) -> AddReport:
        """Add or update fact-checks: a file or folder, a mapping or FactCheck, or any number of these."""
        return self._add(CHECKS, records, progress)

    def add_posts(self, posts: Records, *, progress: Progress = silent) -> AddReport:
        """Store posts, each with any `factchecks` that a person confirmed for it and any `label`."""
        return self._add(POSTS, posts, progress)

    def search(self, post: str | Post | Mapping[str, Any], k: int = 10, **options: Any) -> Answer:
        """The fact-checks that cover one post. Takes the options of `search_many`."""
        return next(self.search_many([post], k, **options))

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
    ) -> Iterator[Answer]:
        """An answer for each post, in order. `all` keeps weak hits too."""
        request = _request(k, all, lang, publisher, since, until)
        if isinstance(posts, str):
            raise InputError("search_many takes a list of posts. For one, call search.")
        for given in in_batches(posts, _POSTS_AT_ONCE):
            batch = [parse(Post, {"text": post} if isinstance(post, str) else post) for post in given]
            if matcher := self.matcher():
                for post, passages in zip(batch, self.analyse_posts(batch, matcher.generation), strict=True):
                    yield matcher.answer(post, passages, request)
                continue
            for post in batch:
                readable = any(has_words(layout.text) for layout in post_layout(post.text))
                yield Answer(id=post.id, status=status_of([], readable), warnings=(EMPTY_INDEX,), hits=())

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
        [passages] = analyse(self.encoder(matcher.generation), [check_layout(check)[:1]], "document")
        return posts_covered(matcher, check, passages, request)

    def confirm(self, post_id: str, factcheck_id: str, *, undo: bool = False) -> None:
        """Record, or take back, that a fact-check covers a stored post."""
        with self.store.lock(self._wait):
            generation = self.existing()
            document = generation.posts.documents([post_id]).get(post_id)
            if not document:
                raise InputError(f"No stored post has the id {post_id!r}.")
            post = StoredPost.model_validate_json(document)
            if undo and factcheck_id not in post.factchecks:
                raise InputError(f"Post {post_id!r} is not confirmed for {factcheck_id!r}.")
            others = tuple(id for id in post.factchecks if id != factcheck_id)
            changed = post.model_copy(update={"factchecks": others if undo else (*others, factcheck_id)})
            if not undo and not generation.checks.documents([factcheck_id]):
                raise InputError(f"No fact-check has the id {factcheck_id!r}.")
            self._indexer(generation).add(POSTS, [changed], 1, silent)

    def remove(self, ids: Names, *, posts: bool = False) -> list[str]:
        """Erase fact-checks, or stored posts. Returns the ids that were there."""
        with self.store.lock(self._wait):
            generation = self.existing()
            collection = generation.posts if posts else generation.checks
            present = list(collection.documents([ids] if isinstance(ids, str) else list(ids)))
            if present and posts:
                self.store.discard_successor()  # A half-built generation holds its own copy.
            if present:
                self._indexer(generation).remove(POSTS if posts else CHECKS, present)
        return present

    def export(self) -> Iterator[FactCheck]:
        """Every fact-check, in the order first added. Never a post."""
        return map(FactCheck.model_validate_json, self._documents(CHECKS))

    def export_posts(self) -> Iterator[StoredPost]:
        return map(StoredPost.model_validate_json, self._documents(POSTS))

    def info(self) -> Info:
        if not (generation := self.generation()):
            return Info(self.location)
        return Info(
            location=self.location,
            factchecks=generation.checks.count(),
            posts=generation.posts.count(),
            languages=generation.checks.languages(),
            model=generation.settings.model,
            ranker=ranker_origin(generation.settings),
            complete=not generation.note(LOADING),
            updated=generation.note(UPDATED),
            bytes=self.store.size_in_bytes(),
        )

    def reindex(self, model: str | None = None, *, progress: Progress = silent) -> None:
        """Rebuild from the stored records, with another model if given. Searches go on meanwhile."""
        with self.rebuilding() as current:
            settings = _new_settings(full_name(model) if model else current.settings.model)
            if settings.fingerprint == current.settings.fingerprint and current.settings.before_training:
                settings = replace(current.settings, model=settings.model)
            self.store.promote(self.build_successor(settings, progress))
            self._model = None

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
        if generation and self._model not in (None, generation.settings.model):
            raise ModelError(
                f"The index at {self.location} was built with {generation.settings.model}, "
                f"not {self._model}. To move it, run `dejacheck reindex --model {self._model}`."
            )
        return generation

    def matcher(self) -> Matcher | None:
        generation = self.generation()
        if self._matcher is None or self._matcher.generation is not generation:
            self._matcher = Matcher(generation) if generation else None
        return self._matcher

    def encoder(self, generation: Generation) -> TextEncoder:
        encoder = load_encoder(generation.settings.model)
        if encoder.spec.fingerprint != generation.settings.fingerprint:
            raise ModelError(
                f"{generation.settings.model} has changed since the index was built. Run `dejacheck reindex`."
            )
        return encoder

    def analyse_posts(self, posts: Sequence[Post], generation: Generation) -> list[list[Passage]]:
        return analyse(self.encoder(generation), [post_layout(post.text) for post in posts], "query")

    @contextmanager
    def rebuilding(self) -> Iterator[Generation]:
        """Keeps other writers out while a successor to the current generation is built."""
        self.existing()
        with self.store.lock(self._wait):
            yield self.existing()

    def build_successor(self, settings: Settings, progress: Progress) -> Generation:
        current, successor = self.existing(), self.store.successor(settings)
        self._indexer(successor).copy_from(current, progress)
        return successor

    def existing(self) -> Generation:
        if generation := self.generation():
            return generation
        raise StoreError(f"There is no index at {self.location}. Make one with `dejacheck index FILE`.")

    def _indexer(self, generation: Generation) -> Indexer:
        return Indexer(generation, lambda: self.encoder(generation))

    def _add(self, kind: Kind, given: Records, progress: Progress) -> AddReport:
        records, total = take_in(given, kind)
        with self.store.lock(self._wait):
            if not self.generation():
                self.store.promote(self.store.successor(_new_settings(self._model or DEFAULT_MODEL)))
            return self._indexer(self.existing()).add(kind, records, total, progress)

    def _documents(self, kind: Kind) -> Iterator[str]:
        collection = kind.collection(self.existing())
        for ids in in_batches(collection.ids(), _RECORDS_AT_ONCE):
            documents = collection.documents(ids)
            yield from (documents[id] for id in ids if id in documents)


def _new_settings(model: str) -> Settings:
    spec = load_encoder(model).spec
    return Settings(model, spec.fingerprint, Weights(default_adapter(spec)))


def _request(k: int, weak_too: bool, lang: Names, publisher: Names, since: Day, until: Day) -> Request:
    if not 1 <= k <= MAX_HITS:
        raise InputError(f"k must be from 1 to {MAX_HITS}.")
    return Request(
        k, weak_too, parse(Filters, {"langs": lang, "publishers": publisher, "since": since, "until": until})
    )


def demo_index(model: str | None = None) -> Index:
    """The bundled sample, indexed on first use."""
    name = full_name(model or DEFAULT_MODEL)
    version = digest(name, SAMPLE.read_text(encoding="utf-8"), shipped_version())
    index = Index(cache_folder() / "demo" / version, name, wait=600)
    if not index.info().factchecks:
        index.add(SAMPLE)
    return index
