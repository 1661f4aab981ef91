"""What a sighting of the post's picture adds to the evidence of its text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.passage import Flag, Passage, Stack
from dejacheck.analysis.picture import Picture
from dejacheck.boxes import WHOLE, Box
from dejacheck.models.adapter import Adapter
from dejacheck.records import PictureMatch
from dejacheck.rerank.judge import Evidence, Judge
from dejacheck.rerank.network import Network
from dejacheck.rerank.ranker import RELATED
from dejacheck.rerank.sightings import Sighting, joint_cosine
from dejacheck.search.probe import sections
from dejacheck.text import cues
from dejacheck.text.screen import authors_lines, prose
from dejacheck.text.spelling import term_id
from dejacheck.text.words import describe, word_spans

LOOK_ALIKE_SCORE = 0.99 * RELATED
"""The most that a picture scores which geometry did not confirm."""

_PIECE = 4
_OWN_WORDS = 2
_OVERLAY_WORDS = 3
_OVERLAY_SHARE = 0.015
_ALTERED = 0.1
_INTACT = 0.75
_STORY_WORDS = 2
_SUREST = 0.98


@dataclass(frozen=True)
class Comparison:
    """A post beside a record in which one of its pictures, or one like it, was seen."""

    post: Analysis
    sighting: Sighting
    adapter: Adapter
    is_seen_elsewhere: bool = False
    """Another record shows the post's picture."""

    @cached_property
    def own_passages(self) -> list[Passage]:
        """What the post says beyond the text that the record's pictures hold too."""
        theirs = " ".join(line.text for picture in self.sighting.entry.pictures for line in picture.lines)
        added = [
            each
            for each in self.post.pictured
            if 2 * len(_unshared(each.text, theirs)) > Stack([each]).counts[0]
        ]
        return self.post.typed + added

    @property
    def tells_a_story(self) -> bool:
        """ "Wow" and "is this real?" add no claim to a picture."""
        return bool(self.own_passages) and _telling(Stack(self.own_passages)).sum() >= _STORY_WORDS

    @property
    def shares_a_subject(self) -> bool:
        own = Stack(self.own_passages)
        return bool((_telling(own) & self._is_shared(own, self.sighting.entry.passages)).any())

    def features(self, text_score: float) -> dict[str, float]:
        overlap, theirs = self.sighting.overlap, self.sighting.entry.passages
        features = {
            "vectors.picture": self.sighting.cosine,
            "vectors.joint": joint_cosine(self.post, self.sighting.entry),
            "geometry.same": float(overlap is not None),
            "geometry.elsewhere": float(self.is_seen_elsewhere),
            "geometry.inliers": math.log1p(overlap.inliers) if overlap else 0,
            "geometry.agreement": overlap.agreement if overlap else 0,
            "geometry.detail": math.log1p(overlap.detail) if overlap else 0,
            "geometry.prominence": overlap.prominence if overlap else 0,
            "geometry.post_share": self._share(overlap.mine, self.post.pictures[self.sighting.mine])
            if overlap
            else 0,
            "geometry.record_share": self._share(
                overlap.theirs, self.sighting.entry.pictures[self.sighting.theirs]
            )
            if overlap
            else 0,
            "text.score": math.log(max(text_score, 1e-4) / max(1 - text_score, 1e-2)),
            **dict.fromkeys(("vectors.text", "text.own", "text.shared", "text.names"), 0.0),
        }
        if self.tells_a_story:
            own = Stack(self.own_passages)
            is_shared = self._is_shared(own, theirs)
            features["text.own"] = math.log1p(min(own.rarity[~is_shared].sum() / 10, 12))
            features["text.shared"] = math.log1p(own.rarity[is_shared].sum() / 10)
            features["text.names"] = min(float((own.flagged(Flag.NAME) & ~is_shared).sum()), 3)
            if theirs:
                features["vectors.text"] = float(
                    (self.adapter(own.vectors) @ self.adapter(Stack(theirs).vectors).T).max()
                )
        return features

    def names_another_event(self) -> str | None:
        """A name in the post that the record lacks, if the post also lacks every name in the claim."""
        entry = self.sighting.entry
        if not (self.own_passages and entry.passages) or entry.passages[0].in_picture:
            return None
        own, lead = Stack(self.own_passages), Stack(entry.passages[:1])
        claimed = lead.flagged(Flag.NAME) & lead.flagged(Flag.IN_CLAIM)
        new = np.flatnonzero(own.flagged(Flag.NAME) & _telling(own) & ~self._is_shared(own, entry.passages))
        if len(new) and claimed.any() and not self._is_shared(lead, self.post.passages)[claimed].any():
            return own.surface(int(new[0]))
        return None

    def other_words(self, regions: tuple[Box, Box]) -> tuple[int, int]:
        """How many words each picture has in these regions that the other post or picture lacks."""
        mine, theirs = (
            self.post.pictures[self.sighting.mine],
            self.sighting.entry.pictures[self.sighting.theirs],
        )
        said_by_post, said_by_record = (
            " ".join([*(line.text for line in picture.lines), *(passage.text for passage in passages)])
            for picture, passages in ((mine, self.post.passages), (theirs, self.sighting.entry.passages))
        )
        return (
            len(_unshared(_written_on(mine, regions[0]), said_by_record)),
            len(_unshared(_written_on(theirs, regions[1]), said_by_post)),
        )

    @staticmethod
    def _share(region: Box, picture: Picture) -> float:
        return min(region.area / (picture.panels[0].area if picture.panels else 1), 1)

    @staticmethod
    def _is_shared(words: Stack, others: Sequence[Passage]) -> np.ndarray:
        if not others:
            return np.zeros(len(words.words), bool)
        mine, theirs = words.words, Stack(others).words
        known = np.setdiff1d(np.concatenate([theirs["stem"], theirs["glosses"].ravel()]), [0])
        sounds = theirs["sound"][theirs["sound_length"] >= 3]
        return (
            np.isin(mine["stem"], known)
            | np.isin(mine["glosses"], known).any(axis=1)
            | np.isin(mine["sound"], sounds)
        )


