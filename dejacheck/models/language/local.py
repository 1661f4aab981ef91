"""A transformers model in this process: a chat model, an encoder-decoder, or one that sees."""

import io
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from dejacheck.errors import ModelError
from dejacheck.models.device import use_gpu
from dejacheck.models.language.interface import Prompt, Reply
from dejacheck.models.loading import loading

_TOP_TOKENS = 20


class LocalModel:
    at_once = 1  # One call takes every core.

    def __init__(self, name: str, only_cached: bool = False) -> None:
        self.name = Path(name).name
        self._running = threading.Lock()
        transformers.logging.set_verbosity_error()
        with loading(name):
            config = transformers.AutoConfig.from_pretrained(name, local_files_only=only_cached)
            self.may_see = config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES
            reader, kind = transformers.AutoTokenizer, transformers.AutoModelForCausalLM
            if self.may_see:
                reader, kind = transformers.AutoProcessor, transformers.AutoModelForImageTextToText
            elif config.is_encoder_decoder:
                kind = transformers.AutoModelForSeq2SeqLM
            self._processor = reader.from_pretrained(name, local_files_only=only_cached)
            device, precision = ("cuda", "auto") if use_gpu() else ("cpu", torch.float32)
            self._model = (
                kind.from_pretrained(name, dtype=precision, local_files_only=only_cached).to(device).eval()
            )
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        if self.may_see and self._model.device.type == "cpu":
            # Tiles take a CPU half a minute for each picture.
            self._processor.image_processor.do_image_splitting = False

    @torch.inference_mode()
    def reply(self, prompt: Prompt, seconds: float) -> Reply:
        with self._running:
            started = time.monotonic()
            try:
                given = self._inputs(prompt).to(self._model.device)
                made = self._model.generate(
                    **given,
                    max_new_tokens=prompt.most_tokens,
                    max_time=seconds,
                    do_sample=False,
                    output_logits=True,
                    return_dict_in_generate=True,
                )
            except (RuntimeError, ValueError, IndexError) as error:
                raise ModelError(f"it could not run ({type(error).__name__})") from error
            if time.monotonic() - started > seconds:
                raise ModelError(f"it gave no answer within {seconds:g} seconds")
            logs, ids = made.logits[0][0].float().log_softmax(-1).topk(_TOP_TOKENS)
            return Reply(
                self._tokenizer.decode(
                    made.sequences[0, -len(made.logits) :], skip_special_tokens=True
                ).strip(),
                [
                    (self._tokenizer.decode([id]), log)
                    for id, log in zip(ids.tolist(), logs.tolist(), strict=True)
                ],
            )

    def _inputs(self, prompt: Prompt) -> Any:
        if not self._processor.chat_template:
            return self._tokenizer(prompt.text, return_tensors="pt")
        content: object = prompt.text
        if self.may_see:
            pictures = [Image.open(io.BytesIO(prompt.jpeg))] if prompt.jpeg else []
            content = [
                *({"type": "image", "image": picture} for picture in pictures),
                {"type": "text", "text": prompt.text},
            ]
        return self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )


@cache
def load_local_model(name: str) -> LocalModel:
    """From the cache first, since with no network the hub's client tries again for minutes."""
    name = str(Path(name).expanduser()) if name.startswith("~") else name
    with suppress(ModelError):
        return LocalModel(name, only_cached=True)
    return LocalModel(name)
