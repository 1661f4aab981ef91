"""Groups tips by the claim that they make.

Every tip of a group was compared with its first tip, so no chain of near misses joins two claims.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numkong
import numpy as np
from pydantic import BaseModel

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.passage import Stack, quantise
from dejacheck.arrays import Array, one_blas_thread, top, unit
from dejacheck.progress import Progress, in_batches
from dejacheck.records import Answer, Hit, Post, Status
from dejacheck.rerank.conflicts import find_conflict
from dejacheck.rerank.judge import Evidence, has_few_words
from dejacheck.rerank.matcher import Matcher
from dejacheck.rerank.picture_judge import Comparison
from dejacheck.rerank.sightings import compare_with
from dejacheck.search.probe import make_probe, sections
from dejacheck.store.protocol import Candidate, Entry
from dejacheck.text.links import find_links, item_links

_NEIGHBOURS = 12
_LEADERS_TRIED = 3
_LEAST_WORDS = 2
_NEAR = 0.45
_ALIKE = 0.3
"""The ranker's score from which two tips make one claim."""
_ROWS_AT_ONCE = 256
_BEST_FIRST: tuple[Status, ...] = ("checked", "related", "not_found", "unreadable")


class Cluster(BaseModel, frozen=True):
    size: int
    status: Status
    """`checked` if a tip of it is. Otherwise nobody has checked its claim, as far as the index knows."""
    text: str
    """Of its most typical tip."""
    rows: tuple[int, ...]
    """Where its tips stand in the input, from 0."""
    ids: tuple[str | None, ...]
    hit: Hit | None


class Tip(NamedTuple):
    """Identical posts are one tip."""

    post: Post
    analysis: Analysis
    answer: Answer
    rows: list[int]


def cluster(
    matcher: Matcher, tips: Sequence[Tip], ids: Sequence[str | None], progress: Progress
) -> list[Cluster]:
    """Largest first. Tips with nothing to compare each stand alone."""
    neighbours = _neighbours(matcher, tips)
    weights = [
        sum(len(tips[other].rows) for other in near) + len(tip.rows)
        for tip, near in zip(tips, neighbours, strict=True)
    ]
    leader_of: dict[int, int] = {}
    by_key: dict[str, int] = {}
    groups: dict[int, list[Tip]] = defaultdict(list)
    order = sorted(range(len(tips)), key=lambda at: (tips[at].answer.status != "checked", -weights[at]))
    with one_blas_thread:
        for at in (
            at for batch in in_batches(order, _ROWS_AT_ONCE, "Grouping", len(order), progress) for at in batch
        ):
            keys = _keys(tips[at])
            leader = next((by_key[key] for key in keys if key in by_key), None)
            if leader is None:
                near = list(dict.fromkeys(leader_of[other] for other in neighbours[at] if other in leader_of))
                leader = next(
                    (other for other in near[:_LEADERS_TRIED] if _alike(matcher, tips[at], tips[other])), at
                )
            leader_of[at] = leader
            by_key |= {key: by_key.get(key, leader) for key in keys}
            groups[leader].append(tips[at])
    return sorted(
        (_cluster_of(group, ids) for group in groups.values()), key=lambda each: (-each.size, each.rows)
    )


def _keys(tip: Tip) -> list[str]:
    """What joins tips with no comparison: one fact-check that covers both, or one link and no other words."""
    checks = [f"check {hit.id}" for hit in tip.answer.hits if hit.match == "same"]
    says_little = not tip.analysis.passages or has_few_words(Stack(tip.analysis.passages))
    links = item_links(*find_links(tip.post.text)) if says_little and not tip.post.images else []
    return checks[:1] or [f"link {link}" for link in links[:1]]


