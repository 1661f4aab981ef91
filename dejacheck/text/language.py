"""Guesses the language of a record that names none."""

from functools import cache
from typing import Any

from dejacheck.text.words import describe, word_spans

_ENGLISH_SHARE = 0.85


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect_language(text: str) -> str | None:
    """An ISO 639 code, or None for a text with no letters."""
    text = text[:2000]
    words = [word for start, end in word_spans(text) if not (word := describe(text[start:end])).is_number]
    if not words:
        return None
    # Letter statistics often take a short English claim for Catalan or Latin. The word list does not.
    if sum(word.is_english for word in words) >= _ENGLISH_SHARE * len(words):
        return "en"
    return _identifier().classify(text)[0]
