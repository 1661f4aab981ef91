"""Inputs that break tools of this kind."""

import random

import pytest
from support import ids, made_up_checks, same

from dejacheck import Index
from dejacheck.engine.demo import SAMPLE

STORY = "https://m.facebook.com/story.php?story_fbid=111&id=9"
ARTICLE = "https://desk.example/2024/three-claims-checked"
RECORDS = [
    {"id": "story", "claim": "A crocodile lives in the town reservoir", "appearances": [STORY]},
    {
        "id": "home",
        "claim": "The tax office is giving away bicycles",
        "appearances": [
            "https://gossip.example/",
            "https://www.facebook.com/some.page",
            "https://x.com/someone",
            "https://gossip.example/world/europe",
        ],
    },
    {"id": "garlic", "claim": "Garlic water cures flu", "rating": "False"},
    {"id": "bridge", "claim": "The mayor closed the bridge", "rating": "False"},
    {"id": "flood", "claim": "Flood kills 40 in Porto"},
    {"id": "earth", "claim": "The Earth is flat"},
    {"id": "morning", "claim": "Good morning pictures can hack your phone"},
    {"id": "salt-zh", "claim": "每天喝盐水可以预防所有癌症"},
    {"id": "milk-hi", "claim": "सरकार ने दूध पर नया टैक्स लगाया है", "lang": "hi"},
    {
        "id": "train-latin",
        "claim": "Railway ne sabhi kisanon ke liye train ka safar muft kar diya",
        "lang": "hi",
    },
    {"id": "one", "claim": "Unemployment doubled last year", "url": ARTICLE, "rating": "False"},
    {"id": "two", "claim": "The army bought ninety submarines", "url": ARTICLE, "rating": "False"},
    {"id": "three", "claim": "School meals are now free everywhere", "url": ARTICLE, "rating": "True"},
    {
        "id": "page",
        "claim": "Bananas are being injected with infected blood",
        "title": "No, bananas are not injected with blood",
        "rating": "False",
        "url": "https://www.desk.example/bananas/",
    },
    {
        "id": "feed",
        "title": "No, bananas are not injected with blood",
        "url": "http://desk.example/bananas?utm_source=rss",
    },
]


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("cases")) as index:
        assert not index.add([SAMPLE, *RECORDS]).problems
        yield index


@pytest.mark.parametrize(
    "link",
    [
        "https://www.facebook.com/100200300/posts/400500600/",
        STORY.replace("111", "222"),
        "www.garlic.example/water-cures-flu",
    ],
)
def test_an_unknown_link_is_unreadable(cases, link):
    answer = cases.search(link, all=True)
    assert (answer.status, answer.hits) == ("unreadable", ())
    assert answer.warnings


@pytest.mark.parametrize("before", ["", "Is this true? ", "mira esto: "])
def test_a_known_link_in_another_spelling_is_same(cases, before):
    answer = cases.search(
        before + "https://www.facebook.com/story.php?id=9&story_fbid=111&utm_source=x&fbclid=y"
    )
    assert same(answer) == ["story"]
    assert answer.hits[0].why.link


@pytest.mark.parametrize("link", RECORDS[1]["appearances"])
def test_a_home_page_or_profile_is_not_same(cases, link):
    assert not same(cases.search(link))


@pytest.mark.parametrize(
    "post",
    [
        f"This is a hoax, stop sharing it {STORY}",
        f"Our bakery opens a second shop beside the harbour market in spring with sourdough cakes {STORY}",
    ],
)
def test_a_known_link_under_a_denial_or_another_story_is_only_related(cases, post):
    answer = cases.search(post)
    assert (answer.status, ids(answer)[0]) == ("related", "story")


@pytest.mark.parametrize(
    ("post", "statuses"),
    [("🙏🙏🔥", {"unreadable"}), ("", {"unreadable"}), ("good morning", {"not_found", "related"})],
)
def test_a_post_with_no_claim_is_never_same(cases, post, statuses):
    assert cases.search(post, all=True).status in statuses


def test_a_keyword_lists_but_is_not_same(cases):
    answer = cases.search("garlic")
    assert "garlic" in ids(answer)
    assert answer.status == "related"


def test_a_whole_claim_of_two_content_words_is_same(cases):
    assert same(cases.search("the earth is flat")) == ["earth"]


