"""Posts made from claims, for cases that the public sets lack: the claim itself, and a near miss of it."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator

from dejacheck.records import FactCheck
from dejacheck.text.clean import clean
from dejacheck.text.words import Word, describe, word_spans

# In a long claim, one changed word need not make another claim.
_CONTENT_WORDS = range(3, 9)
_CHATTER_WORDS = (0, 0, 0, 1, 1, 2, 4)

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

    def with_chatter(text: str, language: str | None) -> str:
        """Extra words go around both kinds, so that they tell the ranker nothing."""
        pool = spares[language, False, False] or [""]
        before, after = (" ".join(chance.choices(pool, k=chance.choice(_CHATTER_WORDS))) for _ in range(2))
        return f"{before} {text} {after}".strip()

    for check, text, words in chance.sample(claims, min(most, len(claims))):
        yield with_chatter(text, check.lang), frozenset([check.id])
        rarest = sorted(words, key=lambda found: found[2].rarity)[-3:]
        start, end, word = chance.choice(
            [each for each in words if each[2].is_name or each[2].is_number] + rarest
        )
        spare = chance.choice(spares[check.lang, word.is_name, word.is_number])
        if spare.lower() not in text.lower():
            yield with_chatter(text[:start] + spare + text[end:], check.lang), frozenset()


def _content(text: str) -> list[_Found]:
    found = ((start, end, describe(text[start:end])) for start, end in word_spans(text))
    return [each for each in found if each[2].is_content]
