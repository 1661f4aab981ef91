"""A sentence-transformers model in torch: run on a GPU, or traced for the CPU graph."""

from collections.abc import Sequence
from functools import partial

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding, Transformer
from tokenizers import Tokenizer

from dejacheck.arrays import Floats
from dejacheck.errors import ModelError
from dejacheck.models.encoder import ModelSpec, WindowedEncoder
from dejacheck.models.fast import with_fast_layers
from dejacheck.models.loading import loading, weights_fingerprint
from dejacheck.models.names import FAST_BASE, FAST_MODEL

# Passages are far shorter, and attention over a longer window only costs memory.
_MAX_TOKENS = 512
_BATCH_SIZE = 128


class Pipeline(torch.nn.Module):
    """Token ids to token vectors and the pooled vector, through all of the model's own modules."""

    def __init__(self, name: str) -> None:
        super().__init__()
        with loading(name):
            self.model = SentenceTransformer(
                FAST_BASE if name == FAST_MODEL else name,
                device="cpu",
                model_kwargs={"attn_implementation": "eager", "dtype": torch.float32},
            )
        if name == FAST_MODEL:
            with_fast_layers(self.model[0].auto_model)
        if not isinstance(self.model[0], Transformer | StaticEmbedding):
            raise ModelError(
                f"{name} starts with a {type(self.model[0]).__name__} module, which is not supported."
            )
        self.static = isinstance(self.model[0], StaticEmbedding)
        self.tokenizer: Tokenizer = (
            self.model.tokenizer if self.static else self.model.tokenizer.backend_tokenizer
        )
        self.spec = self._describe()
        self.eval()
        if self.static:
            self.static_table: torch.nn.Module = torch.nn.Embedding.from_pretrained(
                self.model[0].embedding.weight
            )

    def table(self) -> torch.nn.Module:
        """The module that turns token ids into their input vectors."""
        return self.static_table if self.static else self.model[0].auto_model.get_input_embeddings()

    def replace_table(self, table: torch.nn.Module) -> None:
        if self.static:
            self.static_table = table
        else:
            self.model[0].auto_model.set_input_embeddings(table)

    def forward(
        self, ids: torch.Tensor, prompt_tokens: torch.Tensor, mask: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        mask = torch.ones_like(ids) if mask is None else mask
        first, *rest = self.model
        if self.static:
            tokens = self.static_table(ids)
            features = {"sentence_embedding": (tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)}
        else:
            features = first({"input_ids": ids, "attention_mask": mask})
            tokens = features["token_embeddings"]
            features["attention_mask"] = mask * (mask.cumsum(1) > prompt_tokens)
        for module in rest:
            features = module(features)
        return tokens, features["sentence_embedding"][:, : self.model.truncate_dim]

    def _describe(self) -> ModelSpec:
        named = self.model.prompts
        default = named.get(self.model.default_prompt_name, "")
        prompts = {
            "query": named.get("query") or default,
            "document": named.get("document") or named.get("passage") or named.get("corpus") or default,
        }
        pools_prompt = all(getattr(module, "include_prompt", True) for module in self.model)
        prompt_tokens = {
            role: 0
            if pools_prompt or not prompt
            else int(self.model.preprocess(["a"], prompt=prompt)["prompt_length"])
            for role, prompt in prompts.items()
        }
        pooling = [getattr(module, "pooling_mode", None) for module in self.model]
        return ModelSpec(
            fingerprint=weights_fingerprint(self.model, (prompts, prompt_tokens, pooling)),
            dimensions=self.model.get_embedding_dimension(),
            max_tokens=min(self.model.max_seq_length, _MAX_TOKENS),
            special_tokens=not self.static,
            prompts=prompts,
            prompt_tokens=prompt_tokens,
        )


def load_on_device(name: str, device: str) -> WindowedEncoder:
    return text_encoder(Pipeline(name).half().to(device), device)


def text_encoder(pipeline: Pipeline, device: str) -> WindowedEncoder:
    return WindowedEncoder(pipeline.spec, pipeline.tokenizer, partial(_run_padded, pipeline, device))


@torch.inference_mode()
def _run_padded(
    pipeline: Pipeline, device: str, sequences: Sequence[list[int]], prompt_tokens: int
) -> list[tuple[Floats, Floats]]:
    by_length = sorted(range(len(sequences)), key=lambda at: len(sequences[at]))
    outputs = {}
    for start in range(0, len(by_length), _BATCH_SIZE):
        batch = by_length[start : start + _BATCH_SIZE]
        rows = [torch.tensor(sequences[at]) for at in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device)
        mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        tokens, pooled = (
            output.cpu().float().numpy()
            for output in pipeline(ids, torch.tensor(prompt_tokens, device=device), mask.to(device))
        )
        for row, at in enumerate(batch):
            outputs[at] = tokens[row, : len(sequences[at])], pooled[row]
    return [outputs[at] for at in range(len(sequences))]