def test_an_article_loaded_twice_is_one_hit_among_k(cases):
    answer = cases.search("Bananas are being injected with infected blood", k=5, all=True)
    assert ids(answer)[0] == "page"
    assert "feed" not in ids(answer)
    assert len(answer.hits) == 5


@pytest.mark.parametrize("record", RECORDS[10:13], ids=lambda record: record["id"])
def test_each_claim_of_one_article_is_its_own_record(cases, record):
    assert same(cases.search(record["claim"])) == [record["id"]]


def test_the_link_of_a_fact_check_lists_its_claims_without_answering(cases):
    answer = cases.search(ARTICLE)
    assert (answer.status, set(ids(answer))) == ("related", {"one", "two", "three"})


def test_a_claim_near_the_end_of_5000_words(cases):
    chatter = " ".join(check["claim"] + "." for check in made_up_checks(720))
    assert len(chatter.split()) > 5000
    assert ids(cases.search(f"{chatter} Garlic water cures flu. Tell everyone."))[0] == "garlic"


def test_a_claim_near_the_end_of_5000_chinese_characters(cases):
    words = [
        "今天",
        "天气",
        "朋友",
        "学校",
        "工作",
        "公园",
        "音乐",
        "电影",
        "旅行",
        "城市",
        "家人",
        "周末",
        "运动",
        "图书",
    ]
    chatter = "".join(random.Random(0).choices(words, k=2500))
    assert ids(cases.search(chatter + "每天喝盐水可以预防所有癌症" + chatter[:30]))[0] == "salt-zh"


def test_a_claim_near_the_end_of_a_long_article_is_related(index):
    filler = " ".join(check["claim"] + "." for check in made_up_checks(300))
    body = (
        f"{filler}\nOthers wrote that microwave ovens make food radioactive, and that it stays so for days."
    )
    index.add([{"id": "long", "title": "This week's rumours", "body": body}, *RECORDS])
    answer = index.search("Microwave ovens make food radioactive")
    assert (ids(answer)[0], answer.status) == ("long", "related")
    assert "microwave" in answer.hits[0].why.passage
    assert len(index.search("The mayor of Porto banned all kites", k=10, all=True).hits) == 10


def test_a_negated_claim_denies(cases):
    assert same(cases.search("The mayor closed the bridge")) == ["bridge"]
    hit = cases.search("The mayor did not close the bridge").hits[0]
    assert (hit.id, hit.match, hit.stance) == ("bridge", "related", "denies")


@pytest.mark.parametrize(
    "post",
    [
        "Flood kills 40 in Lagos",
        "flood kills 40 in lagos",
        "Flood kills 400 in Porto",
        "Fire kills 40 in Porto",
    ],
)
def test_the_same_story_with_another_detail_is_not_same(cases, post):
    assert same(cases.search("Flood kills 40 in Porto")) == ["flood"]
    assert not same(cases.search(post))


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("GARLIC WATER CURES FLU", "garlic"),
        ("𝐆𝐚𝐫𝐥𝐢𝐜 𝐰𝐚𝐭𝐞𝐫 𝐜𝐮𝐫𝐞𝐬 𝐟𝐥𝐮", "garlic"),
        ("Gar\u200blic wa\u200dter cu\u2060res f\u00adlu", "garlic"),
        ("#GarlicWater cures flu", "garlic"),
        ("सरकार ने दू\u200cध पर नया टै\u200bक्स लगाया है", "milk-hi"),
        ("sarkar ne doodh par naya tax lagaya hai", "milk-hi"),
        ("रेलवे ने सभी किसानों के लिए ट्रेन का सफर मुफ्त कर दिया", "train-latin"),
    ],
)
def test_another_spelling_is_found(cases, post, expected):
    assert ids(cases.search({"text": post, "lang": "fi"}))[0] == expected


def test_a_filter_applies_before_the_top_k_is_cut(tmp_path):
    polish = [
        {"id": f"pl{number}", "claim": claim}
        for number, claim in enumerate(
            [
                "Rząd zakazał sprzedaży węgla w całym kraju",
                "Szczepionki zawierają żywe pasożyty, które się rozmnażają",
                "Wszystkie szkoły będą zamknięte do końca roku",
            ]
        )
    ]
    with Index(tmp_path / "index", "fast") as index:
        index.add(made_up_checks(9997) + polish)
        answer = index.search("The mayor of Porto banned all kites", all=True, lang="pl")
    assert sorted(ids(answer)) == ["pl0", "pl1", "pl2"]
