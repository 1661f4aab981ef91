import datetime
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, alike, ids, made_up_checks, same

from dejacheck import Index, InputError
from dejacheck.engine.demo import SAMPLE

LEMON = "Drinking hot water with lemon cures cancer"
MICROCHIP = "COVID-19 vaccines contain microchips that track people"
STANCE_POSTS = [
    json.loads(line) for line in (ROOT / "benchmarks/stance/dev.jsonl").read_text("utf-8").splitlines()
]


def test_finds_a_claim_in_another_language_and_says_why(sample):
    hit = sample.search(LEMON).hits[0]
    assert (hit.id, hit.match, hit.stance) == ("lemon-cancer-es", "same", "asserts")
    assert ("lemon", "limón", "translation") in [(word.post, word.claim, word.by) for word in hit.why.words]


def test_every_sample_claim_finds_itself(sample):
    checks = list(sample.export())
    answers = sample.search_many(check.claim for check in checks)
    assert [
        check.id for check, answer in zip(checks, answers, strict=True) if check.id not in same(answer)
    ] == []


def test_checks_of_one_claim_all_stay_as_a_group(sample):
    hits = sample.search(MICROCHIP, all=True).hits
    group = [hit for hit in hits if hit.group == hits[0].group]
    assert hits[0].group and len({hit.lang for hit in group}) == 3
    assert {hit.id.rpartition("-")[0] for hit in group} == {"vaccine-microchip"}


def test_an_unchecked_claim_is_not_found(sample):
    assert sample.search("The city library will stay open late on Thursdays").status == "not_found"


def test_denials_and_debunks_are_not_same(sample):
    posts = [post for post in STANCE_POSTS if post["kind"] in ("negates", "debunks")]
    wrong = [
        post["text"] for post, answer in zip(posts, sample.search_many(posts), strict=True) if same(answer)
    ]
    assert len(wrong) <= 0.05 * len(posts), wrong


@pytest.mark.parametrize(
    ("claim", "post", "stance"),
    [
        ("Vaccines were never tested on children", "Vaccines were never tested on children!", "asserts"),
        ("Vaccines were never tested on children", "Vaccines were tested on children", "denies"),
        ("The pandemic is a hoax invented by banks", "The pandemic is a hoax invented by banks", "asserts"),
        (
            "Onions absorb viruses from the air",
            "Doctors won't admit it, but onions absorb viruses from the air",
            "asserts",
        ),
        ("Onions absorb viruses from the air", "Onions absorb viruses from the air. This is fake.", "denies"),
        ("Onions absorb viruses from the air", "Do onions absorb viruses from the air?", "unclear"),
        ("Onions absorb viruses from the air", "Do onions absorb viruses from the air? No.", "denies"),
        ("Um tubarão foi visto no rio da cidade", "Um tubarão foi visto no rio da cidade ontem", "asserts"),
        ("Лук поглощает вирусы из воздуха", "Лук не поглощает вирусы из воздуха", "denies"),
        ("洋葱可以吸收空气中的病毒", "洋葱不可以吸收空气中的病毒", "denies"),
    ],
)
def test_stance(index, claim, post, stance):
    index.add({"claim": claim})
    [hit] = index.search(post).hits
    assert (hit.stance, bool(hit.why.cautions)) == (stance, stance == "denies")


@pytest.mark.parametrize(
    ("post", "is_same"),
    [
        ("Is it true that the mayor closed the bridge?", True),
        ("The mayor closed the bridge!! Please share", True),
        ("The mayor closed the school", False),
        ("The mayor opened the bridge", False),
        ("The mayor almost closed the bridge", False),
        ("The mayor refused to close the bridge", False),
        ("The mayor closed the bridge. Wrong!", False),
        ("The mayor closed the bridge ❌", False),
        ("The mayor closed the bridge? What a ridiculous tall tale, nobody should buy it", False),
        ({"text": "The mayor closed the bridge", "date": "yesterday"}, True),
    ],
)
def test_a_short_claim_alone_in_an_index(index, post, is_same):
    index.add({"claim": "The mayor closed the bridge"})
    assert (index.search(post).status == "checked") == is_same


@pytest.mark.parametrize(
    ("post", "swapped"),
    [("The protesters attacked police", True), ("The protesters were attacked by police", False)],
)
def test_swapped_roles_are_another_claim(index, post, swapped):
    index.add({"claim": "Police attacked the protesters"})
    assert bool(index.search(post).hits[0].why.cautions) == swapped


