"""Which text of a fact-check or a post goes into which passage."""

from collections.abc import Iterable
from typing import NamedTuple

from dejacheck.records import FactCheck
from dejacheck.text.clean import clean, clean_title
from dejacheck.text.links import slug_words
from dejacheck.text.passages import split_passages, width

_LEAD_WIDTH = 900
_BODY_WIDTH = 400
_WHOLE_POST_WIDTH = 420
_POST_WIDTH = 280


class Layout(NamedTuple):
    """A passage's text, with where its claim and its headline end. The lead passage holds both."""

    text: str
    claim_end: int
    headline_end: int
    keywords: str = ""
    """Searched as words, but no sentence, so not shown to the encoder."""
    in_picture: bool = False

    @property
    def identity(self) -> str:
        """What stored hashes are made from, so it must stay as it is."""
        return (
            "Layout(text={!r}, claim_end={}, headline_end={}, keywords={!r})".format(*self)
            + "+" * self.in_picture
        )


def check_layout(check: FactCheck) -> list[Layout]:
    """Claim, title and summary make one lead passage; the body, and whatever overflows, make more."""
    claim, title = clean(check.claim or ""), clean_title(check.title or "", check.publisher or "")
    parts = list(dict.fromkeys(part for part in (claim, title, clean(check.summary or "")) if part))
    lead = split_passages("\n".join(parts), _LEAD_WIDTH)
    rest = lead[1:] + split_passages(clean(check.body or ""), _BODY_WIDTH)
    headline = "\n".join(parts[: 2 if claim and title and claim != title else 1])
    # With no claim to go by, the link's words help: they are often an earlier title, or its English form.
    slug = "" if claim else slug_words(check.url or "")
    return [Layout(text, len(parts[0]), len(headline), slug) for text in lead[:1]] + [
        whole(text) for text in rest
    ]


def post_layout(text: str) -> list[Layout]:
    """A short post is one passage. A long one is cut small, so that one sentence still stands out."""
    text = clean(text)
    size = _WHOLE_POST_WIDTH if width(text) <= _WHOLE_POST_WIDTH else _POST_WIDTH
    return [whole(passage) for passage in split_passages(text, size)]


def picture_layout(texts: Iterable[str]) -> list[Layout]:
    """The text in a picture is mostly a post, whether a fact-check or another post shows it."""
    return [layout._replace(in_picture=True) for text in dict.fromkeys(texts) for layout in post_layout(text)]


def whole(text: str) -> Layout:
    return Layout(text, len(text), len(text))
