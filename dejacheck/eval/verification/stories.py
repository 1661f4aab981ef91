"""MediaEval's tweets as stories that are fake or real, with an equal say for each event."""

import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from dejacheck.eval.pictures.photos import read_lines
from dejacheck.text.clean import clean

_OF_AN_EVENT = 60


class Story(NamedTuple):
    text: str
    topic: str
    is_fake: bool


def stories_of(folder: Path, split: str) -> list[Story]:
    groups: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
    for item in read_lines(folder / "items.jsonl"):
        if item["split"] == split and len((text := clean(item["text"])).split()) > 2:
            groups[item["event"], item["label"] == "fake"][text] = None
    return [
        Story(text, event, is_fake)
        for (event, is_fake), texts in groups.items()
        for text in random.Random(0).sample(list(texts), min(len(texts), _OF_AN_EVENT))
    ]
