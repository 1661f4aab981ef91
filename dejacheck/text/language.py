"""Guesses the language of a record that names none."""

from functools import cache
from typing import Any

_MIN_CONFIDENCE = 0.3


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def detect_language(text: str) -> str | None:
    """An ISO 639 code, or None for a text with no letters."""
    if not any(character.isalpha() for character in text):
        return None
    return _identifier().classify(text[:2000])[0]
