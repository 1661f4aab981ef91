"""All that a language model adds to a search."""

from dataclasses import dataclass

from dejacheck.analysis.analyser import Analysis
from dejacheck.models.language.consultant import Consultant
from dejacheck.records import Answer, Post
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import Matcher
from dejacheck.rerank.rereading import reread
from dejacheck.rerank.second_opinion import reranked
from dejacheck.sources.access import PUBLIC


@dataclass(frozen=True)
class Reviewer:
    matcher: Matcher
    consultant: Consultant
    reasons: bool = True

    def __call__(self, post: Post, analysis: Analysis, answer: Answer, request: Request) -> Answer:
        def search(read: Post) -> Answer:
            return next(self.matcher.answers([read], request, PUBLIC))[1]

        ranker = self.matcher.scorer.ranker
        answer = reread(self.consultant, analysis, answer, search, ranker, request.k)
        return reranked(self.consultant, self.matcher.generation, ranker, post, answer, self.reasons)
