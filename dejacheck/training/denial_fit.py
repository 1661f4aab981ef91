"""Fits the detector of debunks: model-written denials against posts that spread a claim."""

import random
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from dejacheck.analysis.analyser import analyse
from dejacheck.analysis.layout import post_layout
from dejacheck.models.encoder import TextEncoder
from dejacheck.rerank.denial import DenialDetector, tone_features
from dejacheck.training.written import stances

_REAL_POSTS = 2500
# The share of written posts that spread a claim and may be taken for debunks. They go to a person.
_WRONGLY_HELD = 0.1


def fit_denial(encoder: TextEncoder, real_posts: Sequence[str]) -> DenialDetector:
    written = stances()
    real = random.Random(0).sample(list(real_posts), min(_REAL_POSTS, len(real_posts)))
    texts = [text for text, _, _ in written] + real
    denies = np.array([denies for _, denies, _ in written] + [False] * len(real))
    claims = np.array([claim for _, _, claim in written] + [-1 - number for number in range(len(real))])
    openings = analyse(encoder, [post_layout(text)[:1] for text in texts], "query")
    readable = np.array([bool(passages) for passages in openings])
    rows = sparse.csr_matrix(np.array([tone_features(passages[0]) for passages in openings if passages]))
    denies, claims = denies[readable], claims[readable]

    model = LogisticRegression(C=20, max_iter=500)
    unseen = cross_val_predict(
        model, rows, denies, groups=claims, cv=GroupKFold(5), method="decision_function"
    )
    threshold = np.quantile(unseen[~denies & (claims >= 0)], 1 - _WRONGLY_HELD)
    model.fit(rows, denies)
    return DenialDetector(model.coef_[0].astype(np.float32), float(threshold - model.intercept_[0]))
