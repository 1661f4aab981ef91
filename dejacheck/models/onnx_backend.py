"""The text encoder on a CPU: a fused int8 graph."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from dejacheck.arrays import Floats
from dejacheck.models.encoder import ModelSpec, WindowedEncoder
from dejacheck.models.graphs import GRAPH, SPEC
from dejacheck.models.sessions import AllCores, Sessions, cores, on_cores

TABLE, TOKENIZER = "table.npy", "tokenizer.json"
_MANY_PER_CORE = 4


class _Graph:
    def __init__(self, folder: Path) -> None:
        self._table = np.load(folder / TABLE, mmap_mode="r").view(np.ndarray)
        self._session = Sessions(folder / GRAPH)
        self._all_cores = AllCores()

    def __call__(self, sequences: Sequence[list[int]], prompt_tokens: int) -> list[tuple[Floats, Floats]]:
        """Runs each sequence alone. Activations are quantised over a whole batch, so in one a text's vector
        would depend on its neighbours. A sequence on each core is nearly as fast, and always the same."""
        if len(sequences) < _MANY_PER_CORE * cores():
            with self._all_cores.if_free() as threads:
                return [self._run(ids, prompt_tokens, threads) for ids in sequences]
        return on_cores(lambda ids: self._run(ids, prompt_tokens, threads=1), sequences)

    def _run(self, sequence: list[int], prompt_tokens: int, threads: int) -> tuple[Floats, Floats]:
        session = self._session(threads)
        ids = np.array([sequence], np.int64)
        given = {
            "ids": ids,
            "rows": self._table[ids].astype(np.float32),
            "prompt_tokens": np.array(prompt_tokens, np.int64),
        }
        # The exporter drops the inputs that a model does not use.
        tokens, pooled = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})
        return tokens[0], pooled[0]


def open_graph(folder: Path) -> WindowedEncoder:
    spec = ModelSpec(**json.loads((folder / SPEC).read_text()))
    return WindowedEncoder(spec, Tokenizer.from_file(str(folder / TOKENIZER)), _Graph(folder))
