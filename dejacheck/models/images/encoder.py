"""What every picture encoder offers, and which one a name means."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol, runtime_checkable

from dejacheck.arrays import Array, Floats
from dejacheck.models.device import use_gpu
from dejacheck.models.names import OPEN_CLIP, SEQUENCE


class ImageEncoder(Protocol):
    @property
    def fingerprint(self) -> str: ...

    def encode(self, views: Sequence[Array]) -> Floats:
        """A vector of length 1 for each array of RGB pixels."""


@runtime_checkable
class SharedSpaceEncoder(ImageEncoder, Protocol):
    def encode_text(self, texts: Sequence[str]) -> Floats:
        """Vectors that can be compared with those of pictures."""


@runtime_checkable
class SequenceEncoder(SharedSpaceEncoder, Protocol):
    def encode_together(self, text: str, views: Sequence[Array]) -> Floats:
        """One vector for the words and the pictures, read as one sequence."""


@cache
def load_image_encoder(name: str) -> ImageEncoder:
    if name.startswith(OPEN_CLIP):
        from dejacheck.models.images.clip import ClipEncoder

        return ClipEncoder(name.removeprefix(OPEN_CLIP))
    if name.startswith(SEQUENCE):
        from dejacheck.models.images.sequence import load_sequence_model

        return load_sequence_model(name.removeprefix(SEQUENCE))
    if use_gpu():
        from dejacheck.models.images.vision_torch import DeviceEncoder

        return DeviceEncoder(name, "cuda")
    from dejacheck.models.graphs import graph_folder
    from dejacheck.models.images.vision import GraphEncoder

    return GraphEncoder(graph_folder(name, "image"))
