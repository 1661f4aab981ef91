"""The usual stack: sentence-transformers in float32, bm25s, and rank fusion. `speed.py` runs and times it.

With USUAL_INT8 set to a folder, the model runs on sentence-transformers' own int8 back end instead.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
STEMMER = Stemmer.Stemmer("english")


def load_model():
    from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

    if not (folder := os.environ.get("USUAL_INT8")):
        return SentenceTransformer(MODEL, device="cpu")
    graph = "onnx/model_qint8_avx512_vnni.onnx"
    if not Path(folder, graph).exists():
        (exported := SentenceTransformer(MODEL, device="cpu", backend="onnx")).save(folder)
        export_dynamic_quantized_onnx_model(exported, "avx512_vnni", folder)
    return SentenceTransformer(folder, device="cpu", backend="onnx", model_kwargs={"file_name": graph})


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
        return self.search_many([text])[0]

    def search_many(self, texts):
        cosines = self.model.encode(texts, normalize_embeddings=True, convert_to_tensor=True) @ self.vectors.T
        by_words = self.words.retrieve(tokenise(texts), k=100, show_progress=False).documents
        answers = []
        for rankings in zip(cosines.topk(100).indices.tolist(), by_words, strict=True):
            fused = Counter()
            for ranking in rankings:
                fused.update({int(row): 1 / (61 + rank) for rank, row in enumerate(ranking)})
            answers.append([self.records[row] for row, _ in fused.most_common(10)])
        return answers


if __name__ == "__main__":
    if sys.argv[1] == "index":
        index(*sys.argv[2:])
    elif sys.argv[1] == "prepare":
        load_model()
    else:
        print(json.dumps(Searcher(sys.argv[2]).search(sys.argv[3])))
