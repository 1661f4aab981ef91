"""Names in English text, by a tagger that the product does not run. What it finds is model-labelled."""

from collections.abc import Sequence

from joblib import Memory

from dejacheck.folders import cache_folder

TAGGER = "dslim/bert-base-NER"
Tags = list[tuple[str, str]]
"""Each name's label (PER, LOC, ORG or MISC), and its text."""


def tagged(texts: Sequence[str]) -> list[Tags]:
    return Memory(cache_folder() / "tags", verbose=0).cache(_tagged)(list(texts)) if texts else []


def _tagged(texts: list[str]) -> list[Tags]:
    from transformers import pipeline

    by_length = sorted(set(texts), key=len)
    found = pipeline("ner", TAGGER, aggregation_strategy="first")(by_length, batch_size=64)
    tags = {
        text: [(each["entity_group"], text[each["start"] : each["end"]]) for each in own]
        for text, own in zip(by_length, found, strict=True)
    }
    return [tags[text] for text in texts]
