import io
import json
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

from dejacheck.sources.formats import read_stream
from dejacheck.sources.items import Incoming, Note
from dejacheck.sources.reading import Reading, ReadOptions

ROOT = Path(__file__).parent.parent
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
COMMAND = [sys.executable, "-m", "dejacheck"]

PLACES = [
    "Porto",
    "Lagos",
    "Quito",
    "Oslo",
    "Dakar",
    "Lima",
    "Hanoi",
    "Perth",
    "Cairo",
    "Turin",
    "Malmo",
    "Accra",
    "Busan",
    "Kyoto",
    "Izmir",
    "Tampa",
]
ACTORS = "mayor council airport hospital university police museum railway library orchestra".split()
DEEDS = "banned bought sold hid destroyed imported taxed painted".split()
THINGS = [
    "bicycles",
    "umbrellas",
    "pigeons",
    "candles",
    "tractors",
    "pianos",
    "lemons",
    "kites",
    "ladders",
    "teapots",
    "mirrors",
    "drums",
]


def run(*arguments, stdin="", **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        check=False,
        **options,
    )


def lines_of(output):
    return [json.loads(line) for line in output.split("\n") if line]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def made_up_checks(count):
    """Distinct English claims of one pattern, always the same ones."""
    parts = [
        (actor, place, deed, thing)
        for actor in ACTORS
        for place in PLACES
        for deed in DEEDS
        for thing in THINGS
    ]
    return [
        {"id": f"c{number}", "claim": "The {} of {} {} all {}".format(*chosen), "lang": "en"}
        for number, chosen in enumerate(random.Random(0).sample(parts, count))
    ]


def ids(answer):
    return [hit.id for hit in answer.hits]


def same(answer):
    return [hit.id for hit in answer.hits if hit.match == "same"]


def alike(one, other):
    """Whether two answers differ by no more than float32 rounding, which varies between threads."""
    facts = [
        [(hit.id, hit.match, hit.stance, hit.group, hit.why.words) for hit in each.hits]
        for each in (one, other)
    ]
    gaps = (abs(mine.score - theirs.score) for mine, theirs in zip(one.hits, other.hits, strict=True))
    return facts[0] == facts[1] and all(gap < 1e-5 for gap in gaps)


def read_bytes(data, name, url=None, **options):
    """The records and the problems of a file."""
    items = read_stream(io.BytesIO(data), Reading(name, options=ReadOptions(**options), url=url))
    return [
        item.record if isinstance(item, Incoming) else item for item in items if not isinstance(item, Note)
    ]


@contextmanager
def serving(*arguments, **variables):
    """A real `dejacheck serve`, as a client of it. `client.stop()` ends it and returns all that it
    printed."""
    process = subprocess.Popen(
        [*COMMAND, "serve", "--port", "0", *map(str, arguments)],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    try:
        printed = ""
        while not (address := re.search(r"Serving .* at (http\S+)/", printed)):
            printed += (line := process.stdout.readline())
            assert line, printed
        rest = ThreadPoolExecutor(1).submit(process.stdout.read)
        with httpx.Client(base_url=address[1], timeout=120, trust_env=False) as client:
            client.url, client.pid = address[1], process.pid
            client.stop = lambda: process.terminate() or printed + rest.result(30)
            yield client
    finally:
        process.kill()
        process.wait()
