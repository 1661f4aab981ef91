"""Builds the CPU graph of a picture model."""

import json
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from dejacheck.arrays import unit
from dejacheck.models.export.tuning import fuse, write_fastest
from dejacheck.models.graphs import SPEC
from dejacheck.models.images.vision import GraphEncoder, prepared
from dejacheck.models.images.vision_torch import VisionModel
from dejacheck.pictures.pixels import decode

_MIN_COSINE = 0.95
_PROBES = sorted(Path(__file__).parents[2].glob("sample/pictures/*.jpg"))[:3]


def export(name: str, folder: Path) -> None:
    model = VisionModel(name)
    (folder / SPEC).write_text(json.dumps(asdict(model.spec)))
    views = [decode(path.read_bytes()) for path in _PROBES]
    inputs = torch.from_numpy(prepared(views, model.spec))
    with torch.no_grad():
        expected = unit(model(inputs).numpy())
    with TemporaryDirectory(dir=folder) as scratch:
        traced = Path(scratch, "traced.onnx")
        torch.onnx.export(
            model, (inputs[:1],), str(traced), input_names=["pixels"], opset_version=17, dynamo=False
        )
        config = model.model.config
        write_fastest(
            name,
            fuse(traced, "vit", config) if hasattr(config, "num_attention_heads") else traced,
            folder,
            lambda: np.sum(expected * GraphEncoder(folder).encode(views), axis=1).min() >= _MIN_COSINE,
        )
