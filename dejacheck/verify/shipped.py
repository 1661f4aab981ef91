"""The weights of verification that ship with dejacheck."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from dejacheck.arrays import unpack
from dejacheck.rerank.network import Network
from dejacheck.rerank.shipped import GENERAL, WEIGHTS, ranker_origin
from dejacheck.store.protocol import Settings
from dejacheck.verify.narratives import Head


class Judges(NamedTuple):
    entities: Network
    context: Network
    head: Head | None


def judge_file(fingerprint: str, name: str) -> Path:
    return WEIGHTS / f"{fingerprint}.{name}.npz"


def load_judges(settings: Settings) -> Judges:
    """Training moves the adapter only a little, so it keeps its encoder's judges."""
    is_fitted = ranker_origin(settings) != GENERAL and judge_file(settings.fingerprint, "entities").exists()
    return _judges(settings.fingerprint if is_fitted else GENERAL)


@cache
def _judges(fingerprint: str) -> Judges:
    entities, context = (
        Network.from_arrays(unpack(judge_file(fingerprint, name).read_bytes()), "")
        for name in ("entities", "context")
    )
    head = (
        None
        if fingerprint == GENERAL
        else Head.from_bytes(judge_file(fingerprint, "narratives").read_bytes())
    )
    return Judges(entities, context, head)
