"""The HTTP service under load.

python benchmarks/service.py throughput DATASET_DIR
python benchmarks/service.py soak DATASET_DIR PICTURE_FOLDER MINUTES

The clients are threads on the standard library's own client, which takes least from the server's cores.
"""

import base64
import http.client
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

PORT, TOKEN = 8765, "a-token-for-the-benchmark"
POSTS = 300


class Client:
    def __init__(self):
        self.connection = http.client.HTTPConnection("127.0.0.1", PORT, timeout=300)

    def __call__(self, method, path, body=None, kind="application/json"):
        """The status, the reply, and the milliseconds."""
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        started = time.perf_counter()
        self.connection.request(
            method, path, data, {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
        )
        reply = self.connection.getresponse()
        return reply.status, reply.read(), 1000 * (time.perf_counter() - started)


@contextmanager
def running(*command):
    environment = os.environ | {"DEJACHECK_TOKEN": TOKEN, "HF_HUB_OFFLINE": "1"}
    with subprocess.Popen([sys.executable, *map(str, command)], env=environment) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    Client()("GET", "/health")
                    break
                time.sleep(0.3)
            yield server
        finally:
            server.terminate()


def sheet_form(posts):
    rows = "".join(json.dumps(post) + "\n" for post in posts)
    head = 'Content-Disposition: form-data; name="file"; filename="a.jsonl"'
    return f"--cut\r\n{head}\r\n\r\n{rows}\r\n--cut--\r\n".encode(), "multipart/form-data; boundary=cut"


def per_second(texts, clients):
    def search_all(own):
        client = Client()
        for text in own:
            assert client("POST", "/v1/search", {"text": text})[0] == 200

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(search_all, [texts[at::clients] for at in range(clients)]))
    return len(texts) / (time.perf_counter() - started)


def in_python(index, text):
    started = time.perf_counter()
    index.search(text)
    return 1000 * (time.perf_counter() - started)


def throughput(scratch, folder):
    import numpy as np
    import usual_stack

    from dejacheck.eval.dataset import load_dataset
    from dejacheck.eval.evaluate import dataset_index

    dataset = load_dataset(Path(folder))
    index = dataset_index(dataset, None, None)
    texts = [query.text for query in random.Random(0).sample(dataset.queries, 4 * POSTS)]
    warm_up, paired, alone, together = (texts[at::4] for at in range(4))
    with running("-m", "dejacheck", "serve", "--port", PORT, "--index", index.location):
        per_second(warm_up[:100], 16)
        list(index.search_many(warm_up[:100]))
        client, gaps = Client(), []
        time.sleep(1)
        for first, second in zip(paired[::2], paired[1::2], strict=True):
            # Whichever goes second finds the text's pages in the caches, so each way goes first once.
            python_first = -in_python(index, first) + client("POST", "/v1/search", {"text": first})[2]
            http_first = client("POST", "/v1/search", {"text": second})[2] - in_python(index, second)
            gaps.append((python_first + http_first) / 2)
        print(f"HTTP adds {statistics.median(gaps):.1f} ms at the median")
        print(
            f"dejacheck: {per_second(alone, 1):.1f} a second for one client, "
            f"{per_second(together, 16):.1f} for 16",
            flush=True,
        )
    # A scan takes as long whatever the values.
    vectors = np.random.default_rng(0).standard_normal((len(dataset.corpus), 768), np.float32)
    usual_stack.index(Path(folder, "corpus.jsonl"), scratch, vectors)
    with running(__file__, "usual", scratch):
        per_second(warm_up[:32], 16)
        print(
            f"usual stack: {per_second(alone[:100], 1):.1f} a second for one client, "
            f"{per_second(together, 16):.1f} for 16"
        )


def usual(_, folder):
    import threading

    import uvicorn
    from fastapi import FastAPI
    from usual_stack import Searcher

    searcher, app = Searcher(folder), FastAPI()
    records, reading = searcher.records, threading.Lock()

    class Locked:
        """bm25s reads its records through one shared file position."""

        def __getitem__(self, row):
            with reading:
                return records[row]

    searcher.records = Locked()

    @app.post("/v1/search")
    def search(body: dict):
        return searcher.search(body["text"])

    uvicorn.run(app, port=PORT, log_level="warning", access_log=False)


def soak(scratch, folder, pictures, minutes):
    from dejacheck.eval.dataset import load_dataset
    from dejacheck.eval.evaluate import dataset_index

    dataset = load_dataset(Path(folder))
    location = shutil.copytree(dataset_index(dataset, None, None).location, scratch / "index")
    texts, ids, files = (
        [query.text for query in dataset.queries],
        list(dataset.corpus),
        sorted(Path(pictures).iterdir()),
    )
    statuses, times, numbers = Counter(), defaultdict(list), itertools.count()

    def picture():
        return "data:;base64," + base64.b64encode(random.choice(files).read_bytes()).decode()

    def write(call):
        record = {
            "id": f"new-{next(numbers)}",
            "claim": random.choice(texts),
            "images": [picture()] * (random.random() < 0.2),
        }
        call("POST", "/v1/factchecks", {"factchecks": [record]})
        call(
            "POST",
            "/v1/feedback",
            {"post": {"text": random.choice(texts)}, "factcheck_id": random.choice(ids), "same": True},
        )
        if random.random() < 0.7:
            call("DELETE", f"/v1/factchecks/{record['id']}")

    def sheet(call):
        call("POST", "/v1/sheets", *sheet_form({"text": text} for text in random.sample(texts, 50)))

    def text(call):
        call("POST", "/v1/search", {"text": random.choice(texts)})

    users = [
        *[("text", 0, text)] * 3,
        ("picture", 1, lambda call: call("POST", "/v1/search", {"images": [picture()]})),
        ("batch", 4, lambda call: call("POST", "/v1/evidence", {"claims": random.sample(texts, 8)})),
        ("write", 1, write),
        ("sheet", 45, sheet),
        ("health", 0.5, lambda call: call("GET", "/health")),
    ]

    def use(name, pause, act):
        def call(*request):
            status, _, milliseconds = Client()(*request)
            statuses[status] += 1
            times[name].append(milliseconds)

        while time.monotonic() < end:
            act(call)
            time.sleep(min(pause, max(end - time.monotonic(), 0)))

    with (
        running("-m", "dejacheck", "serve", "--port", PORT, "--index", location) as server,
        ThreadPoolExecutor(len(users)) as pool,
    ):
        end, memory = time.monotonic() + 60 * int(minutes), []
        working = [pool.submit(use, *user) for user in users]
        for _ in range(int(minutes)):
            time.sleep(60)
            memory.append(
                int(Path(f"/proc/{server.pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024
            )
        for each in working:
            each.result()
    print("Statuses:", dict(statuses), "\nMB at the end of each minute:", memory)
    for name, own in times.items():
        print(
            f"{name}: {len(own):,} requests, median {statistics.median(own):.0f} ms, slowest "
            f"{max(own):.0f} ms"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        {"throughput": throughput, "soak": soak, "usual": usual}[sys.argv[1]](Path(temporary), *sys.argv[2:])