def _neighbours(matcher: Matcher, tips: Sequence[Tip]) -> list[list[int]]:
    """For each tip, the nearest others by text and by picture, nearest first."""
    texts = {
        at: matcher.scorer.adapter(unit(Stack(tip.analysis.passages[:8]).vectors.sum(axis=0))[None])
        for at, tip in enumerate(tips)
        if tip.analysis.passages
    }
    pictures = {
        at: tip.analysis.points["pictures"]
        for at, tip in enumerate(tips)
        if "pictures" in tip.analysis.points
    }
    found: list[dict[int, float]] = [{} for _ in tips]
    for vectors in filter(None, (texts, pictures)):
        owners = np.repeat(list(vectors), [len(each) for each in vectors.values()])
        for row, near, cosines in _nearest(quantise(np.vstack(list(vectors.values())).astype(np.float32))):
            own = found[owners[row]]
            for other, cosine in zip(owners[near].tolist(), cosines.tolist(), strict=True):
                if other != owners[row] and cosine >= _NEAR:
                    own[other] = max(cosine, own.get(other, 0))
    for at, own in enumerate(found):
        for other, cosine in list(own.items()):
            found[other].setdefault(at, cosine)
    return [sorted(own, key=own.__getitem__, reverse=True) for own in found]


def _nearest(vectors: Array) -> Iterator[tuple[int, Array, Array]]:
    scales = 1 / np.maximum(np.linalg.norm(vectors.astype(np.float32), axis=1), 1)
    packed, count = numkong.dots_pack(vectors, dtype="int8"), min(_NEIGHBOURS + 1, len(vectors))
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        products = np.asarray(numkong.dots_packed(vectors[start : start + _ROWS_AT_ONCE], packed), np.float32)
        for row, cosines in enumerate(products * scales, start):
            near = np.flatnonzero(cosines >= _NEAR / scales[row])
            near = near[top(cosines[near], count)]
            yield row, near, cosines[near] * scales[row]


def _alike(matcher: Matcher, tip: Tip, leader: Tip) -> bool:
    one, other = tip.analysis, leader.analysis
    score = 0.0
    if one.passages and other.passages:
        if [each.wording for each in one.passages] == [each.wording for each in other.passages]:
            # Two pictures under "Is this true?" are two tips.
            if not (one.points or other.points) or not has_few_words(Stack(one.passages)):
                return True
        elif all(len(Stack(each.passages).words) >= _LEAST_WORDS for each in (one, other)):
            if find_conflict(matcher.scorer.pair(Stack(next(sections(one.passages))), other.passages[0])):
                return False
            score = _text_score(matcher, one, other)
            if score >= _ALIKE or (score := max(score, _text_score(matcher, other, one))) >= _ALIKE:
                return True
    entry = Entry.unstored("", other)
    sighting = compare_with(one, [entry]).get("")
    if not (sighting and sighting.overlap):
        return False
    evidence = matcher.picture_judge.with_picture(
        Evidence(score), Comparison(one, sighting, matcher.scorer.adapter), True
    )
    return bool(evidence.why.picture) and evidence.score >= _ALIKE


def _text_score(matcher: Matcher, post: Analysis, claim: Analysis) -> float:
    """Long forwarded messages share greetings and appeals, so the middle one of their passages decides."""
    probe = make_probe(next(sections(post.passages)), matcher.generation.checks)
    scores = sorted(
        each.score
        for each in matcher.scorer.score(probe, [Candidate("", 0, each) for each in claim.passages[:8]], 1)
    )
    return scores[len(scores) // 2]


def _cluster_of(group: Sequence[Tip], ids: Sequence[str | None]) -> Cluster:
    rows = sorted(row for tip in group for row in tip.rows)
    statuses = {tip.answer.status for tip in group}
    status = next(each for each in _BEST_FIRST if each in statuses)
    hits = [
        hit
        for tip in group
        for hit in tip.answer.hits[:3]
        if hit.match == ("same" if status == "checked" else "related")
    ]
    totals = Counter[str]()
    for hit in hits:
        totals[hit.id] += round(1000 * hit.score)
    best = max(hits, key=lambda hit: (totals[hit.id], hit.score), default=None)
    leader = group[0]
    text = leader.post.text or " ".join(leader.answer.picture_texts)
    return Cluster(
        size=len(rows),
        status=status,
        text=text,
        rows=tuple(rows),
        ids=tuple(ids[row] for row in rows),
        hit=best,
    )
