"""Posts and fact-checks pass through the same analysis: clean, read, encode, fuse."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np

from dejacheck.analysis.layout import Layout
from dejacheck.analysis.passage import Passage, Stack, has_words, make_passage, quantise
from dejacheck.analysis.picture import Picture
from dejacheck.arrays import Array, unit
from dejacheck.fusion.transformer import Fusion, Part, Token
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import Encoded, Role, TextEncoder
from dejacheck.models.images.encoder import ImageEncoder, SequenceEncoder, SharedSpaceEncoder
from dejacheck.progress import in_batches

Space = Literal["pictures", "captions", "joint"]
"""A caption is a text's vector in the space of pictures. Only a picture model that reads text makes one."""
SPACES: tuple[Space, ...] = ("pictures", "captions", "joint")
Points = Mapping[Space, Array]
"""Rows of int8 vectors, for the spaces in which a record has any."""

# Token vectors take 3 KB each, so only so many passages' worth are held at once.
_PASSAGES_AT_ONCE = 64


@dataclass(frozen=True)
class Analysis:
    passages: Sequence[Passage]
    """Of its own text, then of the text in its pictures."""
    pictures: Sequence[Picture] = ()
    numbers: Sequence[int] = ()
    """Where each of those pictures stands in the post's list."""
    points: Points = field(default_factory=dict)
    warnings: Sequence[str] = ()
    """Each names a picture, or the text in one, that could not be read."""
    unread: Sequence[int] = ()
    """The numbers of the pictures whose text OCR could not read."""

    @cached_property
    def typed(self) -> list[Passage]:
        return [passage for passage in self.passages if not passage.in_picture]

    @cached_property
    def pictured(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.in_picture]

    @property
    def wordings(self) -> list[Sequence[Passage]]:
        """The claim may be in the caption, in the picture, or spread over both."""
        return [self.typed, self.pictured, self.passages] if self.typed and self.pictured else [self.passages]

    @property
    def is_readable(self) -> bool:
        """Whether finding nothing for it means anything."""
        return bool(self.typed) or (not self.warnings and bool(self.pictured or "pictures" in self.points))


def analyse(encoder: TextEncoder, layouts: Sequence[Sequence[Layout]], role: Role) -> list[list[Passage]]:
    """The passages of each text. One with no word in it gives none."""
    readable = [[layout for layout in of_text if has_words(layout.text)] for of_text in layouts]
    flat = [layout for of_text in readable for layout in of_text]
    batches = list(in_batches(flat, _PASSAGES_AT_ONCE))
    encoded = _one_ahead(lambda batch: encoder.encode([layout.text for layout in batch], role), batches)
    passages = [
        passage for each in zip(batches, encoded, strict=True) for passage in map(make_passage, *each)
    ]
    remaining = iter(passages)
    return [list(islice(remaining, len(of_text))) for of_text in readable]


def _one_ahead(
    encode: Callable[[list[Layout]], list[Encoded]], batches: list[list[Layout]]
) -> Iterator[list[Encoded]]:
    """The encoder works on the next batch while Python describes the words of this one."""
    if len(batches) < 2:
        yield from map(encode, batches)
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(encode, batches[0])
        for batch in batches[1:]:
            done, coming = coming.result(), pool.submit(encode, batch)
            yield done
        yield coming.result()


def tokens_of(
    passages: Sequence[Passage], pictures: Sequence[Picture], points: Points, adapter: Adapter
) -> list[Token]:
    """What the fusion is given. An article is represented by its lead."""
    typed, pictured = ([each for each in passages if each.in_picture == wanted] for wanted in (False, True))
    return [
        *(
            Token(part, unit(adapter(Stack(own).vectors).sum(axis=0)))
            for part, own in ((Part.TEXT, typed[:1]), (Part.PICTURE_TEXT, pictured))
            if own
        ),
        *(Token(Part.PICTURE, picture.unit_vectors[0]) for picture in pictures if picture.views),
        *(Token(Part.CAPTION, unit(vector)) for vector in points.get("captions", ())),
    ]


@dataclass(frozen=True)
class Placer:
    """Gives a record its points. The models are loaded only for a record that needs them."""

    adapter: Adapter
    encoder: Callable[[], ImageEncoder]
    fusion: Callable[[tuple[int, int]], Fusion]
    reads_text: bool

    def __call__(self, passages: Sequence[Passage], pictures: Sequence[Picture]) -> Points:
        shown = [picture for picture in pictures if picture.views]
        if not shown and not (self.reads_text and passages):
            return {}
        points: dict[Space, Array] = {}
        if shown:
            points["pictures"] = quantise(np.vstack([picture.unit_vectors for picture in shown]))
        encoder = self.encoder() if self.reads_text else None
        if passages and isinstance(encoder, SharedSpaceEncoder):
            points["captions"] = quantise(encoder.encode_text([passages[0].text]))
        if isinstance(encoder, SequenceEncoder):
            from dejacheck.pictures.pixels import decode

            text = "\n".join(each.text for at, each in enumerate(passages) if each.in_picture or not at)
            joint = encoder.encode_together(text, [decode(picture.copy) for picture in shown])[None]
        else:
            fusion = self.fusion((len(self.adapter.mean), next(iter(points.values())).shape[1]))
            joint = fusion([tokens_of(passages, shown, points, self.adapter)])
        return {**points, "joint": quantise(joint)}
