"""The questions that an index answers about posts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.layout import post_layout
from dejacheck.analysis.passage import has_words
from dejacheck.engine.arguments import Day, Images, Names, as_list, as_post, make_request
from dejacheck.engine.handle import Handle, through_a_switch
from dejacheck.errors import InputError, StoreError
from dejacheck.progress import Progress, silent
from dejacheck.records import Answer, FactCheck, Post, PostsAnswer, parse
from dejacheck.rerank.evidence import ClaimEvidence, evidence_of
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import EMPTY_INDEX, Matcher, in_workloads, status_of
from dejacheck.rerank.reverse import NO_POSTS, posts_covered
from dejacheck.rerank.reviewer import Reviewer
from dejacheck.sources.access import OWN, Access
from dejacheck.sources.items import Problem
from dejacheck.tips.triage import Triage, triage

_CLUSTER_HITS = 3

_Posts = Iterable[str | Post | Mapping[str, Any]]
Response = TypeVar("Response")


class Searching(Handle):
    def search(
        self, post: str | Post | Mapping[str, Any] = "", k: int = 10, *, images: Images = (), **options: Any
    ) -> Answer:
        """The fact-checks that cover one post. Takes the options of `search_many`."""
        return next(self.search_many([as_post(post, images)], k, **options))

    def search_many(
        self,
        posts: _Posts,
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
        request = make_request(k, all, lang, publisher, since, until)
        yield from self._answers(posts, request, access)

    def evidence(
        self, claims: Names, k: int = 5, *, as_of: Day = None, lang: Names = (), publisher: Names = ()
    ) -> list[ClaimEvidence]:
        """Passages for each claim. `as_of` hides fact-checks that are later, changed later or undated,
        and what people confirmed."""
        request = replace(
            make_request(k, False, lang, publisher, None, as_of), through_posts=not as_of, as_it_was=True
        )
        listed = as_list(claims)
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
        if self.generation():
            return self._triage(given, access, progress)
        # Tips can be grouped before there is any fact-check.
        with (
            TemporaryDirectory() as folder,
            Searching(folder, self._model, picture_model=self._picture_model) as empty,
            empty.writing(),
        ):
            return empty._triage(given, access, progress)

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
        request = make_request(k, all, lang, (), since, until)
        check = parse(FactCheck, {"claim": factcheck} if isinstance(factcheck, str) else factcheck)
        if not (matcher := self.matcher()):
            return PostsAnswer(id=check.id or None, status="not_found", warnings=(NO_POSTS,), hits=())
        return posts_covered(matcher, check, request)

    def _answers(self, posts: _Posts, request: Request, access: Access) -> Iterator[Answer]:
        def respond(matcher: Matcher, post: Post, analysis: Analysis) -> Answer:
            answer = matcher.answer(post, analysis, request)
            return (
                Reviewer(matcher, self.consultant)(post, analysis, answer, request)
                if self.consultant
                else answer
            )

        return self._for_each(posts, access, respond, lambda answer: answer)

    def _for_each(
        self,
        posts: _Posts,
        access: Access,
        respond: Callable[[Matcher, Post, Analysis], Response],
        if_empty: Callable[[Answer], Response],
    ) -> Iterator[Response]:
        if isinstance(posts, str):
            raise InputError("This call takes a list of posts, not one.")
        for batch in in_workloads(map(as_post, posts)):
            yield from self._responses(batch, access, respond) or map(if_empty, map(_unsearched, batch))

    def _responses(
        self, posts: list[Post], access: Access, respond: Callable[[Matcher, Post, Analysis], Response]
    ) -> list[Response]:
        if not (matcher := self.matcher()):
            return []
        try:
            analysed = list(zip(posts, matcher.analyst.analyse_posts(posts, access), strict=True))
            if self.consultant:
                return self.consultant.each(lambda each: respond(matcher, *each), analysed)
            return [respond(matcher, *each) for each in analysed]
        except StoreError:
            # A reindex may end, and delete its old generation, in the middle of a search.
            if self.generation() is matcher.generation:
                raise
        return self._responses(posts, access, respond)

    @through_a_switch
    def _triage(self, posts: list[Post | Problem], access: Access, progress: Progress) -> Triage:
        matcher = self.matcher() or Matcher(self.existing())
        return triage(matcher, posts, Request(_CLUSTER_HITS), access, progress)


def _unsearched(post: Post) -> Answer:
    readable = bool(post.images) or any(has_words(layout.text) for layout in post_layout(post.text))
    return Answer(id=post.id, status=status_of([], readable), warnings=(EMPTY_INDEX,), hits=())
