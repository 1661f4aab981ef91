import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SMALL_MODEL, ids, made_up_checks

from dejacheck import Index, ModelError, StoreError
from dejacheck.models.names import DEFAULT_MODEL
from dejacheck.store.embedded.database import Database

CHECKS = made_up_checks(6)


def test_adding_again_updates_and_embeds_only_changed_text(small_index):
    assert small_index.add(CHECKS).embedded == 6
    changed = [{**CHECKS[0], "rating": "True"}, {**CHECKS[1], "claim": "Owls can read"}, *CHECKS[2:]]
    report = small_index.add(changed)
    assert (report.added, report.updated, report.unchanged, report.embedded) == (0, 2, 4, 1)
    assert small_index.search(CHECKS[0]["claim"]).hits[0].rating == "True"
    assert ids(small_index.search("Owls can read")) == ["c1"]
    assert [check.id for check in small_index.export()] == [check["id"] for check in CHECKS]


def test_records_without_ids_keep_one_identity(small_index):
    records = [
        {"claim": claim, "url": "https://desk.example/a"} for claim in ("Owls can read", "Fish can sing")
    ]
    small_index.add(records)
    report = small_index.add([{**record, "url": "http://www.desk.example/a/"} for record in records])
    assert (report.added, small_index.info().factchecks) == (0, 2)


def test_one_title_over_two_summaries_is_two_records_and_a_reused_id_is_named(small_index):
    shared = {"title": "Fact check", "url": "https://desk.example/r"}
    assert (
        small_index.add(
            [{"summary": "Tea cures gout", **shared}, {"summary": "Milk causes acne", **shared}]
        ).added
        == 2
    )
    assert (
        "'x'"
        in small_index.add(
            [{"id": "x", "claim": "Owls can read"}, {"id": "x", "claim": "Fish can sing"}]
        ).warnings[0]
    )


def test_a_missing_language_is_detected_and_a_given_one_kept(small_index):
    claim = "El gobierno prohibirá la venta de coches a partir del lunes"
    small_index.add(
        [
            {"id": "a", "claim": claim},
            {"id": "b", "claim": claim, "lang": "gl"},
            {"claim": "Salt cures covid"},
        ]
    )
    assert [check.lang for check in small_index.export()] == ["es", "gl", "en"]


def test_another_model_is_refused_until_reindex(small_index):
    small_index.add(CHECKS)
    small_index.add_posts({"id": "p", "text": "Owls can read newspapers", "factchecks": "c2"})
    watcher = Index(small_index.location)
    assert watcher.search(CHECKS[0]["claim"]).status == "checked"
    with pytest.raises(ModelError, match="reindex"):
        Index(small_index.location, DEFAULT_MODEL)
    before = list(small_index.export())
    small_index.reindex(DEFAULT_MODEL)
    assert (watcher.info().model, watcher.info().ranker) == (DEFAULT_MODEL, "fitted")
    assert list(watcher.export()) == before
    assert ids(watcher.search("Owls can read newspapers")) == ["c2"]


def test_reindex_repairs_a_lost_word_index(small_index, tmp_path):
    small_index.add(CHECKS)
    shutil.rmtree(next(tmp_path.glob("index/*/checks-words")))
    with pytest.raises(StoreError, match="reindex"):
        Index(small_index.location).search("kites")
    Index(small_index.location).reindex()
    assert Index(small_index.location).search(CHECKS[0]["claim"]).status == "checked"


def test_a_newer_format_is_refused(small_index, tmp_path):
    small_index.add(CHECKS)
    (tmp_path / "index/dejacheck.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(StoreError, match="Upgrade"):
        Index(small_index.location)


def test_a_lost_manifest_never_costs_the_records(small_index, tmp_path):
    small_index.add(CHECKS)
    small_index.reindex()
    (tmp_path / "index/dejacheck.json").unlink()
    with pytest.raises(StoreError, match="missing"):
        Index(small_index.location).add(CHECKS[:1])
    assert list(tmp_path.glob("index/*/records.sqlite"))


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(StoreError, match="other files"):
        Index(tmp_path).add(CHECKS)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_an_index_that_is_deleted_and_made_again_is_followed(small_index):
    small_index.add(CHECKS[:1])
    shutil.rmtree(small_index.location)
    with pytest.raises(StoreError, match="gone"):
        small_index.search(CHECKS[0]["claim"])
    Index(small_index.location, SMALL_MODEL).add(CHECKS[1:3])
    assert [check.claim for check in small_index.export()] == [check["claim"] for check in CHECKS[1:3]]


def test_the_log_is_emptied_among_readers_that_always_overlap(tmp_path):
    writer = Database.create(tmp_path / "records.sqlite", [])
    readers = [Database(writer.path).connection for _ in range(2)]

    def begin(reader):
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM notes").fetchall()

    with ThreadPoolExecutor(1) as writing:
        writing.submit(writer.set_note, "post", "private").result()
        begin(readers[0])
        writing.submit(writer.set_note, "post", None).result()
        emptying, deadline = writing.submit(writer.empty_log), time.monotonic() + 5
        time.sleep(0.25)
        readers[0].rollback()
        begin(readers[0])
        while not emptying.done() and time.monotonic() < deadline:
            time.sleep(0.02)
            begin(readers[1])
            readers[0].rollback()
            readers.reverse()
        assert emptying.done()
    assert (tmp_path / "records.sqlite-wal").stat().st_size == 0
