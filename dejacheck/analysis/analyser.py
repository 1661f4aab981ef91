"""Posts and fact-checks pass through the same analysis: clean, cut, encode, pack."""

from collections.abc import Sequence
from itertools import islice

from dejacheck.analysis.layout import Layout
from dejacheck.analysis.passage import Passage, has_words, make_passage
from dejacheck.models.encoder import Role, TextEncoder

# Token vectors take 3 KB each, so only so many passages' worth are held at once.
_PASSAGES_AT_ONCE = 256


def analyse(encoder: TextEncoder, layouts: Sequence[Sequence[Layout]], role: Role) -> list[list[Passage]]:
    """The passages of each text. One with no word in it gives none."""
    readable = [[layout for layout in of_text if has_words(layout.text)] for of_text in layouts]
    flat = [layout for of_text in readable for layout in of_text]
    passages: list[Passage] = []
    for start in range(0, len(flat), _PASSAGES_AT_ONCE):
        batch = flat[start : start + _PASSAGES_AT_ONCE]
        passages += map(make_passage, batch, encoder.encode([layout.text for layout in batch], role))
    remaining = iter(passages)
    return [list(islice(remaining, len(of_text))) for of_text in readable]
