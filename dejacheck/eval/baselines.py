"""What other tools do: BM25, a cosine, and their rank fusion."""

from collections import defaultdict
from collections.abc import Sequence

import bm25s
import numpy as np
import Stemmer

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.arrays import Array, top, unit
from dejacheck.eval.outcomes import DEPTH, Outcome
from dejacheck.progress import in_batches
from dejacheck.records import FactCheck
from dejacheck.store.protocol import Collection

_FUSED_DEPTH = 100
_FUSION_CONSTANT = 60


def lead_text(check: FactCheck) -> str:
    return " ".join(part for part in (check.claim, check.title, check.summary) if part)


class Bm25:
    """bm25s as its README sets it up: English stop words and stemmer, on the text as given."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._stemmer = Stemmer.Stemmer("english")
        self._index = bm25s.BM25()
        self._size = len(texts)
        self._index.index(self._tokenise(texts), show_progress=False)

    def scores(self, text: str) -> Array:
        [words] = self._tokenise([text])
        return self._index.get_scores(words) if words else np.zeros(self._size, np.float32)

    def _tokenise(self, texts: Sequence[str]) -> list[list[str]]:
        return bm25s.tokenize(
            list(texts), stopwords="en", stemmer=self._stemmer, return_ids=False, show_progress=False
        )


def rank_fusion(*channels: Array) -> Array:
    fused = np.zeros(len(channels[0]))
    for scores in channels:
        best = top(scores, _FUSED_DEPTH)
        best = best[np.isfinite(scores[best])]
        fused[best] += 1 / (_FUSION_CONSTANT + 1 + np.arange(len(best)))
    return fused


class Baselines:
    """The cosine uses the index's own vectors of cleaned text, before the adapter."""

    def __init__(self, checks: Collection) -> None:
        self._ids: list[str] = []
        texts, vectors = [], []
        for ids in in_batches(checks.ids(), 2000):
            entries = [entry for entry in checks.entries(ids).values() if entry.passages]
            if entries:
                self._ids += [entry.id for entry in entries]
                texts += [lead_text(FactCheck.model_validate_json(entry.document)) for entry in entries]
                vectors.append(Stack([entry.passages[0] for entry in entries]).vectors)
        self._rows = {id: row for row, id in enumerate(self._ids)}
        self._vectors = np.vstack(vectors)
        self._bm25 = Bm25(texts)

    def run_post(self, text: str, passages: Sequence[Passage], answers: frozenset[str]) -> dict[str, Outcome]:
        words = self._bm25.scores(text)
        meaning = np.zeros(len(self._ids), np.float32)
        if passages:
            post = Stack(passages)
            meaning = self._vectors @ unit(post.counts @ post.vectors)
        removed = np.zeros(len(self._ids), bool)
        removed[[self._rows[id] for id in answers if id in self._rows]] = True
        runs = defaultdict(list)
        for one, other in (
            (words, meaning),
            (np.where(removed, -np.inf, words), np.where(removed, -np.inf, meaning)),
        ):
            for name, scores in (("bm25", one), ("cosine", other), ("rank fusion", rank_fusion(one, other))):
                runs[name].append([(self._ids[row], float(scores[row])) for row in top(scores, DEPTH)])
        return {
            name: Outcome(answers, present, present[0], absent[0][1])
            for name, (present, absent) in runs.items()
        }
