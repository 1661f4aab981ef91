"""Any open_clip model. It puts words and pictures in one space."""

from collections.abc import Sequence

import torch
from PIL import Image

from dejacheck.arrays import Array, Floats, unit
from dejacheck.errors import ModelError
from dejacheck.models.device import use_gpu
from dejacheck.models.loading import loading, weights_fingerprint

_SELF_CONTAINED = ("hf-hub:", "local-dir:")


class ClipEncoder:
    def __init__(self, name: str) -> None:
        """`name` is hf-hub:REPOSITORY, local-dir:FOLDER, or ARCHITECTURE:WEIGHTS with a tag or a file."""
        try:
            import open_clip
        except ImportError:
            raise ModelError("An open_clip model needs that package: pip install open_clip_torch") from None
        architecture, _, weights = (name, "", "") if name.startswith(_SELF_CONTAINED) else name.partition(":")
        if not (weights or name.startswith(_SELF_CONTAINED)):
            raise ModelError(f"Name the weights too, as in open_clip:{name}:TAG or open_clip:{name}:FILE.")
        with loading(name):
            model, self._prepare = open_clip.create_model_from_pretrained(architecture, weights or None)
            self._tokenise = open_clip.get_tokenizer(architecture)
        self.fingerprint = weights_fingerprint(model, "open_clip")
        self._device = "cuda" if use_gpu() else "cpu"
        self._model = model.to(self._device).eval()

    @torch.inference_mode()
    def encode(self, views: Sequence[Array]) -> Floats:
        pixels = torch.stack([self._prepare(Image.fromarray(view)) for view in views])
        return unit(self._model.encode_image(pixels.to(self._device)).cpu().numpy())

    @torch.inference_mode()
    def encode_text(self, texts: Sequence[str]) -> Floats:
        return unit(self._model.encode_text(self._tokenise(list(texts)).to(self._device)).cpu().numpy())
