"""Posts made from claims, for cases that the public sets lack: the claim itself, and a near miss of it."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator

from dejacheck.records import FactCheck
from dejacheck.text.clean import clean
from dejacheck.text.words import Word, describe, word_spans

# In a long claim, one changed word need not make another claim.
_CONTENT_WORDS = range(3, 10)

_Found = tuple[int, int, Word]


def variants(checks: Iterable[FactCheck], most: int) -> Iterator[tuple[str, frozenset[str]]]:
    """Each post with the ids that cover it: none, for a claim whose key word was exchanged."""
    chance = random.Random(0)
    claims = [
        (check, text, words)
        for check in checks
        if len(words := _content(text := clean(check.claim or ""))) in _CONTENT_WORDS
    ]
    spares = defaultdict(list)
    for check, text, words in claims:
        for start, end, word in words:
            spares[check.lang, word.is_name, word.is_number].append(text[start:end])
    for check, text, words in chance.sample(claims, min(most, len(claims))):
        by_rarity = sorted(words, key=lambda found: found[2].rarity)
        start, end, _ = by_rarity[0]
        kept = text if len(words) < 5 or chance.random() < 0.5 else text[:start] + text[end:].lstrip()
        yield kept, frozenset([check.id])
        keys = [found for found in words if found[2].is_name or found[2].is_number] + by_rarity[-2:]
        start, end, word = chance.choice(keys)
        spare = chance.choice(spares[check.lang, word.is_name, word.is_number])
        if spare.lower() not in text.lower():
            yield text[:start] + spare + text[end:], frozenset()


def _content(text: str) -> list[_Found]:
    found = ((start, end, describe(text[start:end])) for start, end in word_spans(text))
    return [each for each in found if each[2].is_content]
