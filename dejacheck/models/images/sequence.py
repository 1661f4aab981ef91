"""A sentence-transformers model that reads words and pictures as one sequence. It stands in for the text
encoder, the picture encoder and the fusion."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from PIL import Image

from dejacheck.arrays import Array, Floats, unit
from dejacheck.errors import ModelError
from dejacheck.models.device import use_gpu
from dejacheck.models.torch_backend import Pipeline, text_encoder

_MOST_CHARACTERS = 4000
_MOST_PICTURES = 8


class SequenceModel:
    def __init__(self, name: str) -> None:
        pipeline, device = Pipeline(name), "cuda" if use_gpu() else "cpu"
        if not (pipeline.model.supports("message") and pipeline.model.supports("image")):
            raise ModelError(f"{name} does not read words and pictures as one sequence.")
        self.text_encoder = text_encoder(pipeline.to(device), device)
        self.fingerprint = pipeline.spec.fingerprint
        self._model = pipeline.model

    def encode(self, views: Sequence[Array]) -> Floats:
        return self._encode([_message("", [view]) for view in views])

    def encode_text(self, texts: Sequence[str]) -> Floats:
        return self._encode([_message(text, []) for text in texts])

    def encode_together(self, text: str, views: Sequence[Array]) -> Floats:
        return self._encode([_message(text, views)])[0]

    def _encode(self, messages: list[Any]) -> Floats:
        return unit(self._model.encode(messages, batch_size=1, show_progress_bar=False))


def _message(text: str, views: Sequence[Array]) -> list[dict[str, Any]]:
    content: list[dict[str, Any]] = [
        {"type": "image", "image": Image.fromarray(view)} for view in views[:_MOST_PICTURES]
    ]
    # Such models mark pictures and turns with <tags>. A post's own must stay text.
    words = text[:_MOST_CHARACTERS].replace("<", "‹")
    return [{"role": "user", "content": content + [{"type": "text", "text": words}] * bool(words)}]


load_sequence_model = cache(SequenceModel)