def _telling(words: Stack) -> np.ndarray:
    """The words that say what a post is about, and not how its sender feels or what to do with it."""
    return ~(np.isin(words.words["stem"], _chatter()) | np.isin(words.words["glosses"][:, 0], _chatter()))


@cache
def _chatter() -> list[int]:
    return [term_id(describe(word).stem) for word in cues.CHATTER]


def _written_on(picture: Picture, region: Box) -> str:
    lines = [
        line for line in authors_lines(picture.lines, without_stamps=True) if region.holds_centre_of(line.box)
    ]
    is_faint = region != WHOLE and sum(line.box.area for line in lines) < _OVERLAY_SHARE * region.area
    return "" if is_faint else prose(lines)


def _unshared(text: str, other: str) -> set[str]:
    """The content words of which `other` holds too little, even allowing for misread letters."""
    letters = "".join(describe(other[start:end]).roman for start, end in word_spans(other))

    def is_held(word: str) -> bool:
        pieces = [word[at : at + _PIECE] in letters for at in range(max(len(word) - _PIECE + 1, 1))]
        return 2 * sum(pieces) >= len(pieces)

    words = (describe(text[start:end]) for start, end in word_spans(text))
    return {
        word.roman
        for word in words
        if word.is_content and word.english not in cues.CHATTER and not is_held(word.roman)
    }


class PictureJudge:
    def __init__(self, judge: Judge, ranker: Network) -> None:
        self._judge, self._ranker = judge, ranker

    def with_picture(self, evidence: Evidence, comparison: Comparison, worded_as_claim: bool) -> Evidence:
        sighting, overlap = comparison.sighting, comparison.sighting.overlap
        text_score = evidence.score
        features = comparison.features(text_score)
        score = min(self._ranker.probabilities([features])[0], _SUREST)
        evidence = evidence.explained(joint=round(features["vectors.joint"], 3))
        if overlap is None:
            return self._unconfirmed(evidence, score, comparison.is_seen_elsewhere)
        on_mine, on_theirs = comparison.other_words((overlap.mine, overlap.theirs))
        # Mirrored text reads as other words.
        if min(on_mine, on_theirs) >= _OWN_WORDS and text_score < RELATED and not overlap.mirrored:
            return evidence  # One template, or one app, with other words.
        evidence = evidence.explained(
            picture=PictureMatch(
                post_image=comparison.post.numbers[sighting.mine],
                post_region=overlap.mine,
                image=sighting.entry.pictures[sighting.theirs].source,
                region=overlap.theirs,
                mirrored=overlap.mirrored,
                keypoints=overlap.inliers,
            )
        )
        if self._judge.is_same(evidence):
            return replace(evidence, score=max(evidence.score, score))
        evidence = replace(evidence, score=max(evidence.score, score, 2 * RELATED))
        if not evidence.contradicted:
            evidence = self._read(evidence.explained(cautions=()), comparison, worded_as_claim)
        if evidence.contradicted:
            return replace(evidence, score=min(evidence.score, self._judge.doubtful))
        doubt = self._doubt(comparison, on_theirs, evidence, text_score)
        return evidence.cautioned(doubt, self._judge.doubtful) if doubt else evidence

    def _unconfirmed(self, evidence: Evidence, score: float, is_seen_elsewhere: bool) -> Evidence:
        """Without geometry, vectors only put hits in order. A fact-check need not show the post's picture, so
        its words lose weight only if they leave a doubt and another does show it."""
        if is_seen_elsewhere and evidence.score >= RELATED and not self._judge.is_same(evidence):
            return replace(evidence, score=min(evidence.score, max(score, RELATED)))
        ceiling = self._judge.doubtful if evidence.score >= RELATED else LOOK_ALIKE_SCORE
        return replace(evidence, score=max(evidence.score, min(score, ceiling)))

    def _read(self, evidence: Evidence, comparison: Comparison, worded_as_claim: bool) -> Evidence:
        own, theirs = comparison.own_passages, comparison.sighting.entry.passages
        if not own:
            return evidence
        return self._judge.beside_picture(
            evidence, Stack(next(sections(own))), next(iter(theirs), None), worded_as_claim
        )

    def _doubt(
        self, comparison: Comparison, on_theirs: int, evidence: Evidence, text_score: float
    ) -> str | None:
        overlap = comparison.sighting.overlap
        if overlap and (overlap.largest_difference > _ALTERED or overlap.agreement < _INTACT):
            return "a part of the picture differs"
        if on_theirs >= _OVERLAY_WORDS or min(comparison.other_words((WHOLE, WHOLE))) >= _OWN_WORDS:
            return "the picture is the same, but the words with it are not"
        if name := comparison.names_another_event():
            return f"the picture is the same, but the fact-check does not mention “{name}”"
        if comparison.tells_a_story and not (
            self._judge.is_same(evidence) and (text_score >= RELATED or comparison.shares_a_subject)
        ):
            return "the picture is the same, but the post may make another claim"
        return None
