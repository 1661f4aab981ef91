"""Builds a model's CPU graph. Runs as its own process, so that the caller never imports torch."""

import json
import logging
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model

from dejacheck.errors import ModelError
from dejacheck.models.onnx_backend import GRAPH, SPEC, TABLE, TOKENIZER, open_graph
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
    with TemporaryDirectory(dir=folder) as scratch:
        fused = _fuse(pipeline, _trace(pipeline, Path(scratch)))
        # Without VNNI instructions, products of full 8-bit weights can overflow; 7 bits cannot.
        for weight_bits in (8, 7, 32):
            for stale in folder.glob(GRAPH + "*"):
                stale.unlink()
            _write_graph(fused, folder / GRAPH, weight_bits)
            found = [encoded.vector for encoded in open_graph(folder).encode(_PROBES, "query")]
            if np.sum(expected * found, axis=1).min() >= _MIN_COSINE:
                return
    raise ModelError(f"{name} gives other vectors as an ONNX graph, so it cannot be used on a CPU.")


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


def _fuse(pipeline: Pipeline, traced: Path) -> Path:
    if pipeline.static:
        return traced
    options = FusionOptions("bert")
    # On a CPU the fused skip-and-normalise kernel is eight times slower than its two parts.
    options.enable_skip_layer_norm = options.enable_bias_skip_layer_norm = False
    options.enable_embed_layer_norm = False
    config = pipeline.model[0].auto_model.config
    graph = optimize_model(
        str(traced),
        model_type="bert",
        num_heads=config.num_attention_heads,
        hidden_size=config.hidden_size,
        optimization_options=options,
        opt_level=0,
    )
    path = traced.with_name("fused.onnx")
    graph.save_model_to_file(str(path), use_external_data_format=True)
    return path


def _write_graph(source: Path, target: Path, weight_bits: int) -> None:
    if weight_bits == 32:
        onnx.save(onnx.load(source), target, save_as_external_data=True, location=target.name + ".data")
        return
    quantize_dynamic(
        source,
        target,
        per_channel=True,
        reduce_range=weight_bits == 7,
        weight_type=QuantType.QInt8,
        use_external_data_format=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(sys.argv[1], Path(sys.argv[2]))
    except (ModelError, OSError) as error:
        print(error)
        sys.exit(1)
