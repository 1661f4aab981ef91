"""The reverse question: which stored posts does a fact-check cover?"""

from dejacheck.analysis.passage import Stack
from dejacheck.records import FactCheck, PostHit, PostsAnswer, StoredPost
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.judge import Evidence
from dejacheck.rerank.matcher import Matcher, status_of
from dejacheck.rerank.picture_judge import Comparison
from dejacheck.rerank.sightings import DEPTH, compare_with
from dejacheck.search.probe import make_probe, sections
from dejacheck.store.protocol import Candidate, Entry, Query
from dejacheck.text.links import item_links

NO_POSTS = "The index holds no posts. Add some with `dejacheck index --posts FILE`."


def posts_covered(matcher: Matcher, check: FactCheck, request: Request) -> PostsAnswer:
    claim = matcher.analyst.analyse_check(check)
    passages = claim.passages
    posts = matcher.generation.posts
    links = item_links(check.url, *check.appearances)
    with matcher.generation.snapshot():
        ids = posts.linked(links, request.filters)
        if passages:
            probe = make_probe(passages[:1], posts)
            ids += [each.id for each in matcher.scorer.candidates(probe, posts, request.filters, request.k)]
        if "pictures" in claim.points:
            ids += posts.nearest(
                "pictures", Query((), claim.points["pictures"], max(request.k, DEPTH), request.filters)
            )
        record = Entry.unstored(check.id, claim)
        judged = [
            (entry, matcher.judge.conclude(_evidence(matcher, check, record, entry, links)))
            for entry in posts.entries(ids).values()
        ]
        warnings = (*claim.warnings, *(() if posts.count() else (NO_POSTS,)))
    hits = [
        PostHit.model_construct(**dict(StoredPost.model_validate_json(entry.document)), **dict(judgement))
        for entry, judgement in sorted(judged, key=lambda each: (-each[1].score, each[0].id))
        if request.weak_too or judgement.match != "weak"
    ][: request.k]
    return PostsAnswer(
        id=check.id or None, status=status_of(hits, claim.is_readable), warnings=warnings, hits=tuple(hits)
    )


def _evidence(matcher: Matcher, check: FactCheck, record: Entry, post: Entry, links: list[str]) -> Evidence:
    """Scored as if the post searched an index of this one fact-check: posts are not each other's rivals."""
    candidates = [Candidate(check.id, 0, passage) for passage in record.passages[:1]]
    scored = [
        each
        for section in sections(post.passages)
        for each in matcher.scorer.score(
            make_probe(section, matcher.generation.checks), candidates, index_size=1
        )
    ]
    evidence = (
        matcher.judge.by_text(check, max(scored, key=lambda each: each.score)) if scored else Evidence(0.0)
    )
    seen = post.analysis
    if sighting := compare_with(seen, [record]).get(record.id):
        comparison = Comparison(seen, sighting, matcher.scorer.adapter)
        evidence = matcher.picture_judge.with_picture(evidence, comparison, bool(check.claim))
    if link := next((link for link in links if link in post.links), None):
        return matcher.judge.with_link(check, evidence, link, Stack(post.passages) if post.passages else None)
    return evidence
