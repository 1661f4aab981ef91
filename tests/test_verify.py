import re
from itertools import pairwise

import pytest
from drawing import card, needs_fonts, saved, scene
from hypothesis import given
from hypothesis import strategies as st
from support import SMALL_MODEL, lines_of, run, write_jsonl

from dejacheck import Index, ModelError
from dejacheck.rerank.pair import read_sentences
from dejacheck.text.clean import clean
from dejacheck.verify.entities import entities_in
from dejacheck.verify.narratives import masked

FLOOD = "Flood kills 40 people in Porto after the river bursts its banks"
QUAKE = "Houses in Kathmandu stand empty after the Nepal earthquake"
VOTE = "Senator Ted Cruz voted against the hurricane relief bill"
DESK = {"publisher": "Example Desk", "date": "2015-04-28"}
CHECKS = [
    {
        "id": "bridge",
        "claim": "The mayor closed the bridge",
        "rating": "False",
        "url": "https://desk.example/2015/bridge-7",
    },
    {"id": "flood", "claim": FLOOD, "rating": "True"},
    {"id": "bees", "claim": "Barack Obama banned beekeeping on public land", "rating": "Pants on Fire"},
    {"id": "tea-1", "claim": "Green tea dissolves kidney stones", "rating": "True", "publisher": "One"},
    {"id": "tea-2", "claim": "Green tea dissolves kidney stones", "rating": "False", "publisher": "Two"},
    {"id": "vote", "claim": VOTE, "rating": "True", "appearances": ["https://social.example/posts/4711"]},
    {"id": "owls", "claim": "Owls can read newspapers"},
    {
        "id": "gift",
        "claim": "Lidl is giving away 500 euro vouchers to everyone who answers a survey",
        "rating": "Scam",
    },
    {"id": "quake", "claim": QUAKE, "rating": "True", "images": [saved(scene(1))]},
    {
        "id": "snow",
        "claim": "Snow covers Cairo in July",
        "summary": "The photo was taken in Oslo, Norway, during a blizzard in January 2018.",
        "rating": "False",
        "images": [saved(scene(2))],
    },
]
QUAKE_PHOTO, SNOW_PHOTO = (saved(scene(seed).crop((20, 10, 620, 420)), "JPEG") for seed in (1, 2))


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("desk")) as index:
        index.add(DESK | check for check in CHECKS)
        yield index


def kinds(report):
    return [finding.kind for finding in report.findings]


def mismatches(report):
    return [(each.post.text, each.source.text) for each in report.findings if each.kind == "entity_mismatch"]


def entities(text):
    return [
        (each.kind, each.text) for sentence in read_sentences(clean(text)) for each in entities_in(sentence)
    ]


@pytest.mark.parametrize(
    ("text", "verdict", "found"),
    [
        ("The mayor closed the bridge", "false", []),
        (FLOOD, "true", []),
        (f"Wow, is it true that {VOTE}?", "true", []),
        ("https://social.example/posts/4711", "true", []),
        ("Owls can read newspapers", "unverified", []),
        ("The library now opens on Sundays", "unverified", []),
        ("🙏", "unverified", []),
        ("Green tea dissolves kidney stones", "unverified", ["publishers_disagree"]),
        ("It is a hoax that the mayor closed the bridge", "unverified", ["opposite_stance"]),
        ("Read this https://desk.example/2015/bridge-7", "unverified", ["opposite_stance"]),
    ],
)
def test_verdicts(desk, text, verdict, found):
    report = desk.verify(text)
    assert (report.verdict, kinds(report)) == (verdict, found)
    assert (report.confidence > 0) == (verdict != "unverified") and report.explanation


def test_a_denial_never_inherits_the_rating(desk):
    report = desk.verify("The mayor did not close the bridge")
    assert report.verdict != "false" and kinds(report) == ["opposite_stance"]
    assert desk.verify("No flood killed 40 people in Porto").verdict != "true"


