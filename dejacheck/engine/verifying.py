"""What the evidence means for a post."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dejacheck.engine.arguments import Day, Images, Names, as_post, make_request
from dejacheck.engine.searching import Searching
from dejacheck.errors import InputError
from dejacheck.records import Post
from dejacheck.rerank.matcher import Matcher
from dejacheck.sources.access import OWN, Access
from dejacheck.verify.gathering import DEPTH
from dejacheck.verify.report import Report
from dejacheck.verify.shipped import load_judges
from dejacheck.verify.verifier import Verifier, unverified


class Verifying(Searching):
    def verify(
        self, post: str | Post | Mapping[str, Any] = "", *, images: Images = (), **options: Any
    ) -> Report:
        """A verdict on one post, with its findings and evidence. Takes the options of `verify_many`."""
        return next(self.verify_many([as_post(post, images)], **options))

    def verify_many(
        self,
        posts: Iterable[str | Post | Mapping[str, Any]],
        *,
        lang: Names = (),
        publisher: Names = (),
        since: Day = None,
        until: Day = None,
        access: Access = OWN,
    ) -> Iterator[Report]:
        """A report for each post, in order. The filters choose among the fact-checks."""
        request = make_request(DEPTH, False, lang, publisher, since, until)
        if self._reference and not self.generation():
            raise InputError(
                f"A reference set is read beside an index, and there is none at {self.location}. "
                "To verify against the set alone, name it as the index too."
            )
        yield from self._for_each(
            posts,
            access,
            lambda matcher, post, analysis: self.verifier(matcher)(post, analysis, request),
            unverified,
        )

    def verifier(self, matcher: Matcher) -> Verifier:
        reference = self._reference.matcher() if self._reference else None
        return Verifier(matcher, load_judges(matcher.generation.settings), reference, self.consultant)
