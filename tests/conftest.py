import os
import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from clusters import EXISTING, VERSIONS, node
from hypothesis import settings
from servers import Site
from support import SMALL_MODEL, serving

from dejacheck import Index
from dejacheck.engine.demo import SAMPLE

os.environ["DEJACHECK_OCR_DOWNLOADS"] = "0"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _never_the_users_index(tmp_path, monkeypatch):
    monkeypatch.setenv("DEJACHECK_INDEX", str(tmp_path / "default-index"))


@pytest.fixture
def index(tmp_path):
    """An empty index with the default model, which the shipped ranker is fitted for."""
    with Index(tmp_path / "index") as opened:
        yield opened


@pytest.fixture
def small_index(tmp_path):
    with Index(tmp_path / "index", SMALL_MODEL) as opened:
        yield opened


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The bundled sample. Shared, so tests only read it."""
    with Index(tmp_path_factory.mktemp("sample")) as opened:
        opened.add(SAMPLE)
        yield opened


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def other_site():
    with Site() as running:
        yield running


@pytest.fixture(scope="module")
def served(sample, tmp_path_factory):
    """A server with default settings, on a copy of the sample."""
    home = tmp_path_factory.mktemp("served")
    shutil.copytree(sample.location, home / "index")
    with serving("--index", home / "index", XDG_DATA_HOME=str(home)) as client:
        client.location, client.token = home / "index", (home / "dejacheck" / "token").read_text()
        client.owner = {"Authorization": f"Bearer {client.token}"}
        yield client


@pytest.fixture(scope="session")
def elasticsearch():
    """The address of a server of a version, started when first asked for."""
    with ExitStack() as running:
        yield cache(lambda version=VERSIONS[0]: EXISTING or running.enter_context(node(version)).wait().url)
