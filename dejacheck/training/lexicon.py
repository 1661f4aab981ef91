"""Builds the shipped word list: `python -m dejacheck.training.lexicon`. Needs the `refit` extra.

The words come from two multilingual vocabularies and from wordfreq. LaBSE, which was trained to align
translations, pairs each with its nearest English words. No fact-check or post is read.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import regex
import Stemmer
import wordfreq
from huggingface_hub import hf_hub_download
from sentence_transformers import SentenceTransformer

from dejacheck.arrays import Floats, unit
from dejacheck.models.names import DEFAULT_MODEL
from dejacheck.text.lexicon import GLOSSES, LEXICON_FILE
from dejacheck.text.spelling import fold, term_id

_ALIGNER = "sentence-transformers/LaBSE"
_WORD = regex.compile(r"[\p{L}][\p{L}\p{M}]+|\p{Han}")
_UNSPACED = regex.compile(r"[\p{Han}\p{Thai}\p{Katakana}]")
_ENGLISH_WORDS = 30_000
# How many of a language's commonest words to add. The vocabularies are thinnest outside Latin script.
_ADDED = {"hi": 30_000, "ar": 20_000} | dict.fromkeys(
    ["bn", "ta", "ur", "ko", "zh", "ja", "ru", "es", "pt", "fr", "de", "pl", "id", "it", "tr"], 10_000
)
_MIN_COSINE = 0.76
_MAX_GAP = 0.08
_NEIGHBOURS = 6
_FREQUENCY_BONUS = 0.01  # For each tenfold: of two like words, the commoner is the one that gets written.


def _read(repository: str, name: str) -> str:
    return Path(hf_hub_download(repository, name)).read_text(encoding="utf-8")


def _first_spellings(words: Iterable[str]) -> dict[str, str]:
    spellings: dict[str, str] = {}
    for word in words:
        spellings.setdefault(fold(word), word)
    return spellings


def zipf_frequencies(languages: Iterable[str]) -> dict[str, float]:
    """Each word's log10 uses in a billion, in the language that uses it most."""
    highest: dict[str, float] = {}
    for language in languages:
        for word, share in wordfreq.get_frequency_dict(language, "small").items():
            highest[fold(word)] = max(highest.get(fold(word), 0), share)
    return {word: float(np.log10(share)) + 9 for word, share in highest.items()}


def vocabularies(abroad: dict[str, float]) -> tuple[dict[str, str], dict[str, str]]:
    """English words, commonest first, and all other words: each folded form with its usual spelling."""
    aligner = _read(_ALIGNER, "vocab.txt").split("\n")
    # Both vocabularies are in order of frequency. RoBERTa marks a token that starts a word with Ġ.
    numbered = json.loads(_read("FacebookAI/roberta-base", "vocab.json"))
    cased = _first_spellings(
        [token[1:] for token in sorted(numbered, key=numbered.get) if token[0] == "Ġ"] + aligner
    )
    english = {}
    for word in wordfreq.top_n_list("en", _ENGLISH_WORDS):
        spelling, at_home = cased.get(word, word), wordfreq.zipf_frequency(word, "en")
        foreign = abroad.get(word, 0) - at_home > (2.5 if spelling[0].isupper() else 1.3)
        if word.isascii() and word.isalpha() and not (foreign and (at_home < 4.3 or len(word) < 3)):
            english[word] = spelling
    pieces = [piece for piece, _ in json.loads(_read(DEFAULT_MODEL, "tokenizer.json"))["model"]["vocab"]]
    whole = [piece.lstrip("▁") for piece in pieces if piece[0] == "▁" or _UNSPACED.match(piece)]
    common = [word for language, count in _ADDED.items() for word in wordfreq.top_n_list(language, count)]
    others = _first_spellings(word for word in aligner + whole + common if _WORD.fullmatch(word))
    return english, {folded: word for folded, word in others.items() if folded and folded not in english}


def embed(words: list[str]) -> Floats:
    model = SentenceTransformer(_ALIGNER, model_kwargs={"dtype": "bfloat16"})
    lengths = np.array([len(ids) for ids in model.tokenizer(words)["input_ids"]])
    vectors = np.zeros((len(words), model.get_embedding_dimension()), np.float32)
    for length in np.unique(lengths):  # No padding, which would double the work on texts this short.
        members = np.flatnonzero(lengths == length)
        vectors[members] = unit(model.encode([words[at] for at in members], batch_size=256))
    return vectors


def translate(words: Floats, english: list[str], english_vectors: Floats) -> list[list[int]]:
    """For each word, the ranks of its glosses: near English words, each of another stem."""
    stems = Stemmer.Stemmer("english").stemWords(english)
    bonus = (_FREQUENCY_BONUS * -np.log10(np.arange(1, len(english) + 1) / 1000)).astype(np.float32)
    glosses = []
    for start in range(0, len(words), 256):
        for likeness in words[start : start + 256] @ english_vectors.T + bonus:
            near = np.flatnonzero(likeness >= max(_MIN_COSINE, likeness.max() - _MAX_GAP))
            by_stem: dict[str, int] = {}
            for at in near[np.argsort(-likeness[near])][:_NEIGHBOURS].tolist():
                by_stem.setdefault(stems[at], at + 1)
            glosses.append(list(by_stem.values())[:GLOSSES])
    return glosses


def main() -> None:
    abroad = zipf_frequencies(set(wordfreq.available_languages("small")) - {"en"})
    english, others = vocabularies(abroad)
    glosses = translate(embed(list(others.values())), list(english), embed(list(english.values())))
    rows = np.array(
        sorted(
            (term_id(word), round(10 * abroad.get(word, 0)), *[*ranks, *[0] * GLOSSES][:GLOSSES])
            for word, ranks in zip(others, glosses, strict=True)
            if ranks or word in abroad
        )
    )
    np.savez_compressed(
        LEXICON_FILE,
        english=np.frombuffer(" ".join(english.values()).encode(), np.uint8),
        id_steps=np.diff(rows[:, 0], prepend=0).astype(np.uint32),  # Small steps compress; the ids would not.
        frequencies=rows[:, 1].astype(np.uint8),
        glosses=rows[:, 2:].T.astype(np.uint16),
    )


if __name__ == "__main__":
    main()
