"""Any sentence-transformers model as a text encoder that never cuts a text short."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple, Protocol

import numpy as np
from tokenizers import Encoding, Tokenizer

from dejacheck.arrays import Array, Floats, unit
from dejacheck.models.device import use_gpu
from dejacheck.models.graphs import graph_folder
from dejacheck.models.names import SEQUENCE

Role = Literal["query", "document"]


class Encoded(NamedTuple):
    vector: Floats
    """The model's own pooled vector, at length 1."""
    tokens: Floats
    spans: Array
    """Where each row of `tokens` starts and ends in the text."""


@dataclass(frozen=True)
class ModelSpec:
    fingerprint: str
    """Identifies the weights, whatever name or folder they were loaded from."""
    dimensions: int
    max_tokens: int
    special_tokens: bool
    prompts: dict[str, str]
    prompt_tokens: dict[str, int]
    """How many leading tokens the pooling leaves out, by role."""


class TextEncoder(Protocol):
    spec: ModelSpec

    def encode(self, texts: Sequence[str], role: Role) -> list[Encoded]: ...


Runner = Callable[[Sequence[list[int]], int], list[tuple[Floats, Floats]]]
"""Token ids and the prompt's length in; each sequence's token vectors and pooled vector out."""


class WindowedEncoder:
    """Reads a text that overruns the model's window in several, and averages them."""

    def __init__(self, spec: ModelSpec, tokenizer: Tokenizer, run: Runner) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.spec = spec
        self._tokenizer = tokenizer
        self._run = run

    def encode(self, texts: Sequence[str], role: Role) -> list[Encoded]:
        windows = [list(self._windows(text, self.spec.prompts[role], 0)) for text in texts]
        ids = [encoding.ids or [0] for of_text in windows for encoding, _ in of_text]
        outputs = iter(self._run(ids, self.spec.prompt_tokens[role]))
        encoded = []
        for of_text in windows:
            pooled, tokens, spans = [], [], []
            for encoding, shift in of_text:
                token_vectors, vector = next(outputs)
                offsets = np.array(encoding.offsets or [(0, 0)])
                of_the_text = offsets[:, 1] > len(self.spec.prompts[role])
                pooled.append(unit(vector) * len(offsets))
                tokens.append(token_vectors[of_the_text])
                spans.append(offsets[of_the_text] + shift)
            encoded.append(Encoded(unit(np.sum(pooled, axis=0)), np.vstack(tokens), np.vstack(spans)))
        return encoded

    def _windows(self, text: str, prompt: str, start: int) -> Iterator[tuple[Encoding, int]]:
        """Each window's tokens, and what to add to their offsets to get positions in the whole text."""
        encoding = self._tokenizer.encode(prompt + text, add_special_tokens=self.spec.special_tokens)
        if len(encoding) <= self.spec.max_tokens or len(text) < 2:
            yield encoding, start - len(prompt)
            return
        count = math.ceil(len(encoding) / self.spec.max_tokens)
        step = len(text) // count or 1
        cuts = [text.rfind(" ", at - step // 4, at) + 1 or at for at in range(step, step * count, step)]
        for left, right in pairwise([0, *cuts, len(text)]):
            yield from self._windows(text[left:right], prompt, start + left)


@cache
def load_encoder(name: str) -> TextEncoder:
    """Half precision on a GPU; otherwise an int8 graph, which needs torch only to be built."""
    if name.startswith(SEQUENCE):
        from dejacheck.models.images.sequence import load_sequence_model

        return load_sequence_model(name.removeprefix(SEQUENCE)).text_encoder
    if use_gpu():
        from dejacheck.models.torch_backend import load_on_device

        return load_on_device(name, "cuda")
    from dejacheck.models.onnx_backend import open_graph

    return open_graph(graph_folder(name, "text"))