@pytest.mark.parametrize(
    "text",
    [
        "Didn't the mayor close the bridge?",
        f"{FLOOD}. The government blew up the dam on purpose!",
        f"{FLOOD}. Barack Obama banned beekeeping on public land.",
        "Senator Ted Cruz voted for the hurricane relief bill",
        "Only Senator Ted Cruz voted against the hurricane relief bill",
        "The senator was murdered by the mafia https://social.example/posts/4711",
    ],
)
def test_a_true_claim_vouches_for_nothing_else(desk, text):
    report = desk.verify(text)
    assert report.verdict != "true" and "publishers_disagree" not in kinds(report)


@pytest.mark.parametrize(
    ("text", "picture"),
    [
        (FLOOD.replace("40", "at least 30"), None),
        (FLOOD.replace("40", "12").replace("Porto", "Valencia"), None),
        ("No flood killed 400 people in Porto after the river burst its banks", None),
        ("Senator John Cornyn voted against the hurricane relief bill", None),
        ("Blizzard in Oslo, Norway, January 2018", SNOW_PHOTO),
        ("This photo is not from Turkey, it is old", QUAKE_PHOTO),
        ("Pray for the victims and their families", QUAKE_PHOTO),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_what_may_well_be_right_is_not_condemned(desk, text, picture):
    assert desk.verify(text, images=picture or ()).verdict in ("unverified", "true")


def test_publishers_who_disagree_are_both_quoted(desk):
    explanation = desk.verify("Green tea dissolves kidney stones").explanation
    assert re.search(r"One .*“True”", explanation) and re.search(r"Two .*“False”", explanation)


@pytest.mark.parametrize(
    ("text", "pair"),
    [
        (FLOOD.replace("Porto", "Lagos"), ("Lagos", "Porto")),
        (FLOOD.replace("40", "400"), ("400", "40")),
        ("Donald Trump banned beekeeping on public land", ("Donald Trump", "Barack Obama")),
        ("Una inundación mata a 40 personas en Madrid tras desbordarse el río", ("Madrid", "Porto")),
    ],
)
def test_an_exchanged_entity_is_quoted_from_both_sides(desk, text, pair):
    report = desk.verify(text)
    assert mismatches(report) == [pair] and report.verdict in ("misleading", "unverified")
    [finding] = report.findings
    assert finding.post.quote == text
    assert finding.source.quote == report.evidence[finding.evidence[0] - 1].claim


@pytest.mark.parametrize(
    "text",
    [
        FLOOD.replace("Porto", "Portugal"),
        FLOOD + ", my cousin in Lagos says",
        "Obama banned beekeeping on public land",
    ],
)
def test_another_way_to_say_it_is_no_mismatch(desk, text):
    assert mismatches(desk.verify(text)) == []


def test_a_picture_under_another_story_is_out_of_context(desk):
    report = desk.verify("Rioters burned down this football stadium last night", images=QUAKE_PHOTO)
    assert (report.verdict, kinds(report)) == ("out_of_context", ["reused_picture"])
    assert "2015-04-28" in report.explanation and QUAKE in report.explanation


def test_a_place_is_checked_through_the_picture(desk):
    report = desk.verify("Earthquake damage in Chile this morning", images=QUAKE_PHOTO)
    assert report.verdict == "out_of_context" and mismatches(report)[0][0] == "Chile"


@pytest.mark.parametrize("text", ["", "wow, is this real?", "Nepal after the quake: nobody dares to go home"])
def test_a_picture_in_its_own_story_or_in_none_is_not(desk, text):
    report = desk.verify(text, images=QUAKE_PHOTO)
    assert report.verdict != "out_of_context" and not report.findings and report.evidence[0].id == "quake"


def test_a_picture_without_words_does_not_take_its_captions_rating(desk):
    assert desk.verify(images=SNOW_PHOTO).verdict == "unverified"
    assert desk.verify("Snow covers Cairo in July", images=SNOW_PHOTO).verdict == "false"


@needs_fonts
def test_a_caption_is_checked_against_the_text_in_its_picture(desk):
    picture = saved(card("Airport in Madrid closed after a drone attack"))
    report = desk.verify("Airport in Dublin closed after a drone attack", images=picture)
    assert mismatches(report) == [("Dublin", "Madrid")] and report.findings[0].evidence == ()


def test_an_untrusted_site_gives_no_verdict(small_index):
    small_index.add(CHECKS[:1])
    assert small_index.verify("The mayor closed the bridge").verdict == "false"
    small_index.set_publishers(trust="other.example")
    assert small_index.verify("The mayor closed the bridge").verdict == "unverified"


def test_a_reference_set_is_evidence_and_its_ratings_are_not(desk, index, tmp_path):
    index.add([{"title": "Fire destroys 12 boats in the harbour of Marseille", "rating": "True"}])
    with Index(desk.location, reference=index.location) as both:
        report = both.verify("Fire destroys 90 boats in the harbour of Marseille")
        assert (report.verdict, mismatches(report)) == ("misleading", [("90", "12")])
        assert report.evidence[report.findings[0].evidence[0] - 1].reference
        assert both.verify("Fire destroys 12 boats in the harbour of Marseille").verdict == "unverified"
    Index(tmp_path / "small", SMALL_MODEL).add(CHECKS[:1])
    with pytest.raises(ModelError, match="reference set"):
        Index(desk.location, reference=tmp_path / "small").verify(FLOOD)


def test_the_same_story_with_other_names_is_a_lead_and_no_verdict(desk):
    report = desk.verify("Tesco hands out free £75 gift cards if you fill in a questionnaire")
    assert report.verdict == "unverified"
    assert "gift" in [
        each.id for each in (*report.evidence, *(lead.factcheck for lead in report.similar_hoaxes))
    ]
    assert desk.verify("The library now opens on Sundays").similar_hoaxes == ()


def test_the_command_reports_every_row_in_order(desk, tmp_path):
    rows = [
        {"id": "a", "text": FLOOD},
        {"id": "b", "text": "x" * 200_000},
        {"id": "c", "text": FLOOD.replace("40", "9")},
    ]
    done = run(
        "verify", "--batch", write_jsonl(tmp_path / "p.jsonl", rows), "--json", "--index", desk.location
    )
    first, second, third = lines_of(done.stdout)
    assert done.returncode == 1 and (first["id"], first["verdict"], second["status"]) == (
        "a",
        "true",
        "unreadable",
    )
    assert third["findings"][0]["kind"] == "entity_mismatch" and third["evidence"][0]["id"] == "flood"
    assert run("verify", FLOOD, "--index", desk.location).stdout.startswith("True (")


def test_an_empty_index_verifies_nothing(index):
    report = index.verify(FLOOD)
    assert report.verdict == "unverified" and "empty" in report.warnings[0]


def test_entities():
    assert entities(
        "President Donald Trump told 3 million people in New York City of COVID-19 in May 2020"
    ) == [
        ("person", "Donald Trump"),
        ("number", "3 million"),
        ("place", "New York City"),
        ("date", "May"),
        ("date", "2020"),
    ]
    assert entities("मोदी ने दिल्ली में कहा") == [("person", "मोदी"), ("place", "दिल्ली")]
    assert masked("Obama sent 40 ships to Cuba") == "someone sent some ships to somewhere"


@given(
    st.text(max_size=60)
    | st.lists(
        st.sampled_from("New York 北京 上海 ٣ 1.2.3 9,000 k May Bill Gates Hurricane . ²".split())
    ).map(" ".join)
)
def test_entities_are_stretches_of_the_text_in_order(text):
    for sentence in read_sentences(clean(text)):
        found = entities_in(sentence)
        assert all(each.text and each.text in sentence.text and each.role for each in found)
        assert all(one.end <= other.first for one, other in pairwise(found))
