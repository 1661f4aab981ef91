"""The two stores side by side.

python benchmarks/stores.py quality SERVER DATASET_DIR...
python benchmarks/stores.py speed SERVER DATASET_DIR
python benchmarks/stores.py scale LOCATION DATASET_DIR RECORDS...
"""

import random
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np

from dejacheck import Index
from dejacheck.analysis.passage import WORD, Stack, quantise
from dejacheck.arrays import top, unit
from dejacheck.eval.dataset import load_dataset
from dejacheck.eval.evaluate import PRODUCT, dataset_index, evaluate
from dejacheck.progress import in_batches
from dejacheck.sources.access import OWN
from dejacheck.store.protocol import Query

POSTS = 120
MEASURES = ("map@5", "success@10", "rightly_same", "same_when_absent")


def settled(index):
    """After a load, Elasticsearch merges segments for minutes, and keeps the old ones until a flush."""
    if index.location.startswith("http"):
        while httpx.get(f"{index.location}/_stats/merge").json()["_all"]["total"]["merges"]["current"]:
            time.sleep(5)
        httpx.post(f"{index.location}/_flush", timeout=300).raise_for_status()
    return index


def copied(index, location):
    there = Index(location)
    return settled(there if there.count() else index.copy(location))


def quality(server, *folders):
    for dataset in map(load_dataset, map(Path, folders)):
        embedded = dataset_index(dataset, None, None)
        stores = {"embedded": embedded} | {
            f"{shards} shards": copied(embedded, f"{server}/{dataset.name}-{shards}?shards={shards}")
            for shards in (1, 3)
        }
        for name, index in stores.items():
            figures = evaluate(dataset, "test", index, baselines=False).figures()[PRODUCT]
            print(dataset.name, name, *(f"{each} {figures[each].value:.3f}" for each in MEASURES), flush=True)


def sampled_posts(dataset):
    return random.Random(0).sample(dataset.split("test"), POSTS)


def median_search(index, posts, warm_up):
    """The warm-up posts are others, and are for the server's compiler and page cache."""
    for post in warm_up:
        index.search(post.text)
    times = []
    for post in posts:
        started = time.perf_counter()
        index.search(post.text)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def speed(server, folder):
    dataset = load_dataset(Path(folder))
    embedded = dataset_index(dataset, None, None)
    for name, index in {
        "embedded": embedded,
        "Elasticsearch": copied(embedded, f"{server}/{dataset.name}-1"),
    }.items():
        milliseconds = median_search(index, sampled_posts(dataset), dataset.split("train")[:600])
        print(
            f"{name}: {milliseconds:.1f} ms, {index.info().bytes / index.count():,.0f} bytes a record",
            flush=True,
        )


def leads_of(index):
    checks = index.existing().checks
    return [
        replace(entry, passages=entry.passages[:1], vectors=entry.vectors[:1])
        for ids in in_batches(checks.ids(), 5000)
        for entry in checks.entries(ids).values()
        if entry.passages
    ]


def synthetic(real, count, first):
    """Each is a real record with a third of its words from another, and its vector moved towards that one."""
    rng = np.random.default_rng(first)
    for number in range(first, first + count):
        if number < len(real):
            yield real[number]
            continue
        one, other = (real[at] for at in rng.integers(len(real), size=2))
        mine, theirs = one.passages[0], other.passages[0]
        words, lent = np.frombuffer(mine.words, WORD).copy(), np.frombuffer(theirs.words, WORD)
        swapped = rng.random(len(words)) < 1 / 3
        for field in ("stem", "voiced", "sound", "sound_length", "glosses", "rarity"):
            words[field][swapped] = rng.choice(lent, swapped.sum())[field]
        roman = b" ".join(
            [*mine.wording.split()[len(words) // 3 :], *theirs.wording.split()[: len(words) // 3]]
        )
        noise = unit(rng.normal(size=one.vectors.shape[1]))
        vector = unit(one.vectors[0]) + 0.6 * unit(other.vectors[0]) + 0.3 * noise
        passage = mine._replace(words=words.tobytes(), roman=b" %b \t " % roman)
        document = f'{{"id": "s{number}", "title": "Synthetic record {number}"}}'
        yield replace(
            one,
            id=f"s{number}",
            document=document,
            links=(),
            passages=[passage],
            vectors=quantise(vector[None]),
        )


def scale(location, folder, *sizes):
    """Grows one index through the sizes. Each is searched by `timed`, in a process of its own."""
    dataset = load_dataset(Path(folder))
    real = leads_of(source := dataset_index(dataset, None, None))
    matcher, index = source.matcher(), Index(location)
    analysed = matcher.analyst.analyse_posts(sampled_posts(dataset), OWN)
    queries = quantise(
        np.array(
            [
                matcher.scorer.adapter(Stack(each.passages[:1]).vectors)[0]
                for each in analysed
                if each.passages
            ]
        )
    )
    exact = [[] for _ in queries]
    for size in map(int, sizes):
        with index.writing() as generation, generation.writing():
            held, seconds = generation.checks.count(), 0.0
            for batch in in_batches(synthetic(real, size - held, held), 5000):
                started = time.perf_counter()
                generation.checks.put(batch)
                seconds += time.perf_counter() - started
                for best, cosines in zip(
                    exact, unit(queries) @ unit(np.vstack([each.vectors for each in batch])).T, strict=True
                ):
                    best[:] = sorted(
                        [*best, *((cosines[at], batch[at].id) for at in top(cosines, 10))], reverse=True
                    )[:10]
        settled(index)
        found = [
            {each.id for each in generation.checks.candidates(Query((), query[None], 25))}
            for query in queries
        ]
        recall = statistics.fmean(
            len(ids & {id for _, id in best}) / 10 for ids, best in zip(found, exact, strict=True)
        )
        print(
            f"{size:,} records: stored {(size - held) / seconds:,.0f} a second, "
            f"{index.info().bytes / size:,.0f} bytes each, recall at 10 {recall:.3f}",
            flush=True,
        )
        subprocess.run([sys.executable, __file__, "timed", location, folder], check=True)


def timed(location, folder):
    dataset = load_dataset(Path(folder))
    posts, warm_up = sampled_posts(dataset), dataset.split("train")[:200]
    del dataset
    milliseconds = median_search(Index(location), posts, warm_up)
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    print(f"  a search takes {milliseconds:.1f} ms, with {peak:,.0f} MB", flush=True)


if __name__ == "__main__":
    {"quality": quality, "speed": speed, "scale": scale, "timed": timed}[sys.argv[1]](*sys.argv[2:])
