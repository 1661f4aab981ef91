"""From a traced graph to the fastest one that still gives the model's vectors."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model

from dejacheck.errors import ModelError
from dejacheck.models.graphs import GRAPH


def fuse(traced: Path, model_type: str, config: Any) -> Path:
    options = FusionOptions(model_type)
    # On a CPU the fused skip-and-normalise kernel is eight times slower than its two parts.
    options.enable_skip_layer_norm = options.enable_bias_skip_layer_norm = False
    options.enable_embed_layer_norm = False
    graph = optimize_model(
        str(traced),
        model_type=model_type,
        num_heads=config.num_attention_heads,
        hidden_size=config.hidden_size,
        optimization_options=options,
        opt_level=0,
    )
    path = traced.with_name("fused.onnx")
    graph.save_model_to_file(str(path), use_external_data_format=True)
    return path


def write_fastest(name: str, source: Path, folder: Path, agrees: Callable[[], bool]) -> None:
    # Without VNNI instructions, products of full 8-bit weights can overflow; 7 bits cannot.
    for weight_bits in (8, 7, 32):
        for stale in folder.glob(GRAPH + "*"):
            stale.unlink()
        _write_graph(source, folder / GRAPH, weight_bits)
        if agrees():
            return
    raise ModelError(f"{name} gives other vectors as an ONNX graph, so it cannot be used on a CPU.")


def _write_graph(source: Path, target: Path, weight_bits: int) -> None:
    if weight_bits == 32:
        onnx.save(onnx.load(source), target, save_as_external_data=True, location=target.name + ".data")
        return
    convolutions = [
        node.name for node in onnx.load(source, load_external_data=False).graph.node if node.op_type == "Conv"
    ]
    quantize_dynamic(
        source,
        target,
        per_channel=True,
        reduce_range=weight_bits == 7,
        weight_type=QuantType.QInt8,
        nodes_to_exclude=convolutions,  # They are slower in int8.
        use_external_data_format=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
