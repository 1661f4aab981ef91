"""More pairs for the adapter: a fact-check's title and its claim or summary say one thing in two ways."""

import random
from collections.abc import Iterable

import numpy as np

from dejacheck.models.encoder import TextEncoder
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import FactCheck
from dejacheck.text.clean import clean, clean_title
from dejacheck.training.adapter_fit import Triple, paired

_LEAST_LENGTH = 30
_WEIGHT = 0.3


def wording_triples(
    checks: Iterable[FactCheck], encoder: TextEncoder, most: int, progress: Progress = silent
) -> list[Triple]:
    usable = [check for check in checks if check.title and (check.claim or check.summary)]
    pairs = {
        clean(check.claim or check.summary or ""): clean_title(check.title or "", check.publisher or "")
        for check in random.Random(0).sample(usable, min(most, len(usable)))
    }
    distinct = [pair for pair in pairs.items() if pair[0] != pair[1] and min(map(len, pair)) >= _LEAST_LENGTH]
    anchors, titles = [], []
    for batch in in_batches(distinct, 128, "Pairing titles with claims", len(distinct), progress):
        anchors += [each.vector for each in encoder.encode([wording for wording, _ in batch], "query")]
        titles += [each.vector for each in encoder.encode([title for _, title in batch], "document")]
    return paired(np.array(anchors), np.array(titles), _WEIGHT) if distinct else []
