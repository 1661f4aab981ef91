"""A transformers vision model in torch: run on a GPU, or traced for the CPU graph."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from transformers import AutoModel
from transformers.utils import cached_file

from dejacheck.arrays import Array, Floats, unit
from dejacheck.errors import ModelError
from dejacheck.models.images.vision import VisionSpec, prepared
from dejacheck.models.loading import loading, weights_fingerprint

# DINOv2 takes any size. It only has to bring candidates, and at this one it costs 40% of the usual.
_DINO_SIDE = 140
_USUAL_SIDE = 224


class VisionModel(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        with loading(name):
            self.model = AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)
            if self.model.main_input_name != "pixel_values":
                raise ModelError(f"{name} is not a model of pictures alone. For CLIP, write open_clip:NAME.")
            given = json.loads(Path(cached_file(name, "preprocessor_config.json")).read_text())
        config = self.model.config
        side = _DINO_SIDE if config.model_type == "dinov2" else getattr(config, "image_size", _USUAL_SIDE)
        self.spec = VisionSpec(
            weights_fingerprint(self.model, side), side, given["image_mean"], given["image_std"]
        )
        if config.model_type == "dinov2":
            self._fix_positions(side)
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        states = self.model(pixel_values=pixels).last_hidden_state
        return states[:, 0] if states.dim() == 3 else states.mean((2, 3))

    @torch.no_grad()
    def _fix_positions(self, side: int) -> None:
        """The model would resize its table of positions for every picture."""
        embeddings = self.model.embeddings
        tokens = torch.zeros(
            1, (side // self.model.config.patch_size) ** 2 + 1, self.model.config.hidden_size
        )
        embeddings.position_embeddings.data = embeddings.interpolate_pos_encoding(tokens, side, side)
        embeddings.interpolate_pos_encoding = lambda *_: embeddings.position_embeddings


class DeviceEncoder:
    def __init__(self, name: str, device: str) -> None:
        self._model, self._device = VisionModel(name).half().to(device), device
        self.fingerprint = self._model.spec.fingerprint

    @torch.inference_mode()
    def encode(self, views: Sequence[Array]) -> Floats:
        pixels = torch.from_numpy(prepared(views, self._model.spec)).half().to(self._device)
        return unit(self._model(pixels).float().cpu().numpy())
