"""The bundled sample."""

from pathlib import Path

from dejacheck.engine.index import Index
from dejacheck.folders import cache_folder
from dejacheck.models.names import DEFAULT_MODEL, full_name
from dejacheck.records import digest
from dejacheck.rerank.shipped import shipped_version

SAMPLE = Path(__file__).parents[1] / "sample" / "factchecks.jsonl"


def demo_index(model: str | None = None, pictures: bool = False) -> Index:
    """The bundled sample, indexed on first use. Its pictures wait until they are wanted, as their
    models do."""
    name = full_name(model or DEFAULT_MODEL)
    text = SAMPLE.read_text(encoding="utf-8")
    index = Index(cache_folder() / "demo" / digest(name, text, shipped_version()), name, wait=600)
    held = index.info()
    if pictures and not held.pictures:
        index.add(SAMPLE)
    elif not held.factchecks:
        index.add(SAMPLE, pictures=False)
    return index
