import random
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from drawing import needs_fonts, saved, scene
from PIL import Image, ImageDraw, ImageOps
from support import ids, lines_of, run, same, write_jsonl

from dejacheck import Index
from dejacheck.engine.demo import SAMPLE
from dejacheck.eval.pictures import edits
from dejacheck.eval.pictures.screens import screenshot

pytestmark = needs_fonts

MESSAGE = "Banks will stay closed for ten days from Monday, so take out your cash now"


def rng(seed=0):
    return random.Random(seed)


def meme(seed, top, bottom):
    return edits.captioned(edits.captioned(scene(seed), rng(1), top), rng(0), bottom)


def with_logo(picture, size=130):
    draw = ImageDraw.Draw(picture := picture.copy())
    draw.rectangle((10, 10, 10 + size, 10 + size), "navy")
    for step in range(9):
        shapes = random.Random(step)
        draw.regular_polygon(
            (30 + shapes.randint(0, size - 40), 30 + shapes.randint(0, size - 40), 16),
            3 + step % 3,
            step * 20,
            "white",
        )
    return picture


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    pictures = {
        "flood": ("This photo shows the flood in Porto", [scene(20), edits.stamped(scene(1), rng(1))]),
        "fire": ("A wildfire has reached the old town", edits.framed(scene(2), rng())),
        "dam": ("The dam above the valley has burst", edits.beside(scene(3), scene(4), rng())),
        "logo": ("A station reported a ban on bicycles", with_logo(scene(5))),
        "meme": (None, meme(6, "THE MINISTER SOLD THE FOREST", "TO BUY A YACHT")),
        "chat": ("Viral rumour about the economy", screenshot(MESSAGE, rng(1))),
        "feed": ("Snow fell in the desert", screenshot("Look at this", rng(5), scene(7))),
        "black": ("A blackout hid the whole city", Image.new("RGB", (400, 300))),
    }
    with Index(tmp_path_factory.mktemp("shown")) as index:
        report = index.add(
            {
                "id": id,
                "claim": claim,
                "images": [saved(each) for each in (own if isinstance(own, list) else [own])],
            }
            for id, (claim, own) in pictures.items()
        )
        assert (report.added, report.warnings) == (len(pictures), [])
        yield index


@pytest.mark.parametrize("edit", edits.REPOSTS)
@pytest.mark.parametrize(("id", "seed"), [("flood", 1), ("fire", 2), ("dam", 4)])
def test_an_edited_copy_finds_its_fact_check(shown, id, seed, edit):
    answer = shown.search(images=edits.as_jpeg(edits.REPOSTS[edit](scene(seed), rng(seed)), 60))
    assert ids(answer) == [id] and answer.hits[0].why.picture.mirrored == (edit == "mirrored")
    assert answer.status == "checked" or edit == "captioned"


def test_why_gives_the_region_in_both_pictures(shown):
    collage = edits.beside(scene(30), scene(2), rng(5))
    [hit] = shown.search(images=[saved(scene(31)), saved(collage)]).hits
    match = hit.why.picture
    assert (match.post_image, match.image) == (1, hit.images[0])
    assert (
        0.4 < match.post_region.width < 0.55
        and 0.15 < match.region.top < 0.35
        and 0.6 < match.region.width < 0.95
    )


@pytest.mark.parametrize(
    "picture",
    [
        lambda: with_logo(scene(40)),
        lambda: edits.stamped(scene(41), rng()),
        lambda: edits.framed(scene(42), rng()),
        lambda: meme(6, "MY CAT WHEN IT RAINS", "ON A SUNDAY MORNING"),
        lambda: screenshot("Grandma's birthday lunch is on Sunday, so bring a cake and some chairs", rng(1)),
        lambda: screenshot("Look at this", rng(5), scene(43)),
    ],
    ids=["logo", "stamp", "frame", "template", "chat", "feed"],
)
def test_what_pictures_merely_share_is_no_match(shown, picture):
    answer = shown.search(images=saved(picture()), all=True)
    assert answer.status == "not_found" and not any(hit.why.picture for hit in answer.hits)


def test_the_same_meme_or_message_is_the_same(shown):
    assert same(
        shown.search(images=edits.as_jpeg(meme(6, "THE MINISTER SOLD THE FOREST", "TO BUY A YACHT"), 50))
    ) == ["meme"]
    assert same(shown.search(images=saved(screenshot(MESSAGE, rng(5))))) == ["chat"]
    [hit] = shown.search(MESSAGE).hits
    assert hit.id == "chat" and "ten days" in hit.why.picture_text
    assert not same(shown.search(images=saved(screenshot(MESSAGE.replace("ten", "three"), rng(1)))))
    assert not same(shown.search(images=saved(scene(6))))


