"""Real Elasticsearch servers for the tests."""

import os
import secrets
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile

import httpx
import pytest
from support import ROOT

EXISTING = os.environ.get("DEJACHECK_TEST_ELASTICSEARCH")
VERSIONS = os.environ.get("DEJACHECK_TEST_ELASTICSEARCH_VERSIONS", "9.5.3").split()
IS_REQUIRED = "DEJACHECK_TEST_ELASTICSEARCH_VERSIONS" in os.environ


def free_port():
    """The script takes the one a hundred higher too."""
    while True:
        port = 20_000 + secrets.randbelow(9_000)
        with (
            suppress(OSError),
            socket.create_server(("127.0.0.1", port)),
            socket.create_server(("127.0.0.1", port + 100)),
        ):
            return port


class Node:
    def __init__(self, port, version, settings, variables):
        self.url, self.log = f"http://127.0.0.1:{port}", TemporaryFile("w+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [ROOT / "scripts/elasticsearch", str(port), version, *(f"-E{each}" for each in settings)],
            env=os.environ | variables,
            stdout=self.log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def wait(self, nodes=1, **options):
        deadline = time.monotonic() + 240
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                if (
                    httpx.get(
                        f"{self.url}/_cluster/health?wait_for_nodes={nodes}", trust_env=False, **options
                    ).status_code
                    == 200
                ):
                    return self
            time.sleep(0.5)
        self.log.seek(0)
        if self.process.returncode == 3 and not IS_REQUIRED:
            pytest.skip(self.log.read().strip())
        raise AssertionError(self.log.read()[-4000:])

    def kill(self):
        """The server at once. The script then tidies up."""
        subprocess.run(["pkill", "-KILL", "-g", str(self.process.pid), "java"], check=False)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGTERM)
        self.process.wait()


@contextmanager
def node(version=VERSIONS[0], *settings, port=None, **variables):
    started = Node(port or free_port(), version, settings, variables)
    try:
        yield started
    finally:
        started.kill()


@contextmanager
def fresh_index(server, query=""):
    name = f"test-{secrets.token_hex(4)}"
    yield f"{server}/{name}{query}"
    with httpx.Client(base_url=server, trust_env=False, timeout=60) as client:
        for each in client.get(f"/{name}*/_settings").json():
            client.delete(f"/{each}")
