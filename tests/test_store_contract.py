"""What both stores must do alike."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from clusters import VERSIONS, fresh_index
from drawing import saved, scene
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from servers import data_feed, review
from support import SMALL_MODEL, ids, made_up_checks, run, same

from dejacheck import BusyError, Index, InputError
from dejacheck.engine.demo import SAMPLE
from dejacheck.indexer import writer
from dejacheck.models.names import DEFAULT_MODEL

CHECKS = made_up_checks(300)
OWLS = "Owls can read newspapers"


@pytest.fixture(params=["embedded", *VERSIONS])
def location(request, tmp_path):
    if request.param == "embedded":
        yield str(tmp_path / "store")
    else:
        with fresh_index(request.getfixturevalue("elasticsearch")(request.param), "?shards=3") as place:
            yield place


@pytest.fixture
def store(location):
    return Index(location, SMALL_MODEL)


def test_nothing_is_there_at_first(store):
    assert (store.info().factchecks, store.get("a"), store.newest()) == (0, None, [])
    assert "empty" in store.search(OWLS).warnings[0]


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    steps=st.lists(
        st.tuples(
            st.sampled_from(["a", "b/ü", "c" * 900]),
            st.none() | st.sampled_from(CHECKS[:4]),
            st.integers(0, 2),
        ),
        max_size=6,
    )
)
def test_it_behaves_like_a_dictionary(store, location, steps):
    store.add([])
    store.remove([check.id for check in store.export()])
    reader, expected = Index(location), {}
    for id, check, paragraphs in steps:
        if check:
            store.add(
                {
                    **check,
                    "id": id,
                    "publisher": id,
                    "body": "\n".join(each["claim"] * 8 for each in CHECKS[:paragraphs]),
                }
            )
            expected[id] = check["claim"]
        else:
            assert store.remove(id) == [id] * (id in expected)
            expected.pop(id, None)
        assert {hit.id: hit.claim for hit in reader.search("The mayor of Porto", all=True).hits} == expected
    assert [(check.id, check.claim) for check in reader.export()] == list(expected.items())
    assert reader.count() == len(expected)


def test_a_replaced_body_or_picture_leaves_nothing_behind(store):
    body = "Nothing is known. " * 40 + "A witness saw zebras knitting socks on the ferry."
    store.add({"id": "a", "claim": OWLS, "body": body, "images": saved(scene(1))})
    assert "zebras" in store.search("zebras knitting socks on the ferry").hits[0].why.passage
    assert same(store.search(images=saved(scene(1)))) == ["a"] and store.picture("a").startswith(b"\xff\xd8")
    assert store.add({"id": "a", "claim": OWLS, "body": body, "images": saved(scene(1))}).unchanged == 1
    store.add({"id": "a", "claim": OWLS})
    assert (
        not store.search("zebras knitting socks on the ferry", images=saved(scene(1))).hits
        and not store.info().pictures
    )


def test_filters_apply_before_the_best_are_chosen(store):
    polish = [
        {
            "id": f"pl{at}",
            "claim": f"Sowy czytają gazety {at}",
            "lang": "pl",
            "date": f"202{at}-01-01",
            "url": f"https://www.pl.example/{at}",
        }
        for at in range(3)
    ]
    store.add([*CHECKS, *polish])
    for filters, wanted in (
        ({"lang": "PL"}, 3),
        ({"publisher": "pl.example"}, 3),
        ({"since": "2021-01-01"}, 2),
        ({"lang": "pl", "until": "2020-06-01"}, 1),
    ):
        assert len(store.search(CHECKS[0]["claim"], all=True, **filters).hits) == wanted
    assert [check.id for check in store.newest(2, 1)] == ["pl1", "pl0"] and store.info().languages == {
        "en": 300,
        "pl": 3,
    }
    assert len(store.search("The mayor sold all bicycles", 250, all=True).hits) == 250
    store.set_publishers(block="pl.example")
    assert not store.search("Sowy czytają gazety", all=True, lang="pl").hits


def test_word_counts_are_those_of_the_whole_index(store):
    store.add(CHECKS)
    store.add_posts({"text": "Porto Porto"})
    wanted = sum("Porto" in check["claim"] for check in CHECKS)
    assert store.existing().checks.frequencies("grams", ["orto", "zzzz"]) == [wanted, 0]


def test_a_very_long_post_and_a_link(store):
    store.add(
        [
            *CHECKS[:50],
            {
                "id": "owls",
                "claim": OWLS,
                "appearances": ["https://m.facebook.com/story.php?story_fbid=111&id=9"],
            },
        ]
    )
    assert "owls" in ids(
        store.search(" ".join(f"Word{at} means little." for at in range(1500)) + f" {OWLS}.")
    )
    assert same(store.search("https://www.facebook.com/story.php?id=9&story_fbid=111&fbclid=y")) == ["owls"]


def test_posts_and_what_was_decided_about_them(store):
    odd = "Night birds subscribe to the daily press, my uncle says"
    store.add({"id": "owls", "claim": OWLS})
    id = store.feedback(odd, "owls", True)
    assert (
        same(store.search(odd)) == ["owls"]
        and ids(store.search_posts(odd)) == [id]
        and len(list(store.export())) == 1
    )
    store.remove(id, posts=True)
    assert not same(store.search(odd))


def test_sources_and_removals_are_remembered_in_the_store(store, location, site):
    site.routes["/a.json"] = data_feed(
        review(OWLS), review("Bats sing opera", url="https://desk.example/bats-2")
    )
    store.pull(f"{site.url}/a.json")
    store.remove(next(store.export()).id)
    report = Index(location).pull(full=True)
    assert (report.left_out, report.unchanged) == (1, 1)


def test_reindex_loses_no_write_and_no_search(store, location):
    store.add(CHECKS[:60])
    other, stop, statuses = Index(location), threading.Event(), []

    def keep_searching():
        while not stop.is_set():
            statuses.append(other.search(CHECKS[5]["claim"]).status)

    def write_meanwhile(task, done, total):
        if (task, done) == ("Rebuilding fact-checks", 60) and not other.get("late"):
            other.add([{"id": "late", "claim": OWLS}, {**CHECKS[1], "rating": "True"}])
            other.remove("c2")
            with pytest.raises(BusyError):
                Index(location, wait=0).reindex()

    with ThreadPoolExecutor() as pool:
        searching = pool.submit(keep_searching)
        try:
            store.reindex(DEFAULT_MODEL, progress=write_meanwhile)
        finally:
            stop.set()
        searching.result()
    assert set(statuses) == {"checked"} and other.info().model == DEFAULT_MODEL
    assert (other.count(), other.get("c1").rating, other.get("c2"), same(other.search(OWLS))) == (
        60,
        "True",
        None,
        ["late"],
    )


def test_several_writers_at_once(location):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda start: Index(location, SMALL_MODEL, wait=120).add(CHECKS[start:90:3]), range(3)))
    assert Index(location).count() == 90


def test_a_copy_there_and_back_embeds_nothing_and_answers_alike(sample, location, tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.delattr(writer, "analyse")
        there = sample.copy(location)
    assert run("copy", location, tmp_path / "back").returncode == 0
    assert list(Index(tmp_path / "back").export()) == list(there.export()) == list(sample.export())
    posts = [
        json.loads(line)["text"]
        for line in (SAMPLE.parents[2] / "benchmarks/stance/test.jsonl").read_text("utf-8").splitlines()[:30]
    ]
    for post in (*posts, {"images": SAMPLE.parent / "pictures" / "tip.jpg"}):
        [ours], [theirs] = (each.search(post, 1, all=True).hits for each in (sample, there))
        assert (ours.id, ours.stance, ours.why.picture) == (
            theirs.id,
            theirs.stance,
            theirs.why.picture,
        ) and abs(ours.score - theirs.score) < 0.05
    with pytest.raises(InputError, match="holds records"):
        sample.copy(location)
