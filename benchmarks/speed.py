"""Times dejacheck beside the usual stack, each in its own process, one after the other.

python benchmarks/speed.py index DATASET_DIR [RECORDS]
python benchmarks/speed.py search DATASET_DIR [OTHER_DATASET_DIR...]   (the others lend their posts)
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

USUAL = [sys.executable, Path(__file__).with_name("usual_stack.py")]
OURS = [sys.executable, "-m", "dejacheck"]
POSTS = 120
COLD_RUNS = 3


def timed(*command):
    # Offline, so that neither side waits for the hub.
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "DEJACHECK_DEVICE": "cpu"}
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started, done.stdout


def report(name, ours, usual, unit):
    print(f"| {name} | {ours:,.1f} {unit} | {usual:,.1f} {unit} | {usual / ours:.1f} |", flush=True)


def time_indexing(scratch, folder, records=None):
    lines = Path(folder, "corpus.jsonl").read_bytes().splitlines(keepends=True)
    lines = random.Random(0).sample(lines, int(records)) if records else lines
    (scratch / "corpus.jsonl").write_bytes(b"".join(lines))
    timed(*OURS, "search", "--demo", "The graph is built once, before any timing.")
    ours, _ = timed(*OURS, "index", scratch / "corpus.jsonl", "--index", scratch / "ours")
    usual, _ = timed(*USUAL, "index", scratch / "corpus.jsonl", scratch / "usual")
    report(f"Indexing {len(lines):,} records of {Path(folder).name}", ours, usual, "s")


def time_searching(scratch, *folders):
    import numpy as np
    import usual_stack

    from dejacheck.eval.dataset import load_dataset
    from dejacheck.eval.evaluate import dataset_index

    folder, *others = map(Path, folders)
    dataset = load_dataset(folder)
    with dataset_index(dataset, None, None) as index:
        places = {"ours": index.location, "usual": scratch / "usual"}
    # A scan takes as long whatever the values, and embedding these in float32 would take hours.
    vectors = np.random.default_rng(0).standard_normal((len(dataset.corpus), 768), np.float32)
    usual_stack.index(folder / "corpus.jsonl", places["usual"], vectors)

    for source in (dataset, *map(load_dataset, others)):
        texts = [query.text for query in source.split("test")]
        texts = random.Random(0).sample(texts, min(POSTS, len(texts)))
        (scratch / "posts.json").write_text(json.dumps(texts))
        ours, usual = (
            json.loads(timed(sys.executable, __file__, "warm", side, place, scratch / "posts.json")[1])
            for side, place in places.items()
        )
        report(f"One warm search, {source.name} posts", ours["ms"], usual["ms"], "ms")
        report("Peak memory meanwhile", ours["mb"], usual["mb"], "MB")

    texts = [query.text for query in dataset.split("test")[:COLD_RUNS]]
    ours = [timed(*OURS, "search", "--index", places["ours"], "--json", "--", text)[0] for text in texts]
    usual = [timed(*USUAL, "search", places["usual"], text)[0] for text in texts]
    report("One cold search", statistics.median(ours), statistics.median(usual), "s")


def warm(side, place, posts):
    if side == "ours":
        from dejacheck import Index as Searcher
    else:
        from usual_stack import Searcher
    searcher, times = Searcher(place), []
    for number in range(5):
        searcher.search(f"Warming up, round {number}, with words that no post has.")
    for text in json.loads(Path(posts).read_text()):
        started = time.perf_counter()
        searcher.search(text)
        times.append(time.perf_counter() - started)
    # On Linux, ru_maxrss would carry over the parent's peak.
    status = Path("/proc/self/status")
    peak = (
        int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
        if status.exists()
        else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    )
    print(json.dumps({"ms": statistics.median(times) * 1000, "mb": peak / 1e6}))


if __name__ == "__main__":
    task, *arguments = sys.argv[1:]
    if task == "warm":
        warm(*arguments)
    else:
        print("| Measure | dejacheck | Usual stack | Ratio |\n|---|---|---|---|")
        with TemporaryDirectory() as scratch:
            {"index": time_indexing, "search": time_searching}[task](Path(scratch), *arguments)
