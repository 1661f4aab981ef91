"""Turns a post or a headline into the plain prose that is searched."""

import html
import unicodedata

import regex

from dejacheck.text.links import LINK

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\p{Variation_Selector}\u0640]+")
_PICTOGRAPHS = regex.compile(
    r"[[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\p{Cc}\p{Co}\u20e3\ufffd*]--[\n]]+",
    regex.V1,
)
# An embedded tweet ends "— Name (@handle) March 1, 2017". The day it was posted is no part of the claim.
_TWEET_SIGNATURE = regex.compile(r"\(@\w{1,30}\) ?\p{L}{3,9} \d{1,2}, \d{2,4}")
# A cross after a claim is a verdict. Crosses all around it are decoration.
_CROSSED_OUT = regex.compile(r"(?<![❌\s])[.\s]{0,3}❌{1,3}\s{0,3}$")
_TAG = regex.compile(r"[#@](\w+)")
_TAG_BOUNDARY = regex.compile(r"_+|(?<=\p{Ll})(?=[\p{Lu}\d])|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll})")
_SHOUTING = regex.compile(r"\b\p{Lu}[\p{Lu}'’]*+(?:[^\p{L}]{1,8}+\p{Lu}[\p{Lu}'’]*+(?!\p{L})){2,}")
_REPEATED_MARK = regex.compile(r"([^\w\s])\1+")
_ELLIPSIS = regex.compile(r"\.{2,}")
_SITE_PREFIX = regex.compile(r"([\w .]{4,30}) [-–|] ")
_SITE_SUFFIX = regex.compile(r"(?<=.{20})(?: \| [^|]{1,30}){1,2}$")
_FACT_CHECK_LABEL = regex.compile(r"^(?:fact[- ]?check|fake news) ?(?::|[|–-] )", regex.IGNORECASE)
_REPEAT_LENGTH = 32


def normalise(text: str) -> str:
    """One form for styled letters, and no invisible marks."""
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def clean(text: str) -> str:
    """Drop links, emoji and repeated passages, and spell out #HashTags and @Handles. Lines are kept."""
    text = html.unescape(LINK.sub(" ", normalise(text)))
    text = _CROSSED_OUT.sub(". False.", text) if not text.startswith("❌") else text
    text = _PICTOGRAPHS.sub(" ", _TWEET_SIGNATURE.sub(" ", text))
    text = _TAG.sub(lambda tag: " " + _TAG_BOUNDARY.sub(" ", tag[1]), text)
    # Cased encoders know few words in capitals.
    text = _SHOUTING.sub(lambda words: words[0].lower(), text)
    text = _drop_repeats(_REPEATED_MARK.sub(r"\1", _ELLIPSIS.sub(". ", text)))
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def clean_title(title: str, publisher: str) -> str:
    """A headline without the site's name or a "Fact check:" label."""
    prefix = _SITE_PREFIX.match(title)
    if prefix and prefix[1].replace(" ", "").lower() in publisher.replace(" ", "").lower():
        title = title[prefix.end() :]
    return clean(_FACT_CHECK_LABEL.sub("", _SITE_SUFFIX.sub("", title)))


def _drop_repeats(text: str) -> str:
    """Drop every run of words, at least _REPEAT_LENGTH characters long, that came earlier too."""
    tokens = regex.findall(r"\S+\s*", text)
    words = [token.rstrip().lower() for token in tokens]
    seen: set[str] = set()
    kept = []
    end = length = repeated_until = 0
    for start, token in enumerate(tokens):
        while length < _REPEAT_LENGTH and end < len(words):
            length += len(words[end]) + 1
            end += 1
        if length >= _REPEAT_LENGTH:
            run = " ".join(words[start:end])
            if run in seen:
                repeated_until = end
            seen.add(run)
        if start >= repeated_until:
            kept.append(token)
        length -= len(words[start]) + 1
    return "".join(kept)
