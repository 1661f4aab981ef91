import pytest
from support import ids, same

from dejacheck import InputError

CHECK = {"id": "fc", "claim": "This photo shows a new government handout", "rating": "False"}
TIP = "Hurry, the ministry pays every grandmother 900 euros for knitting if she registers by Friday"
TIP += " #Zanzibarqux"
VARIANT = "The ministry pays every grandmother 900 euros for knitting, she only has to register by Friday!"


@pytest.fixture
def tipline(index):
    index.add([CHECK, {"id": "other", "claim": "Garlic water cures flu"}])
    index.add_posts(
        [{"id": "tip", "text": TIP, "label": "scam"}, {"id": "hello", "text": "See you at the market"}]
    )
    return index


def test_a_variant_finds_the_fact_check_through_a_confirmed_post_until_undone(tipline):
    assert tipline.search(VARIANT).status == "not_found"
    tipline.confirm("tip", "fc")
    answer = tipline.search(VARIANT)
    assert same(answer) == ["fc"] and answer.hits[0].why.via_confirmed_post
    assert tipline.search(VARIANT, lang="pl").hits == ()
    tipline.confirm("tip", "fc", undo=True)
    assert tipline.search(VARIANT).status == "not_found"


@pytest.mark.parametrize("post", [VARIANT.replace("pays", "does not pay"), VARIANT.replace("900", "50")])
def test_a_changed_variant_is_not_same_and_reveals_nothing(tipline, post):
    tipline.confirm("tip", "fc")
    answer = tipline.search(post, all=True)
    assert not same(answer)
    assert not any(
        secret in answer.model_dump_json() for secret in ("Zanzibarqux", "Hurry", "“900”", '"tip"')
    )


def test_loading_a_post_again_keeps_what_a_person_decided(tipline):
    tipline.confirm("tip", "fc")
    tipline.add_posts({"id": "tip", "text": TIP})
    post = next(tipline.export_posts())
    assert (post.factchecks, post.label) == (("fc",), "scam")
    tipline.add_posts({"id": "tip", "text": "Another message altogether"})
    assert next(tipline.export_posts()).factchecks == ()


def test_a_confirmation_of_an_unknown_fact_check_is_reported(tipline):
    with pytest.raises(InputError, match="nope"):
        tipline.confirm("tip", "nope")
    report = tipline.add_posts({"text": "Something", "factchecks": ["nope"]})
    assert "nope" in report.warnings[0]


def test_a_confirmed_post_outlives_its_fact_check(tipline):
    tipline.confirm("tip", "fc")
    tipline.remove("fc")
    assert tipline.search(VARIANT).status == "not_found"


def test_posts_stay_out_of_a_plain_export(tipline):
    assert [check.id for check in tipline.export()] == ["fc", "other"]


def test_an_erased_post_leaves_no_text_on_disk(tipline, tmp_path):
    def on_disk():
        return any(
            b"zanzibarqux" in path.read_bytes().lower() for path in tmp_path.rglob("*") if path.is_file()
        )

    tipline.confirm("tip", "fc")
    assert on_disk()
    assert tipline.remove("tip", posts=True) == ["tip"]
    assert not on_disk()
    assert tipline.search(VARIANT).status == "not_found"


def test_a_new_fact_check_finds_the_posts_that_it_covers(tipline):
    claim = "The ministry pays grandmothers 900 euros for knitting"
    tipline.add_posts(
        [
            {"id": "variant", "text": VARIANT},
            {"id": "denial", "text": "The ministry does not pay grandmothers 900 euros for knitting"},
            {"id": "link", "text": "https://social.example/p/5"},
        ]
    )
    answer = tipline.search_posts({"claim": claim, "appearances": ["https://social.example/p/5"]})
    assert set(same(answer)) == {"tip", "variant", "link"}
    assert set(ids(answer)) == {"tip", "variant", "link", "denial"}
    assert not same(tipline.search_posts("knitting"))
