"""Every operation through every interface, and how time grows with the input.

python benchmarks/table.py table DATA_DIR [--server URL] [--model M] [--sizes N...]
python benchmarks/table.py growth DATA_DIR [--model M] [--sizes N...]

In the table, Python and HTTP are warm and the CLI is cold. No post is used twice.
"""

import argparse
import base64
import http.server
import json
import random
import statistics
import subprocess
import sys
import threading
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from service import PORT, Client, running, sheet_form
from stores import leads_of, synthetic

from dejacheck import Index
from dejacheck.eval.dataset import load_dataset
from dejacheck.eval.evaluate import dataset_index
from dejacheck.progress import in_batches

MANY = 50
REPEATS = {"Python": 9, "CLI": 1, "HTTP": 9}


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(*arguments):
    subprocess.run([sys.executable, "-m", "dejacheck", *map(str, arguments)], check=True, capture_output=True)


def as_file(rows, name="rows.jsonl"):
    (scratch / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return scratch / name


def shuffled(items):
    return iter(random.Random(1).sample(items := list(items), len(items)))


def texts_of(name, wanted=bool):
    return [each.text for each in load_dataset(options.data / name).queries if wanted(each.text)]


class Inputs:
    def __init__(self):
        self.short = shuffled(
            texts_of("politifact-image-text", lambda text: 30 < len(text) < 140)
            + texts_of("checkthat-debates", lambda text: len(text) < 140)
        )
        self.long = shuffled(texts_of("claimnorm", lambda text: 1000 < len(text) < 3000))
        self.non_latin = shuffled(texts_of("checkthat-ar"))
        self.tweets = shuffled(texts_of("factchecktweet"))
        self.pictures = shuffled(sorted((options.data / "memes" / "images").iterdir()))
        self.checks = shuffled(load_dataset(options.data / "checkthat-debates").corpus.values())

    def posts(self):
        return [{"text": next(self.tweets)} for _ in range(MANY)]

    def records(self):
        return [next(self.checks).model_dump(mode="json", exclude_defaults=True) for _ in range(MANY)]


def operations(interface, index, given, site):
    """Each makes its input, and returns the work to time."""
    here, client = ("--index", index.location), Client()

    def post(route, body, *kind):
        status, reply, _ = client("POST", f"/v1/{route}", body, *kind)
        assert status < 300, reply
        return json.loads(reply)

    def one(verb, text="", picture=None):
        if interface == "Python":
            return partial(getattr(index, verb), text, images=picture or ())
        if interface == "CLI":
            return partial(command, verb, *here, *(["--image", picture] if picture else []), "--", text)
        images = ["data:;base64," + base64.b64encode(picture.read_bytes()).decode()] if picture else []
        return partial(post, verb, {"text": text, "images": images})

    def sheet(rows):
        job = post("sheets", *sheet_form(rows))
        while json.loads(client("GET", f"/v1/sheets/{job['id']}")[1])["state"] != "done":
            time.sleep(0.02)

    def many(rows, python, cli, over_http):
        ways = {"Python": python, "CLI": lambda rows: command(*cli, as_file(rows), *here), "HTTP": over_http}
        return partial(ways[interface], rows)

    def pull():
        address = f"{site}/{as_file(given.records(), f'{time.time_ns()}.jsonl').name}"
        return {"Python": partial(index.pull, address), "CLI": partial(command, "pull", address, *here)}.get(
            interface
        )

    return {
        "search: short": lambda: one("search", next(given.short)),
        "search: long": lambda: one("search", next(given.long)),
        "search: Arabic": lambda: one("search", next(given.non_latin)),
        "search: picture": lambda: one("search", picture=next(given.pictures)),
        "verify: text": lambda: one("verify", next(given.tweets)),
        f"batch of {MANY}": lambda: many(
            given.posts(),
            lambda rows: list(index.search_many(rows)),
            ("search", "--batch"),
            lambda rows: post("search/batch", {"posts": rows}),
        ),
        f"cluster {MANY}": lambda: many(given.posts(), index.cluster, ("cluster",), sheet),
        f"index {MANY}": lambda: many(
            given.records(), index.add, ("index",), lambda rows: post("factchecks", {"factchecks": rows})
        ),
        f"pull {MANY}": pull,
    }


def serve_scratch():
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=scratch))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def table():
    """The records are factchecktweet's, and past its size synthetic ones like them."""
    real = list(
        shuffled(leads_of(dataset_index(load_dataset(options.data / "factchecktweet"), None, options.model)))
    )
    places = {"embedded": scratch / "index"} | (
        {"ES": f"{options.server}/table-{time.time_ns()}"} if options.server else {}
    )
    given, site, rows, columns = Inputs(), serve_scratch(), defaultdict(list), []
    for store, place in places.items():
        index, held = Index(place, options.model), 0
        for size in options.sizes or (100, 10_000, 100_000):
            with index.writing() as generation, generation.writing():
                for batch in in_batches(synthetic(real, size - held, held), 5000):
                    generation.checks.put(batch)
            held = size
            columns.append(f"{store} {size:,}")
            with running("-m", "dejacheck", "serve", "--port", PORT, "--index", index.location):
                for interface, repeats in REPEATS.items():
                    for name, prepared in operations(interface, index, given, site).items():
                        count = 1 if str(MANY) in name else min(repeats, 5) if "picture" in name else repeats
                        times = [seconds(work) for _ in range(count) if (work := prepared())]
                        rows[name, interface] += [f"{1000 * statistics.median(times):,.0f}"] if times else []
    print(f"| Milliseconds | | {' | '.join(columns)} |")
    for name, interface in sorted(
        filter(rows.get, rows), key=lambda key: list(rows).index((key[0], "Python"))
    ):
        print(f"| {name} | {interface} | {' | '.join(rows[name, interface])} |")


def growth():
    """Through the CLI. The tips are distinct headlines, which is the worst case for `cluster`."""
    checks = list(shuffled(load_dataset(options.data / "factchecktweet").corpus.values()))
    model, site = ["--model", options.model] if options.model else [], serve_scratch()
    searched = ("--demo", *model)
    for size in options.sizes or (300, 3000):
        records = as_file(each.model_dump(mode="json", exclude_defaults=True) for each in checks[:size])
        tips = as_file(({"text": each.headline} for each in checks[:size]), "tips.jsonl")
        own = ("--index", scratch / f"own-{size}")
        commands = {
            "index": ("index", records, *own, *model),
            "pull": ("pull", f"{site}/{records.name}", "--index", scratch / f"pulled-{size}", *model),
            "export": ("export", *own),
            "reindex": ("reindex", *own),
            "copy": ("copy", own[1], scratch / f"copy-{size}"),
            "search": ("search", "--batch", tips, "--json", *searched),
            "verify": ("verify", "--batch", tips, "--json", *searched),
            "cluster": ("cluster", tips, "--json", *searched),
        }
        times = (
            f"{name} {seconds(partial(command, *commands[name])):.1f} s" for name in options.only or commands
        )
        print(f"{size:,}:", ", ".join(times), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("task", choices=["table", "growth"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--server")
    parser.add_argument("--model")
    parser.add_argument("--sizes", type=int, nargs="+")
    parser.add_argument("--only", nargs="+", help="For growth: only these commands.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        {"table": table, "growth": growth}[options.task]()
