"""What an index holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from dejacheck.engine.arguments import Day, Names, make_request
from dejacheck.engine.handle import Handle, through_a_switch
from dejacheck.indexer.drafts import CHECKS, POSTS, Kind
from dejacheck.indexer.indexer import LOADING, UPDATED
from dejacheck.indexer.publishers import Publishers
from dejacheck.progress import in_batches
from dejacheck.records import FactCheck, StoredPost
from dejacheck.rerank.shipped import ranker_origin

_RECORDS_AT_ONCE = 1000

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


class Browsing(Handle):
    @through_a_switch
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

    def count(self) -> int:
        generation = self.generation()
        return generation.checks.count() if generation else 0

    @through_a_switch
    def get(self, id: str) -> FactCheck | None:
        generation = self.generation()
        document = generation and generation.checks.documents([id]).get(id)
        return FactCheck.model_validate_json(document) if document else None

    @through_a_switch
    def picture(self, id: str, number: int = 0) -> bytes | None:
        """The index's own JPEG of a fact-check's picture, by its place in `images`."""
        generation = self.generation()
        if not (entry := generation and generation.checks.entries([id]).get(id)):
            return None
        wanted = FactCheck.model_validate_json(entry.document).images[number : number + 1]
        return next((picture.copy for picture in entry.pictures if picture.source in wanted), None)

    @through_a_switch
    def newest(
        self, count: int = 10, skip: int = 0, *, lang: Names = (), publisher: Names = (), since: Day = None
    ) -> list[FactCheck]:
        """By date, with the undated last."""
        filters = make_request(1, False, lang, publisher, since, None).filters
        if not (generation := self.generation()):
            return []
        filters = filters.model_copy(update={"blocked": Publishers.of(generation).blocked})
        return list(map(FactCheck.model_validate_json, generation.checks.newest(filters, count, skip)))

    def publishers(self) -> Publishers:
        return Publishers.of(self.existing())

    def export(self) -> Iterator[FactCheck]:
        """Every fact-check, in the order first added. Never a post."""
        return self._exported(CHECKS, FactCheck)

    def export_posts(self) -> Iterator[StoredPost]:
        return self._exported(POSTS, StoredPost)

    def _exported(self, kind: Kind, shape: type[Exported]) -> Iterator[Exported]:
        collection = kind.collection(self.existing())
        for ids in in_batches(collection.ids(), _RECORDS_AT_ONCE):
            documents = collection.documents(ids)
            for record in (shape.model_validate_json(documents[id]) for id in ids if id in documents):
                entries = collection.entries([record.id]).values() if record.images else ()
                copies = tuple(picture.as_copy() for entry in entries for picture in entry.pictures)
                yield record.model_copy(update={"copies": copies}) if copies else record
