"""Times both text models beside the usual stack, each in its own process, one after the other.

python benchmarks/speed.py index DATASET_DIR [RECORDS]
python benchmarks/speed.py search DATASET_DIR [OTHER_DATASET_DIR...]   (the others lend their posts)

sentence-transformers' int8 back end needs optimum-onnx, which needs transformers 4. To time it too, set
PEER_PYTHON to an interpreter that has those and bm25s.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

USUAL = Path(__file__).with_name("usual_stack.py")
MODELS = {"default": None, "fast": "fast"}
RIVALS = {"usual": sys.executable} | (
    {"int8": os.environ["PEER_PYTHON"]} if "PEER_PYTHON" in os.environ else {}
)
POSTS = 120
COLD_RUNS = 3


def timed(side, *arguments, is_timed=True):
    # Offline, so that no side waits for the hub.
    environment = os.environ | {"HF_HUB_OFFLINE": str(int(is_timed)), "DEJACHECK_DEVICE": "cpu"}
    if side == "int8":
        environment["USUAL_INT8"] = str(Path.home() / ".cache" / "usual-stack-int8")
    command = [RIVALS.get(side, sys.executable), *map(str, arguments)]
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started, done.stdout


def report(name, figures, unit):
    cells = (f"{each:,.1f} {unit} ({figures['usual'] / each:.1f})" for each in figures.values())
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def time_indexing(scratch, folder, records=None):
    lines = Path(folder, "corpus.jsonl").read_bytes().splitlines(keepends=True)
    lines = random.Random(0).sample(lines, int(records)) if records else lines
    (corpus := scratch / "corpus.jsonl").write_bytes(b"".join(lines))
    seconds = {}
    for side, model in MODELS.items():
        chosen = ["--model", model] if model else []
        timed(side, "-m", "dejacheck", "search", "--demo", "The graph is built before any timing.", *chosen)
        seconds[side] = timed(side, "-m", "dejacheck", "index", corpus, "--index", scratch / side, *chosen)[0]
    for side in RIVALS:
        timed(side, USUAL, "prepare", is_timed=False)
        seconds[side] = timed(side, USUAL, "index", corpus, scratch / side)[0]
    report(f"Indexing {len(lines):,} records of {Path(folder).name}", seconds, "s")


def time_searching(scratch, *folders):
    import numpy as np
    import usual_stack

    from dejacheck.eval.dataset import load_dataset
    from dejacheck.eval.evaluate import dataset_index

    folder, *others = map(Path, folders)
    dataset = load_dataset(folder)
    places = {side: dataset_index(dataset, None, model).location for side, model in MODELS.items()}
    places |= dict.fromkeys(RIVALS, scratch / "usual")
    # A scan takes as long whatever the values, and embedding these in float32 would take hours.
    vectors = np.random.default_rng(0).standard_normal((len(dataset.corpus), 768), np.float32)
    usual_stack.index(folder / "corpus.jsonl", places["usual"], vectors)

    for source in (dataset, *map(load_dataset, others)):
        texts = [query.text for query in source.split("test")]
        texts = random.Random(0).sample(texts, min(3 * POSTS if source is dataset else POSTS, len(texts)))
        (posts := scratch / "posts.json").write_text(json.dumps(texts))
        runs = {
            side: json.loads(timed(side, __file__, "warm", side, place, posts)[1])
            for side, place in places.items()
        }
        for name, unit in (("One warm search", "ms"), ("A post of a batch", "ms"), ("Peak memory", "MB")):
            if name in runs["usual"]:
                report(f"{name}, {source.name}", {side: run[name] for side, run in runs.items()}, unit)

    def cold(side, text):
        ours = ["-m", "dejacheck", "search", "--index", places[side], "--json", "--"]
        return timed(side, *(ours if side in MODELS else [USUAL, "search", places[side]]), text)[0]

    texts = [query.text for query in dataset.split("test")[:COLD_RUNS]]
    report(
        "One cold search",
        {side: statistics.median(cold(side, text) for text in texts) for side in places},
        "s",
    )


def warm(side, place, posts):
    if side in MODELS:
        from dejacheck import Index as Searcher
    else:
        from usual_stack import Searcher
    searcher, times, texts = Searcher(place), [], json.loads(Path(posts).read_text())
    for number in range(5):
        searcher.search(f"Warming up, round {number}, with words that no post has.")
    for text in texts[:POSTS]:
        started = time.perf_counter()
        searcher.search(text)
        times.append(time.perf_counter() - started)
    # ru_maxrss would carry over the parent's peak.
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    figures = {"One warm search": statistics.median(times) * 1000, "Peak memory": peak / 1e6}
    if batch := texts[POSTS:]:
        started = time.perf_counter()
        list(searcher.search_many(batch))
        figures["A post of a batch"] = (time.perf_counter() - started) * 1000 / len(batch)
    print(json.dumps(figures))


if __name__ == "__main__":
    task, *arguments = sys.argv[1:]
    if task == "warm":
        warm(*arguments)
    else:
        print(f"| Measure (times the usual stack) | {' | '.join([*MODELS, *RIVALS])} |")
        with TemporaryDirectory() as scratch:
            {"index": time_indexing, "search": time_searching}[task](Path(scratch), *arguments)
