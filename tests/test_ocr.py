import hashlib
import random

import numpy as np
import pytest
from drawing import card, needs_fonts, saved
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from support import same

from dejacheck import Index
from dejacheck.boxes import Box, Line
from dejacheck.eval.pictures.edits import crossed_out
from dejacheck.eval.pictures.screens import screenshot
from dejacheck.models.ocr import paddle, scripts
from dejacheck.models.ocr.tesseract import installed_languages
from dejacheck.text.screen import authors_lines, prose

pytestmark = needs_fonts

CLAIM = "The mayor closed the old bridge to sell its steel"
OTHER_SCRIPTS = {
    "hin": "सरकार ने सभी बैंकों को दस दिन बंद रखने का आदेश दिया",
    "ara": "الحكومة تمنع بيع الخبز بعد الساعة الثامنة مساء",
    "rus": "В столице запретили продажу хлеба после восьми вечера",
    "ben": "সরকার আগামী মাস থেকে সব স্কুল বন্ধ রাখার ঘোষণা দিয়েছে",
    "tam": "அடுத்த மாதம் முதல் அனைத்து பள்ளிகளும் மூடப்படும்",
    "tha": "รัฐบาลประกาศปิดโรงเรียนทั่วประเทศตั้งแต่เดือนหน้า",
    "kor": "정부가 내년부터 모든 국민에게 백만 원을 지급한다",
    "": "政府宣布明年起向所有居民发放一万元补贴",
}


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("claims")) as index:
        index.add(
            [
                {"id": "bridge", "claim": CLAIM},
                *({"id": f"in-{name}", "claim": text} for name, text in OTHER_SCRIPTS.items()),
            ]
        )
        index.add({"id": "app", "claim": "A forwarded message says that 4G shares likes and reposts"})
        yield index


def rotated_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(card(CLAIM).transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)


def struck_through():
    picture = card(CLAIM, 26)
    ImageDraw.Draw(picture).line((30, 152, 720, 152), "red", 3)
    return saved(picture)


FORMS = {
    "palette": lambda: saved(card(CLAIM).convert("P")),
    "dark on nothing": lambda: saved(card(CLAIM, mode="RGBA", ground=(0, 0, 0, 0))),
    "light on nothing": lambda: saved(card(CLAIM, mode="RGBA", ink="white", ground=(255, 255, 255, 0))),
    "cmyk": lambda: saved(card(CLAIM).convert("CMYK"), "JPEG"),
    "webp": lambda: saved(card(CLAIM), "WEBP"),
    "exif": rotated_by_exif,
    "turned": lambda: saved(card(CLAIM, 26).transpose(Image.Transpose.ROTATE_90)),
    "upside down": lambda: saved(card(CLAIM, 26).transpose(Image.Transpose.ROTATE_180)),
    "run together": lambda: saved(card("THEMAYORCLOSEDTHE OLDBRIDGETOSELLITSSTEEL", 26)),
    "tiny": lambda: saved(card(CLAIM, 11, (2560, 1440))),
    "crossed out": lambda: saved(crossed_out(card(CLAIM, 26, (760, 240)), random.Random(1))),
    "struck through": struck_through,
    "chat": lambda: saved(screenshot(CLAIM, random.Random(1))),
    "feed": lambda: saved(screenshot(CLAIM, random.Random(5))),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_claim_in_a_picture_is_found(claims, form):
    answer = claims.search(images=FORMS[form]())
    assert [hit.id for hit in answer.hits] == ["bridge"], answer.picture_texts
    assert answer.status == "checked" or form == "crossed out"


@pytest.mark.parametrize("language", OTHER_SCRIPTS)
def test_other_scripts_are_read_with_no_flag(claims, language):
    if language and language not in installed_languages():
        pytest.skip(f"needs tesseract-ocr-{language}")
    answer = claims.search(images=saved(screenshot(OTHER_SCRIPTS[language], random.Random(2))))
    assert (answer.hits[0].id, answer.warnings) == (f"in-{language}", ())


def test_text_that_nothing_can_read_says_what_to_install(claims, monkeypatch, tmp_path):
    monkeypatch.setattr(scripts, "installed_languages", frozenset)
    monkeypatch.setattr(scripts, "cache_folder", lambda: tmp_path)
    answer = claims.search(images=saved(screenshot(OTHER_SCRIPTS["hin"], random.Random(2))))
    assert (
        answer.status == "unreadable"
        and "tesseract-ocr" in answer.warnings[0]
        and "hin for Devanagari" in answer.warnings[0]
    )


@pytest.mark.parametrize("intact", [True, False])
def test_a_downloaded_recogniser_is_checked_and_loaded(monkeypatch, tmp_path, site, intact):
    """The bundled recogniser stands in for that of another script."""
    listed_for, asked = scripts.InferSession.get_model_url, []

    def served_here(wanted):
        asked.append(listed_for(wanted)["model_dir"])
        return {
            "model_dir": f"{site.url}/model",
            "SHA256": hashlib.sha256(paddle.RECOGNISER.read_bytes()).hexdigest(),
        }

    site.routes["/model"] = paddle.RECOGNISER.read_bytes() if intact else b"cut short"
    monkeypatch.setattr(scripts.InferSession, "get_model_url", served_here)
    monkeypatch.setattr(scripts, "installed_languages", frozenset)
    monkeypatch.setattr(scripts, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(scripts, "is_offline_mode", lambda: False)
    monkeypatch.delenv("DEJACHECK_OCR_DOWNLOADS")
    assert scripts.download_missing() == intact
    assert len(set(asked)) == (7 if intact else 1) and not scripts.download_missing()
    for script in scripts.SCRIPTS[:2]:
        recognise = script.recogniser(with_latin=True)
        assert (
            recognise([np.asarray(card("bridge", 30).crop((30, 130, 160, 178)))])[0].text == "bridge"
            if intact
            else not recognise
        )


def test_a_caption_can_disown_its_picture(claims):
    picture = saved(card(CLAIM))
    assert same(claims.search("Have you seen this?", images=picture)) == ["bridge"]
    for caption in ("This is fake", "The mayor did not close the old bridge"):
        [hit] = claims.search(caption, images=picture).hits
        assert (hit.match, hit.stance) == ("related", "denies")


def test_the_apps_words_are_dropped():
    texts = [
        "9:41",
        "LTE 87%",
        "Forwarded many times",
        "Daily @daily · 3h",
        "1,204 Retweets 3.4K Likes",
        "Me gusta",
        "Banks close at 12:30 today",
        "Stay home. 10:32 PM",
    ]
    lines = [Line(text, Box(0, at / 10, 1, at / 10 + 0.02)) for at, text in enumerate(texts)]
    assert prose(authors_lines(lines)) == "Banks close at 12:30 today\nStay home."


edges = st.floats(0, 1)


@given(
    st.lists(st.builds(Line, st.text(max_size=30), st.builds(Box, edges, edges, edges, edges)), max_size=6)
)
def test_joining_lines_loses_no_letter(lines):
    kept = authors_lines(lines)
    assert sorted("".join(prose(kept).split())) == sorted(
        "".join("".join(line.text for line in kept).split())
    )