def test_a_post_that_repeats_a_debunking_headline_is_not_same(index):
    index.add({"title": "No, onions do not absorb viruses from the air"})
    spread = index.search("Onions absorb viruses from the air").hits[0]
    assert (spread.stance, spread.why.cautions) == ("asserts", ())
    repeated = index.search("No, onions do not absorb viruses from the air").hits[0]
    assert (repeated.stance, repeated.match) == ("denies", "related")


def test_a_model_that_the_ranker_was_not_fitted_for_does_not_overclaim(small_index):
    small_index.add(SAMPLE)
    assert small_index.info().ranker == "general"
    assert same(small_index.search(MICROCHIP))[0] == "vaccine-microchip-en"
    # This model reads English only, and finds any two Hindi or Thai texts alike.
    strangers = [
        "कल दिल्ली में भारी बारिश के कारण स्कूल बंद रहेंगे",
        "พรุ่งนี้รถไฟฟ้าจะหยุดให้บริการทุกสาย",
        "Vaccines cost less in Norway",
    ]
    assert [
        answer.status for answer in small_index.search_many(strangers) if answer.status == "checked"
    ] == []


@pytest.mark.parametrize("size", [20, 1500])
def test_near_misses_are_not_same_at_any_index_size(index, size):
    checks = made_up_checks(size + 40)
    index.add(checks[:size])
    present = list(index.search_many(check["claim"] for check in checks[:20]))
    assert [same(answer) for answer in present] == [[check["id"]] for check in checks[:20]]
    absent = list(index.search_many(check["claim"] for check in checks[size:]))
    assert sum(answer.status == "checked" for answer in absent) <= 2


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"lang": "PT-br"}, {"b"}),
        ({"lang": ["en", "pt"]}, {"a", "b", "c"}),
        ({"publisher": "north desk"}, {"a"}),
        ({"publisher": "www.south.example"}, {"b"}),
        ({"since": "2021-06-01"}, {"b"}),
        ({"until": datetime.date(2020, 1, 31)}, {"a"}),
        ({"lang": "en", "since": "2021-01-01"}, set()),
    ],
)
@pytest.mark.parametrize("post", ["Cats can see radio waves", "https://social.example/p/77"])
def test_filters(small_index, filters, expected, post):
    shared = {"claim": "Cats can see radio waves", "appearances": "https://social.example/p/77"}
    small_index.add(
        [
            {"id": "a", "lang": "en", "publisher": "North Desk", "date": "2020-01-31", **shared},
            {"id": "b", "lang": "pt-PT", "url": "https://south.example/cats", "date": "2021-06-01", **shared},
            {"id": "c", "lang": "en", **shared},
        ]
    )
    assert set(ids(small_index.search(post, all=True, **filters))) == expected


def test_a_batch_and_threads_give_the_answers_of_single_searches(sample):
    posts = [post["text"] for post in STANCE_POSTS[:24]]
    alone = [sample.search(post, all=True) for post in posts]
    assert all(map(alike, list(sample.search_many(posts, all=True)), alone))
    with ThreadPoolExecutor(4) as pool:
        assert all(map(alike, pool.map(lambda post: sample.search(post, all=True), posts), alone))
    for answer in alone:
        scores = [hit.score for hit in answer.hits]
        assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] <= scores[0] <= 1


def test_skipped_pictures_and_an_empty_index_are_named(sample, tmp_path):
    answer = sample.search({"images": ["shot.png"]})
    assert answer.status == "unreadable" and "was skipped" in answer.warnings[0]
    assert "empty" in Index(tmp_path / "none").search(LEMON).warnings[0]
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize(
    "arguments", [{"post": "a" * 100_001}, {"post": "a", "k": 0}, {"post": "a", "since": "01/02/2020"}]
)
def test_bad_requests_are_refused(sample, arguments):
    with pytest.raises(InputError):
        sample.search(**arguments)


def test_a_filter_that_leaves_few_records_does_not_make_one_of_them_related(sample):
    post = "Drinking hot water with lemon cures cancer"
    assert [sample.search(post, lang=code).status for code in ("de", "ru", "es")] == [
        "not_found",
        "not_found",
        "checked",
    ]
