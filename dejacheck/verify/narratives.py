"""Rated hoaxes that tell a post's story with other names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dejacheck.arrays import Floats, pack, unit, unpack
from dejacheck.errors import ModelError
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import TextEncoder
from dejacheck.models.language.consultant import Consultant, quoted
from dejacheck.models.language.interface import Prompt
from dejacheck.records import Post
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import UNTRUSTED, Matcher
from dejacheck.rerank.pair import read_sentences
from dejacheck.sources.access import PUBLIC
from dejacheck.text.clean import clean
from dejacheck.verify.entities import STAND_INS, entities_in
from dejacheck.verify.gathering import unmatched
from dejacheck.verify.report import Lead

LONGEST = 400
_CANDIDATES, _COMPARED, _SHOWN = 20, 4, 3
_ALIKE = 0.55
_HEAD_SHARE = 0.3
_CORE_TOKENS = 48


@dataclass(frozen=True)
class Head:
    """The mean of a bottleneck that was trained to bring one story's tellings together."""

    weights: Floats
    bias: Floats

    def __call__(self, vectors: Floats) -> Floats:
        return vectors @ self.weights + self.bias

    def to_bytes(self) -> bytes:
        return pack({"weights": self.weights.astype(np.float16), "bias": self.bias})

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Head":
        return cls(**{name: each.astype(np.float32) for name, each in unpack(stored).items()})


def masked(text: str) -> str:
    parts = []
    for sentence in read_sentences(clean(text[: 4 * LONGEST])[:LONGEST]):
        at = 0
        for entity in entities_in(sentence):
            parts += [sentence.text[at : entity.span.start], STAND_INS[entity.kind]]
            at = entity.span.stop
        parts.append(sentence.text[at:])
    return "".join(parts)


def text_vectors(texts: Sequence[str], encoder: TextEncoder, adapter: Adapter) -> Floats:
    return adapter(np.array([each.vector for each in encoder.encode(texts, "query")]))


def narrative_vectors(masked_vectors: Floats, head: Head | None) -> Floats:
    if not head:
        return masked_vectors
    return unit(np.hstack([masked_vectors, _HEAD_SHARE * unit(head(masked_vectors))]))


def core_of(text: str, consultant: Consultant) -> str:
    order = "Retell this post in one short English sentence, with no names, places, dates or numbers."
    try:
        return consultant.ask(Prompt(f"Post: {quoted(text)}\n{order}", _CORE_TOKENS)).text
    except ModelError:
        return ""  # Masking does the same job.


def similar_hoaxes(
    matcher: Matcher, head: Head | None, tellings: Sequence[str], request: Request
) -> list[Lead]:
    """The index finds records for each telling without its names. The best are compared without theirs."""
    cores = [core for telling in tellings if (core := masked(telling))]
    wanted = Request(_CANDIDATES, True, request.filters, request.without, through_posts=False)
    hoaxes = {
        hit.id: hit
        for _, answer in matcher.answers([Post(text=core) for core in cores], wanted, PUBLIC)
        for hit in [
            each
            for each in answer.hits
            if each.verdict in ("false", "misleading")
            and each.headline
            and UNTRUSTED not in each.why.cautions
        ][:_COMPARED]
    }
    if not hoaxes:
        return []
    texts = cores + [masked(hit.headline) for hit in hoaxes.values()]
    vectors = narrative_vectors(
        text_vectors(texts, matcher.analyst.text_encoder(), matcher.scorer.adapter), head
    )
    likeness = (vectors[: len(cores)] @ vectors[len(cores) :].T).max(axis=0).tolist()
    leads = [
        Lead(likeness=round(each, 3), factcheck=unmatched(hit))
        for each, hit in zip(likeness, hoaxes.values(), strict=True)
        if each >= _ALIKE
    ]
    return sorted(leads, key=lambda lead: -lead.likeness)[:_SHOWN]
