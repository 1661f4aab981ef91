"""The readers on real samples, and on a large feed: python benchmarks/sources.py DATA_FOLDER samples|feed"""

import json
import random
import resource
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from dejacheck.sources.files import read_file
from dejacheck.sources.items import Incoming, Problem
from dejacheck.sources.ordering import newest_first
from dejacheck.sources.reading import Reading
from dejacheck.text.ratings import verdict_of

FEED_BYTES = 200_000_000
NEEDED = {
    "pages-with-claimreview": lambda check: check.claim and check.rating and check.url and check.publisher,
    "pages-without-claimreview": lambda check: check.title and (check.summary or check.body),
}


def samples(data):
    ratings = Counter()
    for place in sorted((data / "formats").iterdir()):
        files, whole, records = sorted(place.iterdir()) if place.is_dir() else [place], 0, 0
        for path in files:
            items = list(read_file(path, Reading("")))
            checks = [item.record for item in items if isinstance(item, Incoming)]
            ratings.update(check.rating for check in checks if check.rating)
            records += len(checks)
            whole += bool(checks) and all(map(NEEDED.get(place.name, bool), checks))
            for problem in (item for item in items if isinstance(item, Problem)):
                print("  ", str(problem).removeprefix(str(data)))
        print(f"{place.name}: {whole} of {len(files)} files whole, {records:,} records")
    in_formats = ratings.copy()
    for path in data.glob("*/corpus.jsonl"):
        ratings.update(
            filter(None, (json.loads(line).get("rating") for line in path.read_bytes().splitlines()))
        )
    for name, counts in (("formats", in_formats), ("all sets", ratings)):
        unknown = Counter(
            {rating: count for rating, count in counts.items() if verdict_of(rating) == "unknown"}
        )
        print(
            f"{name}: a verdict for {1 - unknown.total() / counts.total():.3f} of {counts.total():,} ratings"
        )
    print([(rating[:30], count) for rating, count in unknown.most_common()])


def feed(data):
    """The sample item, with other words, links and dates."""
    element = json.loads((data / "formats/datacommons-feed/data_commons.json").read_bytes())
    review, rng = element["item"][0], random.Random(0)
    words = review["claimReviewed"].split()
    with TemporaryDirectory() as folder:
        with (path := Path(folder, "data.json")).open("wb") as file:
            file.write(b'{"@type": "DataFeed", "dataFeedElement": [{"@type": "DataFeedItem", "item": null}')
            while (size := file.tell()) < FEED_BYTES:
                review["claimReviewed"] = " ".join(rng.sample(words, rng.randint(8, 30)))
                review["url"] = element["url"] = f"https://site{size % 300}.example/check-{size}"
                review["datePublished"] = (
                    f"{rng.randint(2016, 2026)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
                )
                file.write(b"," + json.dumps(element, indent=4).encode())
            file.write(b"]}")
        started = time.perf_counter()
        count = sum(isinstance(item, Incoming) for item in newest_first(read_file(path, Reading(""))))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{count:,} records, read and put in order in {time.perf_counter() - started:.1f} s, with "
        f"{peak:.0f} MB"
    )


if __name__ == "__main__":
    {"samples": samples, "feed": feed}[sys.argv[2]](Path(sys.argv[1]))
