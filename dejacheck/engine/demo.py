"""The bundled sample."""

from pathlib import Path
from typing import Any

from dejacheck.engine.index import Index
from dejacheck.folders import cache_folder
from dejacheck.models.names import DEFAULT_MODEL, full_name
from dejacheck.records import digest
from dejacheck.rerank.shipped import shipped_version

SAMPLE = Path(__file__).parents[1] / "sample" / "factchecks.jsonl"


def demo_index(model: str | None = None, pictures: bool = False, **options: Any) -> Index:
    """The bundled sample, indexed on first use. Its pictures wait until they are wanted, as their
    models do."""
    name = full_name(model or DEFAULT_MODEL)
    text = SAMPLE.read_text(encoding="utf-8")
    index = Index(
        cache_folder() / "demo" / digest(name, text, shipped_version(name)), name, wait=600, **options
    )
    if pictures:
        add_demo_pictures(index)
    elif not index.count():
        index.add(SAMPLE, pictures=False)
    return index


def add_demo_pictures(index: Index) -> None:
    if not index.info().pictures:
        index.add(SAMPLE)
