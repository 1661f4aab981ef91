"""Guesses the language of a record that names none."""

from functools import cache
from typing import Any

from dejacheck.text.spelling import word_set
from dejacheck.text.words import describe, word_spans

_ENGLISH_SHARE = 0.85
# The identifier also knows dialects and small neighbours of these, and mistakes short texts for them.
_LANGUAGES = word_set("""
    af am ar az be bg bn bs ca cs da de el en es et fa fi fr gu ha he hi hr hu hy id it ja ka kk km kn ko
    lo lt lv mk ml mn mr my ne nl no or pa pl pt ro ru si sk sl so sq sr sv sw ta te th tl tr uk ur uz vi
    yo zh
""")
_COMMONEST = word_set("ar de en es fr hi id pt ru zh")
_HEAD_START = 3.0
"""In log-likelihood. It decides only for a few words, where a small neighbour wins by chance."""


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages([code for code in identifier.nb_classes if code in _LANGUAGES])
    return identifier


def detect_language(text: str) -> str | None:
    """An ISO 639 code, or None for a text with no letters."""
    text = text[:2000]
    words = [word for start, end in word_spans(text) if not (word := describe(text[start:end])).is_number]
    if not words:
        return None
    # Letter statistics often take a short English claim for Catalan or Latin. The word list does not.
    known = [word for word in words if word.is_english or word.glosses or not word.is_content]
    is_english = sum(word.is_english for word in known) >= max(_ENGLISH_SHARE * len(known), 0.6 * len(words))
    if is_english or sum(word.is_english for word in words) >= _ENGLISH_SHARE * len(words):
        return "en"
    return max(_identifier().rank(text), key=lambda each: each[1] + _HEAD_START * (each[0] in _COMMONEST))[0]