@pytest.mark.parametrize(
    ("text", "match"),
    [
        ("wow", "same"),
        ("Terrible flood in Porto today", "same"),
        ("Inundação no Porto", "same"),
        ("This photo shows the flood in Lagos", "related"),
        ("Chennai under water, please pray", "related"),
        ("Soldiers burned this village last night and the media is silent", "related"),
        ("This is fake", "related"),
        ("This photo does not show the flood in Porto", "related"),
    ],
)
def test_the_same_photo_under_other_words(shown, text, match):
    hit = shown.search(text, images=saved(scene(1))).hits[0]
    assert (hit.id, hit.match, bool(hit.why.picture)) == ("flood", match, True)


@pytest.mark.parametrize("shade", ["black", "white"])
def test_a_blank_picture(shown, shade):
    answer = shown.search(images=saved(Image.new("RGB", (400, 300), shade)), all=True)
    assert (answer.status, answer.hits) == ("unreadable", ())


def test_filters_hold_for_pictures(shown):
    assert not shown.search(images=saved(scene(1)), lang="pl", all=True).hits


def test_a_bad_picture_costs_only_itself(index, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(edits.as_jpeg(scene(1))[:3000])
    (tmp_path / "huge.png").write_bytes(saved(Image.new("1", (12_000, 12_000))))
    (tmp_path / "drawing.svg").write_text("<svg/>")
    names = ["cut.jpg", "huge.png", "drawing.svg", "missing.png"]
    report = index.add(
        write_jsonl(
            tmp_path / "a.jsonl", [{"id": "owls", "claim": "Owls can read newspapers", "images": names}]
        )
    )
    assert [
        reason in warning
        for reason, warning in zip(
            ["damaged", "pixels", "not a JPEG", "No such file"], report.warnings, strict=True
        )
    ] == [True] * 4
    answer = index.search("Owls can read newspapers", images=tmp_path / "cut.jpg")
    assert same(answer) == ["owls"] and "cut.jpg was skipped" in answer.warnings[0]
    assert index.search(images=b"junk").status == "unreadable"


def test_the_index_keeps_its_own_copy_and_exports_it(index, tmp_path):
    (tmp_path / "a.png").write_bytes(saved(edits.captioned(scene(1), rng(), "THE RIVER TOOK THE TOWN")))
    source = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "images": ["a.png"]}])
    index.add(source)
    picture = (tmp_path / "a.png").read_bytes()
    (tmp_path / "a.png").unlink()
    assert index.add(source).unchanged == 1
    index.reindex()
    exported = run("export", "--index", index.location).stdout
    assert run("index", "-", "--index", tmp_path / "copy", stdin=exported).returncode == 0
    assert run("export", "--index", tmp_path / "copy").stdout == exported
    answers = [each.search(images=picture) for each in (index, Index(tmp_path / "copy"))]
    assert same(answers[0]) == ["a"] and answers[0].hits[0].why == answers[1].hits[0].why
    (tmp_path / "a.png").write_bytes(saved(scene(2)))
    assert index.add(source).updated == 1 and not index.search(images=picture).hits


def test_an_index_from_before_pictures_gains_them(index, tmp_path):
    (tmp_path / "a.png").write_bytes(saved(scene(1)))
    index.add({"id": "a", "claim": "Owls can read newspapers", "images": tmp_path / "a.png"})
    index.close()
    with sqlite3.connect(next(Path(index.location).glob("*/records.sqlite"))) as old:
        newer = "name GLOB '*_in_*' OR name GLOB '*_pictures' OR name = 'memos'"
        for (table,) in old.execute(
            f"SELECT name FROM sqlite_master WHERE type = 'table' AND ({newer})"
        ).fetchall():
            old.execute(f"DROP TABLE {table}")
        old.executescript(
            "DELETE FROM notes WHERE name IN ('fusion', 'picture model'); PRAGMA user_version = 0"
        )
    assert (
        same(index.search("Owls can read newspapers")) == ["a"]
        and not index.search(images=tmp_path / "a.png").hits
    )
    assert index.reindex() == [] and same(index.search(images=tmp_path / "a.png")) == ["a"]


def test_a_confirmed_posts_picture_leads_to_its_fact_check_and_stays_private(index):
    index.add({"id": "owls", "claim": "Owls can read newspapers"})
    index.add_posts({"id": "tip", "images": saved(scene(1)), "factchecks": ["owls"]})
    [hit] = index.search(images=saved(ImageOps.mirror(scene(1)))).hits
    assert (hit.match, hit.why.via_confirmed_post, hit.why.picture.image) == ("same", True, None)
    assert ids(index.search_posts({"claim": "A town", "images": saved(scene(1))})) == ["tip"]


def test_the_command(sample):
    result = run(
        "search", "--image", SAMPLE.parent / "pictures" / "tip.jpg", "--json", "--index", sample.location
    )
    [answer] = lines_of(result.stdout)
    assert (answer["status"], answer["hits"][0]["id"]) == ("checked", "shark-highway-en")
    assert "no such file" in run("search", "--image", "missing.png").stderr


def test_a_search_for_text_loads_no_picture_library(sample):
    program = (
        f"import sys, dejacheck; assert dejacheck.Index({sample.location!r}).search('a shark on a "
        "highway').hits;"
        "print({'cv2', 'rapidocr', 'PIL', 'torch', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
