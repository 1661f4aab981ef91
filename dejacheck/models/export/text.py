"""Builds the CPU graph of a text model."""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from dejacheck.models.export.tuning import fuse, write_fastest
from dejacheck.models.graphs import SPEC
from dejacheck.models.onnx_backend import TABLE, TOKENIZER, open_graph
from dejacheck.models.torch_backend import Pipeline

_MIN_COSINE = 0.98
_PROBES = [
    "No.",
    "A video shows a shark swimming along a flooded motorway after the storm on 3 May.",
    "Beber agua caliente con limón cura el cáncer, según un mensaje reenviado miles de veces.",
    "नए नोट में जीपीएस चिप लगी है",
    "The city council said on Monday that the bridge will stay open, that the photo is ten years old, "
    "and that nobody has been fined for crossing it on foot, by bicycle or in any other way.",
]


class _GivenRows(torch.nn.Module):
    """Stands in for the embedding table, and hands on the rows that the caller looked up."""

    rows: torch.Tensor

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.rows


class _WithoutTable(torch.nn.Module):
    """The table is most of a multilingual model. Kept out of the graph, it is read from disk row by row,
    and the exporter, which holds many copies of the graph, fits in a laptop's memory."""

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self.pipeline = pipeline
        self.given = _GivenRows()
        pipeline.replace_table(self.given)

    def forward(
        self, ids: torch.Tensor, rows: torch.Tensor, prompt_tokens: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        self.given.rows = rows
        return self.pipeline(ids, prompt_tokens)


def export(name: str, folder: Path) -> None:
    """Write the fastest graph whose vectors agree with the float32 model's on this processor."""
    pipeline = Pipeline(name)
    pipeline.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    (folder / SPEC).write_text(json.dumps(asdict(pipeline.spec)))
    expected = pipeline.model.encode(
        _PROBES, prompt=pipeline.spec.prompts["query"], normalize_embeddings=True
    )
    _write_table(pipeline.table(), folder / TABLE)

    def agrees() -> bool:
        found = [encoded.vector for encoded in open_graph(folder).encode(_PROBES, "query")]
        return np.sum(expected * found, axis=1).min() >= _MIN_COSINE

    with TemporaryDirectory(dir=folder) as scratch:
        graph = _trace(pipeline, Path(scratch))
        if not pipeline.static:
            graph = fuse(graph, "bert", pipeline.model[0].auto_model.config)
        write_fastest(name, graph, folder, agrees)


@torch.no_grad()
def _write_table(table: torch.nn.Module, path: Path) -> None:
    # Called, not copied, since some tables scale their rows.
    parts = torch.arange(len(next(table.parameters()))).split(8192)
    np.save(path, np.vstack([table(ids).half().numpy() for ids in parts]))


def _trace(pipeline: Pipeline, scratch: Path) -> Path:
    ids = torch.tensor([pipeline.tokenizer.encode(_PROBES[1]).ids])
    rows = pipeline.table()(ids).detach()
    path = scratch / "traced.onnx"
    # ONNX Runtime's attention fusion recognises the tracing exporter's graphs.
    torch.onnx.export(
        _WithoutTable(pipeline).eval(),
        (ids, rows, torch.tensor(0)),
        str(path),
        input_names=["ids", "rows", "prompt_tokens"],
        output_names=["tokens", "pooled"],
        dynamic_axes={name: {0: "batch", 1: "length"} for name in ("ids", "rows", "tokens")},
        opset_version=17,
        dynamo=False,
    )
    return path
