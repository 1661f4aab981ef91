import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dejacheck.analysis.layout import post_layout
from dejacheck.text.clean import clean, clean_title
from dejacheck.text.links import canonical, find_links, names_one_item
from dejacheck.text.passages import split_passages, width
from dejacheck.text.spelling import fold, sound_forms
from dejacheck.text.words import describe, word_spans

mixed = st.text(
    st.sampled_from("ab Z.!?\n#@/:1,'नमस्े中文。ไม่น้ำاَلفİß한ー\u200d") | st.characters(), max_size=300
)


@pytest.mark.parametrize(
    ("given", "cleaned"),
    [
        ("See https://t.co/abc123XYZ0#StopTheBan now", "See Stop The Ban now"),
        ("wow @city_hall #5GTowers 🔥", "wow city hall 5G Towers"),
        ("It is true — A Reader (@reader) March 1, 2017", "It is true — A Reader"),
        ("Tom &amp; Jerry on Amazon.com", "Tom & Jerry on Amazon.com"),
        ("The dam above the old town has burst. " * 3, "The dam above the old town has burst."),
        ("看 https://a.example/x这是真的", "看 这是真的"),
    ],
)
def test_clean(given, cleaned):
    assert clean(given) == cleaned


def test_a_title_loses_the_sites_name_only():
    assert clean_title("Fact Check: Owls cannot read books | North Desk", "") == "Owls cannot read books"
    assert clean_title("North Desk - Owls cannot read", "northdesk.example") == "Owls cannot read"
    assert clean_title("Porto - Owls cannot read", "northdesk.example") == "Porto - Owls cannot read"


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        ("https://x.com/a/status/12?s=20", "mobile.twitter.com/b/status/12/photo/1", True),
        ("https://youtu.be/AbC?t=4", "https://www.youtube.com/watch?v=AbC&feature=share", True),
        ("HTTP://WWW.Desk.example/a%20b/#top", "https://desk.example/a b", True),
        ("https://youtu.be/AbC", "https://youtu.be/abc", False),
        ("https://desk.example/?p=1", "https://desk.example/?p=2", False),
        ("https://desk.example/#/post/1", "https://desk.example/#/post/2", False),
        ("https://desk.example/view?ref=101", "https://desk.example/view?ref=102", False),
    ],
)
def test_canonical_links(one, other, equal):
    assert (canonical(one) == canonical(other)) == equal


@pytest.mark.parametrize(
    ("link", "is_item"),
    [
        ("desk.example/en/", False),
        ("desk.example/author/someone", False),
        ("facebook.com/profile.php?id=4", False),
        ("tiktok.com/@someone", False),
        ("youtube.com/@someone/videos", False),
        ("t.me/somechannel", False),
        ("t.me/somechannel/41", True),
        ("desk.example/?p=1", True),
        ("instagram.com/p/AbC", True),
    ],
)
def test_which_links_name_one_item(link, is_item):
    assert names_one_item(canonical(link)) == is_item


@pytest.mark.parametrize(
    ("one", "other"), [("Mumbai", "मुंबई"), ("police", "పోలీస్"), ("Kazan", "Казань"), ("ladki", "लड़की")]
)
def test_a_word_sounds_alike_across_scripts(one, other):
    assert sound_forms(fold(one))[1] == sound_forms(fold(other))[1]


@pytest.mark.parametrize("spelling", ["2,000", "2.000", "2 000", "२०००", "٢٠٠٠"])
def test_a_number_has_one_form(spelling):
    assert [describe(spelling[start:end]).stem for start, end in word_spans(spelling)] == ["2000"]


@given(mixed, st.integers(8, 80))
def test_passages_are_bounded_and_lose_nothing(text, size):
    passages = split_passages(text, size)
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(width(passage) <= size for passage in passages)


@given(mixed)
def test_any_text_gives_words_with_ascii_forms(text):
    text = clean(text)
    for start, end in word_spans(text):
        word = describe(text[start:end])
        assert 0 <= start < end <= len(text) and (word.roman + word.skeleton).isascii()


@given(mixed)
def test_tracking_never_changes_a_link(path):
    for link in find_links(f"https://desk.example/{path.replace('#', '')}"):
        assert canonical(f"{link}{'&' if '?' in link else '?'}utm_source=x") == canonical(link)


@pytest.mark.parametrize("unit", ["a", "A ", "a.", "#", "ก", "中", "1,", "http://", "\u0301", "(@a) ", "a-"])
def test_the_longest_post_of_one_repeated_piece_is_quick(unit):
    started = time.process_time()
    text = unit * (100_000 // len(unit))
    find_links(text)
    for layout in post_layout(text):
        list(word_spans(layout.text))
    assert time.process_time() - started < 10  # Linear work takes a fraction of this, quadratic work minutes.
