"""Posts that a language model wrote and labelled for this project, for what the public sets lack.

tips.jsonl has invented claims, each with retellings in several languages, near misses and denials.
hoaxes.jsonl has short posts on known hoaxes, each judged against records of the factchecktweet set,
where one claim often has many checks.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from dejacheck.records import FactCheck

_FOLDER = Path(__file__).with_name("data")


class Labelled(NamedTuple):
    text: str
    answers: frozenset[str]
    judged: frozenset[str] | None = None


def _lines(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (_FOLDER / name).read_text(encoding="utf-8").splitlines()]


def tips() -> tuple[list[FactCheck], list[Labelled]]:
    checks, posts = [], []
    for number, line in enumerate(_lines("tips.jsonl")):
        # Many real records have only a headline.
        headline_only = "title" in line and number % 3 == 0
        check = FactCheck.model_validate(
            line | {"id": f"tip-{number}"} | ({"claim": None} if headline_only else {})
        )
        checks.append(check)
        posts += [Labelled(text, frozenset([check.id])) for _, text in line["same"]]
        posts += [Labelled(text, frozenset()) for _, text in line["other"]]
    return checks, posts


def hoaxes() -> list[Labelled]:
    return [
        Labelled(text, frozenset(line["right"]), frozenset(line["right"] + line["wrong"]))
        for line in _lines("hoaxes.jsonl")
        for _, text in line["posts"]
    ]


def stances() -> list[tuple[str, bool, int]]:
    """Each post, whether it denies its claim, and that claim's number."""
    return [
        (text, kind == "denies", number)
        for number, line in enumerate(_lines("tips.jsonl"))
        for kind in ("denies", "asserts", "same", "other")
        for _, text in line[kind]
    ]
