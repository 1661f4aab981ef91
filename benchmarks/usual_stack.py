"""The usual stack: sentence-transformers in float32, bm25s, and rank fusion. `speed.py` runs and times it."""

import json
import sys
from collections import Counter
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
STEMMER = Stemmer.Stemmer("english")


def load_model():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL, device="cpu")


def tokenise(texts):
    return bm25s.tokenize(texts, stopwords="en", stemmer=STEMMER, show_progress=False)


def index(corpus, folder, vectors=None):
    records = [json.loads(line) for line in Path(corpus).read_bytes().splitlines()]
    texts = [" ".join(filter(None, map(record.get, ("claim", "title", "summary")))) for record in records]
    if vectors is None:
        vectors = load_model().encode(texts, normalize_embeddings=True)
    words = bm25s.BM25()
    words.index(tokenise(texts), show_progress=False)
    words.save(folder, corpus=records, show_progress=False)
    np.save(Path(folder) / "vectors.npy", vectors)


class Searcher:
    def __init__(self, folder):
        import torch

        self.model = load_model()
        self.words = bm25s.BM25.load(folder, load_corpus=True, mmap=True, show_progress=False)
        self.records, self.words.corpus = self.words.corpus, None
        # In torch, as semantic_search does it. Mixing in numpy's threads would double this side's time.
        self.vectors = torch.from_numpy(np.load(Path(folder) / "vectors.npy", mmap_mode="c"))

    def search(self, text):
        cosines = self.vectors @ self.model.encode(text, normalize_embeddings=True, convert_to_tensor=True)
        by_words = self.words.retrieve(tokenise([text]), k=100, show_progress=False).documents[0]
        fused = Counter()
        for ranking in (cosines.topk(100).indices.tolist(), by_words):
            fused.update({int(row): 1 / (61 + rank) for rank, row in enumerate(ranking)})
        return [self.records[row] for row, _ in fused.most_common(10)]


if __name__ == "__main__":
    if sys.argv[1] == "index":
        index(*sys.argv[2:])
    else:
        print(json.dumps(Searcher(sys.argv[2]).search(sys.argv[3])))
