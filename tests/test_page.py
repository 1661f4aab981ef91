"""The page, in Chromium. With DEJACHECK_SCREENSHOTS set to a folder, it saves what it sees there."""

import base64
import os
import shutil
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright
from support import serving

from dejacheck import Index
from dejacheck.engine.demo import SAMPLE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LEMON = "Drinking hot water with lemon cures cancer"
TIP = SAMPLE.parent / "pictures" / "tip.jpg"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Also fails the test if the page throws, breaks its content policy, or asks another host for
    anything."""
    faults, contexts = [], []

    def opened(url, **options):
        options = {
            "viewport": {"width": 980, "height": 900},
            "permissions": ["clipboard-read", "clipboard-write"],
        } | options
        contexts.append(context := browser.new_context(**options))
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on(
            "request",
            lambda request: (
                "://127.0.0.1:" in request.url
                or request.url.startswith("data:")
                or faults.append(request.url)
            ),
        )
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def keep(page, name):
    if folder := os.environ.get("DEJACHECK_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def ask(page, text, answer):
    page.locator("#text").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator("#verdict h2")).to_have_text(answer)


def test_by_keyboard_from_typing_to_a_copied_reply(served, visit):
    page = visit(served.url)
    page.keyboard.type(f"{LEMON}\n")
    expect(page.locator("#verdict")).to_contain_text("Already checked")
    expect(page.locator("#verdict")).to_contain_text("61 fact-checks, last updated")
    expect(page.locator("#hits li")).to_contain_text(
        "Verificador de Ejemplo · verificador.example · 2019-05-21 · Spanish"
    )
    assert "limón" in page.locator("#hits h3 mark").all_inner_texts()
    keep(page, "text")
    for _ in range(7):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#hits li")).to_contain_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()").endswith(
        "Falso\nhttps://verificador.example/2019/lemon-cancer"
    )
    page.keyboard.press("/")
    expect(page.locator("#text")).to_be_focused()


def test_each_kind_of_answer_and_a_filter(served, visit):
    page = visit(served.url)
    ask(page, "Hot water with lemon does not cure cancer", "Possibly related")
    expect(page.locator("#hits")).to_contain_text("The post denies this claim")
    ask(page, "https://social.example/posts/1", "Could not be read")
    ask(page, LEMON, "Already checked")
    page.get_by_text("Filters").click()
    page.get_by_label("Language").select_option("de")
    expect(page.locator("#verdict h2")).to_have_text("Nothing found")
    expect(page.locator("#verdict")).to_contain_text("with your filters")


def test_verifying_quotes_both_sides(served, visit):
    page = visit(served.url)
    page.locator("#text").fill("NASA has confirmed that Earth will go dark for 60 days in November.")
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("#verdict h2")).to_have_text("Unverified")
    expect(page.locator("#verdict mark")).to_have_text(["60", "15"])
    expect(page.locator("#hits li").first).to_contain_text("15 days in November")
    keep(page, "verify")


@pytest.mark.parametrize("event", ["paste", "drop"])
def test_a_screenshot_shows_both_pictures_with_the_shared_region(served, visit, event):
    page = visit(served.url)
    page.evaluate(
        """([event, data]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new
            File([Uint8Array.from(atob(data), (each) =>
            each.charCodeAt(0))], "tip.jpg", {type: "image/jpeg"}));
            const options = {bubbles: true, clipboardData: transfer, dataTransfer: transfer};
            document.body.dispatchEvent(new (event === "paste" ? ClipboardEvent : DragEvent)(event, options));
        }""",
        [event, base64.b64encode(TIP.read_bytes()).decode()],
    )
    expect(page.locator("#verdict .quote")).to_have_text("Look at this!")
    expect(page.locator(".pictures img").last).to_have_js_property("naturalWidth", 640)
    picture, region = (page.locator(f".pictures {part}").first.bounding_box() for part in ("img", ".region"))
    assert (
        0.25
        < (region["y"] - picture["y"]) / picture["height"]
        < 0.4
        < region["height"] / picture["height"]
        < 0.6
    )
    keep(page, "picture")


def test_feedback_asks_for_the_token_once(served, visit):
    page = visit(served.url)
    ask(page, LEMON, "Already checked")
    page.get_by_role("button", name="Not the same").click()
    page.get_by_label("Token", exact=True).fill(served.token)
    page.keyboard.press("Enter")
    expect(page.locator("#hits")).to_contain_text("Stored")
    page = visit(f"{served.url}/#token={served.token}")
    ask(page, LEMON, "Possibly related")
    page.get_by_role("button", name="Same claim").click()
    expect(page.locator("#hits")).to_contain_text("Stored")
    assert "token" not in page.url and [
        post.factchecks for post in Index(served.location).export_posts()
    ] == [("lemon-cancer-es",)]
    page.get_by_role("button", name="Erase the post").click()
    expect(page.locator("#hits")).to_contain_text("Erased")


def test_a_sheet_is_grouped_and_downloaded(served, visit, tmp_path):
    (tmp_path / "tips.csv").write_text(
        f"Message\n{LEMON}\nOwls can read newspapers\nOwls can read newspapers!\n"
    )
    page = visit(served.url)
    page.get_by_role("button", name="Sheet of tips").click()
    page.get_by_label("A table of tips").set_input_files(tmp_path / "tips.csv")
    page.get_by_role("button", name="Search and group").click()
    expect(page.locator("#job h2")).to_have_text("3 tips in 2 groups, 1 not checked")
    expect(page.locator("#groups li").first).to_contain_text("2 tips Not checked")
    keep(page, "sheet")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download Excel").click()
    download.value.save_as(tmp_path / "results.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "results.xlsx").active["D"]][1:] == [
        "checked",
        "not_found",
        "not_found",
    ]


def test_right_to_left_on_a_dark_phone(served, visit):
    claim = next(check.claim for check in Index(served.location).export() if check.lang == "ar")
    page = visit(served.url, viewport={"width": 360, "height": 740}, color_scheme="dark", is_mobile=True)
    ask(page, claim, "Already checked")
    for part in ("#text", "#hits h3"):
        expect(page.locator(part).first).to_have_css("direction", "rtl")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 24)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    keep(page, "phone")


def test_a_records_markup_and_links_do_not_run(served, visit):
    markup = "<img src=x onerror='window.ran=1'>"
    record = {
        "claim": f"Zebras knit warm socks {markup}",
        "url": "javascript:window.ran=1",
        **dict.fromkeys(("title", "publisher", "rating", "lang"), markup),
    }
    served.post("/v1/factchecks", json={"factchecks": [record]}, headers=served.owner).raise_for_status()
    page = visit(served.url)
    ask(page, record["claim"], "Already checked")
    expect(page.locator("#hits h3")).to_have_text(record["claim"])
    assert page.locator("#hits img, #hits a").count() == 0 and page.evaluate("window.ran") is None


def test_an_empty_index_says_how_to_fill_it(visit, tmp_path):
    with serving("--index", tmp_path / "none", XDG_DATA_HOME=str(tmp_path)) as client:
        page = visit(client.url)
        expect(page.locator("#empty")).to_be_visible()
        expect(page.locator("#empty")).to_contain_text("dejacheck pull datacommons")
