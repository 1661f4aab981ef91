"""A day's tips: an answer for each, and their groups."""

from collections.abc import Sequence
from typing import NamedTuple

from dejacheck.errors import InputError
from dejacheck.progress import Progress
from dejacheck.records import Answer, Post
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import Matcher
from dejacheck.sources.access import Access
from dejacheck.sources.items import Problem
from dejacheck.tips.clusters import Cluster, Tip, cluster

MAX_TIPS = 200_000


class Triage(NamedTuple):
    answers: list[Answer]
    """One for each tip, in order."""
    clusters: list[Cluster]

    @property
    def groups(self) -> dict[int, tuple[int, int]]:
        """For each row, its group's number and size."""
        return {row: (number, each.size) for number, each in enumerate(self.clusters, 1) for row in each.rows}


def rejected(problem: Problem) -> Answer:
    """A rejected row gets an answer too, so that the output lines up with the input."""
    return Answer(id=problem.id, status="unreadable", warnings=(str(problem),), hits=())


def triage(
    matcher: Matcher, posts: Sequence[Post | Problem], request: Request, access: Access, progress: Progress
) -> Triage:
    if len(posts) > MAX_TIPS:
        raise InputError(f"At most {MAX_TIPS:,} tips can be grouped at once.")
    distinct: dict[tuple[str, ...], tuple[Post, list[int]]] = {}
    for row, post in enumerate(posts):
        if isinstance(post, Post):
            distinct.setdefault((post.text, *post.images), (post, []))[1].append(row)
    tips: list[Tip] = []
    progress("Searching", 0, len(distinct))
    found = matcher.answers((post for post, _ in distinct.values()), request, access)
    for (post, rows), (analysis, answer) in zip(distinct.values(), found, strict=True):
        tips.append(Tip(post, analysis, answer, rows))
        progress("Searching", len(tips), len(distinct))
    by_row = {row: tip.answer for tip in tips for row in tip.rows}
    answers = [
        rejected(post) if isinstance(post, Problem) else by_row[row].model_copy(update={"id": post.id})
        for row, post in enumerate(posts)
    ]
    return Triage(answers, cluster(matcher, tips, [post.id for post in posts], progress))
