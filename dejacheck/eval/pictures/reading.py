"""How well pictures of text are read, and found."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dejacheck.engine.index import Index
from dejacheck.eval.dataset import Dataset, Query
from dejacheck.eval.pictures.edits import as_jpeg
from dejacheck.eval.pictures.photos import read_lines
from dejacheck.eval.pictures.screens import screenshot
from dejacheck.models.ocr.reader import load_reader
from dejacheck.pictures.pixels import decode
from dejacheck.text.screen import authors_lines, prose
from dejacheck.text.spelling import fold
from dejacheck.text.words import word_spans

SCREENFUL = 800
"""A longer post is cut here, in the screenshot and as typed alike."""


def words_read(folder: Path, split: str | None) -> float:
    """The share of the labelled words that the product's text of the picture holds."""
    read = total = 0
    for item in (item for item in read_lines(folder / "items.jsonl") if item.get("split") == split):
        lines = load_reader()(decode((folder / item["image"]).read_bytes())).lines
        wanted = _words(item["text"])
        read, total = read + (wanted & _words(prose(authors_lines(lines)))).total(), total + wanted.total()
    return read / total


def _words(text: str) -> Counter[str]:
    text = fold(text).replace("'", "").replace("’", "")
    return Counter(text[start:end] for start, end in word_spans(text))


def found_as_screenshots(
    index: Index, dataset: Dataset, queries: Sequence[Query], seed: int
) -> tuple[float, float]:
    """Success@10 of the posts as typed, and as screenshots with no text."""
    rng, texts = random.Random(seed), [query.text[:SCREENFUL] for query in queries]
    pictures = ({"images": as_jpeg(screenshot(text, rng), 75)} for text in texts)
    typed, shown = (
        sum(
            any(hit.id in dataset.answers[query.id] for hit in answer.hits)
            for query, answer in zip(queries, answers, strict=True)
        )
        for answers in (index.search_many(texts, all=True), index.search_many(pictures, all=True))
    )
    return typed / len(queries), shown / len(queries)
