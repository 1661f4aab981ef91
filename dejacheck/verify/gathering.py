"""Gathers the evidence on a post: by its text, by its pictures, and for each of its entities."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.passage import Stack
from dejacheck.errors import ModelError
from dejacheck.records import Answer, Hit, Post, Why
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import UNTRUSTED, Matcher
from dejacheck.search.probe import make_probe, sections
from dejacheck.sources.access import PUBLIC
from dejacheck.store.protocol import Candidate
from dejacheck.verify.dossier import Account, Dossier
from dejacheck.verify.entities import STAND_INS
from dejacheck.verify.report import Cited
from dejacheck.verify.telling import Telling

DEPTH = 10
_ARTICLE_PASSAGES = 12
_ENTITIES_SEARCHED = 4
_HITS_OF_AN_ENTITY = 2
_OPENING_PASSAGES = 2
_SETTLED = 0.6
_WORTH_READING = 0.01


def gather(
    matcher: Matcher, post: Post, analysis: Analysis, request: Request, reference: Matcher | None = None
) -> Dossier:
    request = replace(request, k=DEPTH, weak_too=True)
    answer = matcher.answer(post, analysis, request)
    hits, accounts = _from(matcher, matcher, analysis, answer, request)
    if reference:
        _require_same_models(reference, matcher)
        placed = replace(analysis, points=reference.analyst.place(analysis.passages, analysis.pictures))
        request = Request(DEPTH, weak_too=True)
        more = _from(reference, matcher, analysis, reference.answer(post, placed, request), request)
        hits, accounts = hits + more[0], accounts + more[1]
    accounts = sorted([*accounts, *_own_picture(matcher, analysis)], key=lambda each: -each.relevance)
    return Dossier(post, analysis, answer, hits, accounts, matcher.scorer.adapter)


def cited(hit: Hit, reference: bool = False) -> Cited:
    return Cited.model_construct(**dict(hit), reference=reference)


def unmatched(hit: Hit) -> Hit:
    """For a hit of other words than the post's, whose score must not pass for the post's."""
    return hit.model_copy(
        update={"match": "weak", "score": 0.0, "stance": "unclear", "why": Why(), "group": None}
    )


def _from(
    source: Matcher, own: Matcher, analysis: Analysis, answer: Answer, request: Request
) -> tuple[list[Cited], list[Account]]:
    hits = {hit.id: cited(hit, source is not own) for hit in answer.hits}
    if not analysis.passages:
        return list(hits.values()), []
    scores: dict[str, dict[str, float]] = {}
    if not any(hit.why.picture for hit in answer.hits):
        for entity, hit in _without_each_entity(source, analysis, answer, request):
            hits.setdefault(hit.id, cited(unmatched(hit), source is not own))
            scores.setdefault(hit.id, {})[entity] = hit.score
    return list(hits.values()), list(_accounts(source, own, list(hits.values()), analysis, scores))


def _without_each_entity(
    source: Matcher, analysis: Analysis, answer: Answer, request: Request
) -> Iterator[tuple[str, Hit]]:
    """A wrong name leads a search to the records about that name, and away from the story."""
    post = Telling(analysis.passages[:_OPENING_PASSAGES])
    if answer.hits and answer.hits[0].score >= _SETTLED:
        return
    text = "\n".join(passage.text for passage in post.passages)
    entities = list({each.text: each for each in post.entities}.values())[:_ENTITIES_SEARCHED]
    posts = [Post(text=text.replace(each.text, STAND_INS[each.kind])) for each in entities]
    found = source.answers(posts, replace(request, k=_HITS_OF_AN_ENTITY, through_posts=False), PUBLIC)
    for entity, (_, own) in zip(entities, found, strict=True):
        yield from (
            (entity.text, hit)
            for hit in own.hits
            if hit.score >= _WORTH_READING and UNTRUSTED not in hit.why.cautions
        )


def _accounts(
    source: Matcher,
    own: Matcher,
    hits: Sequence[Cited],
    analysis: Analysis,
    scores: Mapping[str, Mapping[str, float]],
) -> Iterator[Account]:
    trusted = [hit for hit in hits if hit.headline and UNTRUSTED not in hit.why.cautions]
    entries, adapter = source.generation.checks.entries([hit.id for hit in trusted]), own.scorer.adapter
    vectors = adapter(Stack(analysis.passages).vectors)
    for hit in trusted:
        if (entry := entries.get(hit.id)) and entry.passages:
            lead, *rest = entry.passages
            # The part that matched and the text in its pictures come before the rest of a long article.
            rest.sort(key=lambda each: not (each.in_picture or each.text == hit.why.passage))
            cosine = float((vectors @ adapter(Stack([lead]).vectors).T).max())
            yield Account(hit, [lead, *rest[:_ARTICLE_PASSAGES]], hit.score, cosine, scores.get(hit.id, {}))


def _own_picture(matcher: Matcher, analysis: Analysis) -> Iterator[Account]:
    if analysis.typed and analysis.pictured:
        checks, pictured = matcher.generation.checks, analysis.pictured[:_ARTICLE_PASSAGES]
        with matcher.generation.snapshot():
            probe = make_probe(next(sections(analysis.typed)), checks)
        best = max(
            matcher.scorer.score(probe, [Candidate("", 0, each) for each in pictured], 1),
            key=lambda each: each.score,
        )
        vectors = matcher.scorer.adapter(Stack([best.candidate.passage, *analysis.typed]).vectors)
        yield Account(None, pictured, best.score, float((vectors[1:] @ vectors[0]).max()))


def _require_same_models(reference: Matcher, matcher: Matcher) -> None:
    mine, theirs = matcher.generation.settings, reference.generation.settings
    if (mine.fingerprint, mine.picture_model) != (theirs.fingerprint, theirs.picture_model):
        raise ModelError(
            "The reference set must use the index's models. Run `dejacheck reindex` on it, with "
            f"--model {mine.model} --picture-model {mine.picture_model}."
        )
