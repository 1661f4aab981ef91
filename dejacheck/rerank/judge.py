"""From a score to `match`, `stance` and `why`. Rules only hold a match back, except that of links."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.records import FactCheck, Judgement, Match, Stance, Why
from dejacheck.rerank.conflicts import find_conflict
from dejacheck.rerank.denial import DenialDetector
from dejacheck.rerank.pair import Pair
from dejacheck.rerank.ranker import RELATED
from dejacheck.rerank.scoring import Scored, Scorer
from dejacheck.rerank.stance import dismisses, read_stance
from dejacheck.text.links import canonical, may_be_section

# Set by rule, not fitted: no open set labels posts by their links.
SAME_LINK_SCORE = 0.98
_DOUBTFUL_LINK_SCORE = 0.5

LINKS_TO_THE_CHECK = "the post links to the fact-check itself"

_FEW_WORDS = 3
_STATEMENT_WORDS = 3
_OWN_STORY_WORDS = 8
_UNRELATED = 0.01
_NOTHING_ALIKE = 0.2
_HOPELESS = 0.02
_LONG_POST_WORDS = 15
_WHOLE_POST_SHARE = 0.5


@dataclass(frozen=True)
class Evidence:
    score: float
    stance: Stance = "unclear"
    why: Why = Why()  # noqa: RUF009 (it is frozen)
    contradicted: bool = False
    """The post denies the claim, or tells it about something else."""
    listed: bool = False
    """Shown whatever its score, as for a keyword."""

    def cautioned(self, caution: str, at_most: float = 1.0) -> "Evidence":
        why = self.why.model_copy(update={"cautions": (*self.why.cautions, caution)})
        return replace(self, score=min(self.score, at_most), why=why)

    def explained(self, **reasons: object) -> "Evidence":
        return replace(self, why=self.why.model_copy(update=reasons))

    def denied(self, reason: str) -> "Evidence":
        return replace(self, stance="denies", contradicted=True).cautioned(reason)

    def contradicted_by(self, other: "Evidence") -> "Evidence":
        if self.contradicted:
            return self
        return replace(self, stance=other.stance, contradicted=True).explained(cautions=other.why.cautions)


class Judge:
    def __init__(self, scorer: Scorer, detector: DenialDetector | None) -> None:
        self._detector = detector
        self._scorer = scorer
        self.doubtful = scorer.ranker.doubtful

    def by_text(self, check: FactCheck, scored: Scored) -> Evidence:
        pair = self._scorer.pair(scored.post, scored.candidate.passage)
        in_picture = pair.passage.in_picture
        in_article = scored.candidate.position > 0 and not in_picture
        why = Why(
            words=pair.word_matches(),
            meaning=round(scored.cosine, 3),
            passage=pair.passage.text if in_article else None,
            picture_text=pair.passage.text if in_picture else None,
        )
        is_listed = is_keyword_match(pair) and not scored.post.passages[-1].in_picture
        evidence = Evidence(scored.score, why=why, listed=is_listed)
        if not why.words and scored.cosine < _NOTHING_ALIKE and pair.trusts_meaning:
            # Among the few records that pass a filter, the least unlike one stands out all the same.
            evidence = replace(evidence, score=min(scored.score, 0.99 * RELATED))
        if in_picture and len(pair.found.words) < _STATEMENT_WORDS:
            return replace(evidence, score=min(scored.score, RELATED / 2)).cautioned(
                "the picture has too few words"
            )
        if in_article:
            return evidence.cautioned("the match is in the article, not in its claim")
        return self._read(evidence, pair, worded_as_claim=bool(check.claim) or in_picture)

    def beside_claim(
        self, evidence: Evidence, scored: Scored, passages: Sequence[Passage], check: FactCheck
    ) -> Evidence:
        """The post matches text in the fact-check's picture, which may be the debunk's headline or
        small print."""
        pictured = Stack([passage for passage in passages if passage.in_picture])
        shared = set(pictured.words["stem"].tolist()) & set(scored.post.words["stem"].tolist())
        if max(len(shared), Stack([scored.candidate.passage]).counts[0]) < _WHOLE_POST_SHARE * len(
            pictured.words
        ):
            evidence = evidence.cautioned(
                "the post shares only a part of the text in the picture", self.doubtful
            )
        return (
            evidence
            if passages[0].in_picture
            else self.unless_denied(evidence, scored.post, passages[0], check)
        )

    def under_caption(self, evidence: Evidence, caption: Stack, check: FactCheck) -> Evidence:
        """The match is in the post's picture. Its typed words may disown that."""
        if not evidence.contradicted and _dismisses(caption) and not (check.claim and dismisses(check.claim)):
            return evidence.denied("the post calls its picture false")
        return evidence

    def beside_picture(
        self, evidence: Evidence, own: Stack, lead: Passage | None, worded_as_claim: bool
    ) -> Evidence:
        """The picture is the same. The post's own words may still deny the claim, or change it."""
        if lead and not has_few_words(own):
            evidence = self._read(evidence, self._scorer.pair(own, lead), worded_as_claim)
        if (
            not evidence.contradicted
            and _dismisses(own)
            and not (lead and worded_as_claim and dismisses(lead.wording.decode()))
        ):
            return evidence.denied("the post calls its picture false")
        return evidence if evidence.contradicted else evidence.explained(cautions=())

    def unless_denied(
        self, evidence: Evidence, post: Stack, lead: Passage | None, check: FactCheck
    ) -> Evidence:
        """For a post that was matched by something other than the claim's own words."""
        if lead and not evidence.contradicted:
            stance, reason = read_stance(self._scorer.pair(post, lead), bool(check.claim))
            if reason and stance == "denies":
                return evidence.denied(reason)
        return evidence

    def through_post(self, check: FactCheck, lead: Passage | None, scored: Scored, stored: Stack) -> Evidence:
        """The post is like a stored one confirmed for this fact-check. No word of that one is shown."""
        evidence = self._read(
            Evidence(scored.score), self._scorer.pair(scored.post, scored.candidate.passage), True
        )
        cautions = ("the post differs from the confirmed one",) * bool(evidence.why.cautions)
        evidence = replace(evidence, why=Why(via_confirmed_post=True, cautions=cautions))
        # Forwarded messages share greetings and appeals, so one part of a long one is not enough.
        stored_stems = set(stored.words["stem"].tolist())
        shared = stored_stems & set(scored.post.words["stem"].tolist())
        if len(stored.words) > _LONG_POST_WORDS and len(shared) < _WHOLE_POST_SHARE * len(stored_stems):
            evidence = evidence.cautioned("the post shares only a part of the confirmed one", self.doubtful)
        return self.unless_denied(
            replace(evidence, contradicted=evidence.stance == "denies"), scored.post, lead, check
        )

    def with_link(self, check: FactCheck, evidence: Evidence, link: str, post: Stack | None) -> Evidence:
        """The post holds a link that the fact-check has too. `post` is its text, if it has any."""
        text_score = evidence.score
        evidence = evidence.explained(link=link)
        doubtful = replace(evidence, score=_DOUBTFUL_LINK_SCORE + text_score * (1 - _DOUBTFUL_LINK_SCORE))
        if link == canonical(check.url or ""):
            stance: Stance = "denies" if evidence.stance == "denies" else "unclear"
            shared = replace(doubtful, stance=stance, contradicted=True)
            return shared.cautioned(LINKS_TO_THE_CHECK)
        if evidence.contradicted:
            return doubtful
        if post and text_score < RELATED and _dismisses(post):
            return doubtful.denied("the post calls the link false")
        if post and len(post.words) >= _OWN_STORY_WORDS and text_score < _UNRELATED:
            return doubtful.cautioned("the link matches but the words do not", self.doubtful)
        if may_be_section(link) and text_score < self._scorer.ranker.same:
            return doubtful.cautioned("the link may be a section of a site", self.doubtful)
        why = evidence.why.model_copy(update={"cautions": ()})
        return replace(evidence, score=max(text_score, SAME_LINK_SCORE, self._scorer.ranker.same), why=why)

    def is_same(self, evidence: Evidence) -> bool:
        return evidence.score >= self._scorer.ranker.same and not evidence.why.cautions

    def conclude(self, evidence: Evidence) -> Judgement:
        match: Match = "related" if evidence.score >= RELATED or evidence.listed else "weak"
        if self.is_same(evidence):
            match = "same"
        return Judgement(
            score=round(evidence.score, 6), match=match, stance=evidence.stance, why=evidence.why
        )

    def _read(self, evidence: Evidence, pair: Pair, worded_as_claim: bool) -> Evidence:
        if _says_too_little(pair):
            return evidence.cautioned("the post is too short to state a claim", self.doubtful)
        if len(pair.passage.roman.split()) < _FEW_WORDS and len(pair.found.words) < _FEW_WORDS:
            return evidence.cautioned("the fact-check is too short to state a claim", self.doubtful)
        if evidence.score < _HOPELESS:
            return evidence
        stance, reason = read_stance(pair, worded_as_claim, self._detector)
        evidence = replace(evidence, stance=stance)
        if reason:
            evidence = replace(evidence, contradicted=True).cautioned(reason)
        if conflict := find_conflict(pair):
            evidence = replace(evidence, contradicted=True).cautioned(conflict, self.doubtful)
        return evidence


def _dismisses(post: Stack) -> bool:
    return any(dismisses(passage.text) for passage in post.passages)


def has_few_words(post: Stack) -> bool:
    return len(post.words) <= _FEW_WORDS


def is_keyword_match(pair: Pair) -> bool:
    return has_few_words(pair.post) and bool(pair.met_lexically.any(axis=1).all())


def _says_too_little(pair: Pair) -> bool:
    """Two words name a topic, unless they make a sentence that is the whole claim: "The Earth is flat"."""
    if len(pair.post.words) >= _FEW_WORDS:
        return False
    is_sentence = sum(len(sentence.tokens) for sentence in pair.post_sentences) >= _FEW_WORDS
    return not (is_sentence and pair.met_lexically[:, pair.in_claim].any(axis=0).all())
