"""Asks the store for the passages that might match, by words, translation and sound, letters, and meaning."""

from collections.abc import Iterator

import numpy as np

from dejacheck.analysis.passage import quantise
from dejacheck.analysis.terms import Field, grams, tokens
from dejacheck.arrays import Array, top
from dejacheck.models.adapter import Adapter
from dejacheck.records import Filters
from dejacheck.search.probe import Probe
from dejacheck.store.protocol import Candidate, Channel, Collection, Query, Term
from dejacheck.text.words import MAX_RARITY

DEPTH = 25
_FOREIGN_BELOW = 0.5
_MAX_WORDS = 64
_MAX_GRAMS = 48
_GLOSS_BOOSTS = (1.0, 0.6, 0.4)
# By the number of consonants: two are shared by many words, five by few.
_SOUND_BOOSTS = np.array([0, 0, 0.1, 0.3, 0.45, 0.5])
_VOICED_BOOST = 0.5
_COSINE_WEIGHT = 45.0


def find_candidates(
    probe: Probe,
    collection: Collection,
    adapter: Adapter,
    filters: Filters,
    depth: int = DEPTH,
    only_confirmed: bool = False,
) -> list[Candidate]:
    channels = [*_word_channels(probe), _gram_channel(probe, collection)]
    # If the index hardly knows the post's words, its match is in another language, and lies deeper.
    if probe.known_share < _FOREIGN_BELOW:
        depth *= 3
    return collection.candidates(
        Query(channels, quantise(adapter(probe.vectors)), depth, filters, only_confirmed)
    )


def _word_channels(probe: Probe) -> Iterator[Channel]:
    first = np.unique(probe.stack.words["stem"], return_index=True)[1]
    chosen = first[top(probe.weights[first], _MAX_WORDS)]
    words = probe.stack.words[chosen]
    # The store's IDF takes a common word for rare when few records are in its language.
    trust = np.sqrt(probe.stack.rarity[chosen] / MAX_RARITY)
    yield Channel(_terms("words", words["stem"], trust))
    # Across languages, neither glosses nor meaning alone put the claim near the top. Their sum does.
    terms = [
        *_terms("words", words["glosses"], trust[:, None] * _GLOSS_BOOSTS),
        *_terms("words", words["stem"], trust * (words["glosses"][:, 0] == 0) * (words["sound"] == 0)),
        *_terms("sounds", words["sound"], trust * _SOUND_BOOSTS[words["sound_length"]]),
        *_terms("sounds", words["voiced"], trust * _VOICED_BOOST),
    ]
    yield Channel(terms, _COSINE_WEIGHT)


def _terms(field: Field, ids: Array, boosts: Array) -> list[Term]:
    used = (ids > 0) & (boosts > 0)
    best = dict(sorted(zip(tokens(ids[used].tolist()), boosts[used].tolist(), strict=True)))
    return [Term(field, token, boost) for token, boost in best.items()]


def _gram_channel(probe: Probe, collection: Collection) -> Channel:
    """The rarest 4-grams that the index holds. They carry the match, and common ones cost the time."""
    distinct = list(dict.fromkeys(gram for passage in probe.stack.passages for gram in grams(passage)))
    counts = np.array(collection.frequencies("grams", distinct))
    held = np.flatnonzero(counts)
    return Channel([Term("grams", distinct[at]) for at in held[top(-counts[held], _MAX_GRAMS)]])
