"""Teaches a few transformer layers to give the token vectors of a deeper model."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

_BATCH_TOKENS = 1024
_WINDOWS = (10, 16, 22, 30, 46, 22, 78)
_REPLACED = 0.03
_POOLED_WEIGHT = 4.0
_RATE = 7e-4


def distil(teacher: Any, sequences: Sequence[Sequence[int]], layers: int, steps: int) -> torch.nn.ModuleList:
    """`teacher` is a BERT model, and each sequence has its start and end token. The student keeps the
    teacher's embeddings, so that only its layers need to be shipped."""
    student = copy.deepcopy(teacher).eval()  # Dropout would only blur the copy.
    kept = [*range(layers - 1), -1]
    student.encoder.layer = torch.nn.ModuleList(student.encoder.layer[at] for at in kept)
    student.embeddings.requires_grad_(False)
    optimiser = torch.optim.AdamW(student.encoder.parameters(), _RATE, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _RATE, total_steps=steps, pct_start=0.05, cycle_momentum=False
    )
    for _, (ids, mask) in zip(range(steps), _batches(sequences, teacher.device), strict=False):
        with torch.autocast(teacher.device.type, torch.bfloat16):
            with torch.no_grad():
                wanted = teacher(ids, mask).last_hidden_state
            error = (student(ids, mask).last_hidden_state - wanted).float() * mask[..., None]
        lengths = mask.sum(1, keepdim=True)
        loss = (error.square().sum(1) / lengths + _POOLED_WEIGHT * (error.sum(1) / lengths).square()).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(student.encoder.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return student.encoder.layer


def _batches(sequences: Sequence[Sequence[int]], device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Random stretches of the texts. Long ones run on into the next text, as posts mix subjects, and a few
    tokens are replaced, so that rare ones are met too."""
    words = torch.tensor([id for each in sequences for id in each[1:-1]], device=device)
    lengths = torch.tensor([len(each) - 2 for each in sequences], device=device)
    starts, vocabulary = lengths.cumsum(0) - lengths, words.unique()
    opening, closing = sequences[0][0], sequences[0][-1]
    torch.manual_seed(0)
    while True:
        for window in _WINDOWS:
            rows, places = _BATCH_TOKENS // window, torch.arange(window + 2, device=device)
            texts = torch.randint(len(sequences), (rows, 1), device=device)
            spare = (lengths[texts] - window).clamp(min=0)
            first = starts[texts] + (spare * torch.rand(rows, 1, device=device)).long()
            taken = lengths[texts].clamp(window // 2, window)
            ids = words[(first + places - 1) % len(words)]
            others = vocabulary[torch.randint_like(ids, len(vocabulary))]
            ids = torch.where(torch.rand(ids.shape, device=device) < _REPLACED, others, ids)
            ids[:, 0] = opening
            yield ids.scatter(1, taken + 1, closing), (places <= taken + 1).long()
