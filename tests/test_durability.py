"""Real processes, really killed, on a disk that is really full."""

import os
import random
import subprocess
import time
from contextlib import contextmanager

import pytest
from support import COMMAND, SMALL_MODEL, ids, made_up_checks, run, write_jsonl

from dejacheck import Index
from dejacheck.analysis.terms import terms
from dejacheck.models.encoder import load_encoder
from dejacheck.store.protocol import Channel, Query, Term

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")
CHECKS = made_up_checks(3000)


@pytest.fixture
def load(tmp_path):
    """The arguments of a load that takes several batches."""
    load_encoder(SMALL_MODEL)
    return ["index", str(write_jsonl(tmp_path / "checks.jsonl", CHECKS)), "--model", SMALL_MODEL, "--index"]


@contextmanager
def running(*arguments):
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def wait_for_a_commit_of_words(folder):
    """The word index commits just before SQLite does."""
    meta = folder / "generation-1/checks-words/meta.json"
    before = meta.exists() and meta.read_text()
    wait_until(lambda: meta.exists() and "segment_id" in (now := meta.read_text()) and now != before)


def held_whole(folder):
    """How many records the index holds, once the last of them is seen to be in each derived index."""
    with Index(folder) as index:
        count = index.info().factchecks
        if count:
            assert [(each.id, each.claim) for each in index.export()] == [
                (c["id"], c["claim"]) for c in CHECKS[:count]
            ]
            last, checks = CHECKS[count - 1], index.generation().checks
            assert ids(index.search(last["claim"]))[0] == last["id"]
            entry = checks.entries([last["id"]])[last["id"]]
            words = Channel([Term("words", term) for term in terms(entry.passages[0])["words"]])
            assert last["id"] in [each.id for each in checks.candidates(Query([words], entry.vectors * 0, 3))]
        return count


def assert_carries_on(load, folder, held):
    result = run(*load, folder)
    assert result.returncode == 0, result.stderr
    assert f"{len(CHECKS) - held:,} added, 0 updated, {held:,} unchanged" in result.stderr
    assert held_whole(folder) == len(CHECKS)
    with Index(folder) as index:
        assert index.info().complete
        # No leftover of an interrupted batch is counted among the words.
        assert index.generation().checks._searcher().searcher.num_docs == len(CHECKS)


def test_kill_9_at_any_moment(load, tmp_path):
    folder, chance, held = tmp_path / "index", random.Random(0), 0
    for moment in (
        "creating",
        "between the two commits",
        "embedding",
        "between the two commits",
        "embedding",
    ):
        with running(*load, folder):
            if moment == "creating":
                wait_until(lambda: list(folder.glob("generation-*")))
            elif moment == "embedding":
                wait_until(lambda: Index(folder).info().factchecks > held)  # noqa: B023
                time.sleep(chance.uniform(0, 0.3))
            else:
                wait_for_a_commit_of_words(folder)
        before_kill, held = held, held_whole(folder)
        assert held >= before_kill
    assert 0 < held < len(CHECKS)
    assert "cut short" in Index(folder).search("kites").warnings[0]
    assert_carries_on(load, folder, held)


def test_a_killed_reindex_leaves_the_old_index_and_resumes(load, tmp_path):
    folder = tmp_path / "index"
    run(*load, folder)
    with running("reindex", "--index", folder):
        wait_until(lambda: list(folder.glob("generation-2/checks-words/*.idx")))
    assert held_whole(folder) == len(CHECKS)
    assert run("reindex", "--index", folder).returncode == 0
    assert held_whole(folder) == len(CHECKS)
    assert [path.name for path in folder.glob("generation-*")] == ["generation-2"]


def assert_failed_clearly(result):
    assert result.returncode == 2 and "Error:" in result.stderr and "Traceback" not in result.stderr, (
        result.stderr
    )


@pytest.mark.parametrize("limit", [10_000, 3_000_000])
def test_a_file_that_cannot_grow(load, tmp_path, limit):
    folder = tmp_path / "index"
    assert_failed_clearly(
        run(*load, folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    )
    assert_carries_on(load, folder, held_whole(folder))


@pytest.mark.parametrize("size", ["200k", "4m"])
def test_a_full_disk(load, tmp_path, size):
    disk = tmp_path / "disk"
    disk.mkdir()
    if (
        os.geteuid()
        or subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk]).returncode
    ):
        pytest.skip("mounting a small disk needs root on Linux")
    try:
        assert_failed_clearly(run(*load, disk / "index"))
        held = held_whole(disk / "index")
        assert (held > 0) == (size == "4m")
        subprocess.run(["mount", "-o", "remount,size=200m", disk], check=True)
        assert_carries_on(load, disk / "index", held)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_searches_go_on_and_a_second_writer_waits_or_is_told(load, tmp_path):
    folder = tmp_path / "index"
    extra = write_jsonl(tmp_path / "extra.jsonl", [{"id": "extra", "claim": "Owls can read"}])
    reader, seen = Index(folder), set()
    with running(*load, folder) as writer:
        wait_until(lambda: reader.info().factchecks)
        with running("index", extra, "--index", folder, "--wait", 300) as patient:
            while writer.poll() is None:
                count = min(reader.info().factchecks, len(CHECKS))
                seen.add(count)
                assert ids(reader.search(CHECKS[count - 1]["claim"]))[0] == CHECKS[count - 1]["id"]
            assert (writer.wait(), patient.wait()) == (0, 0)
    assert len(seen) > 2
    assert ids(reader.search("Owls can read")) == ["extra"]
    with reader.store.lock(0):
        refused = run("index", extra, "--index", folder, "--wait", 0)
    assert_failed_clearly(refused)
    assert "Another process" in refused.stderr
