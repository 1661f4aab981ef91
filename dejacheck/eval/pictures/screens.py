"""A post as a phone shows it, in a chat or in a feed."""

import random
from typing import NamedTuple

from PIL import Image, ImageDraw

from dejacheck.eval.pictures.lettering import Pen

_WIDTH, _LEAST_HEIGHT = 1080, 1920
_GROUPS = ("Family", "Neighbours", "Class of 98", "Office friends")
_ACCOUNTS = ("Daily Updates", "City Watch", "Morning Digest", "Voice Online")


class _Theme(NamedTuple):
    ground: str
    bar: str
    bubble: str
    ink: str
    faint: str


_THEMES = (
    _Theme("#ece5dd", "#075e54", "#ffffff", "#111111", "#777777"),
    _Theme("#0b141a", "#202c33", "#202c33", "#e9edef", "#8696a0"),
    _Theme("#ffffff", "#1d4f91", "#ffffff", "#0f1419", "#536471"),
    _Theme("#000000", "#16181c", "#000000", "#e7e9ea", "#71767b"),
)


def screenshot(text: str, rng: random.Random, photo: Image.Image | None = None) -> Image.Image:
    """The screen grows with a long text, as a scrolling screenshot does."""
    theme = rng.choice(_THEMES)
    is_chat = theme.bubble != theme.ground
    pen, faint, light = Pen(rng.randint(38, 46), theme.ink), Pen(32, theme.faint), Pen(38, "white")
    left, width, top = 70, 860 if is_chat else 940, rng.randint(380, 520)
    lines = pen.wrap(text, width)
    photo_height = min(round(width * photo.height / photo.width), 1200) if photo else 0
    bottom = top + len(lines) * pen.line_height + photo_height + 30
    screen = Image.new("RGB", (_WIDTH, max(_LEAST_HEIGHT, bottom + 320)), theme.ground)
    draw = ImageDraw.Draw(screen)

    def label(with_pen: Pen, words: str, across: int, down: int) -> None:
        with_pen.write(draw, [words], across, down, width)

    draw.rectangle((0, 0, _WIDTH, 220), theme.bar)
    label(light, _clock(rng), 40, 10)
    label(light, f"4G  {rng.randint(5, 99)}%", 860, 10)
    draw.ellipse((40, 100, 140, 200), "#b0b8c0")
    draw.rounded_rectangle((left - 30, top - 90, left + width + 30, bottom + 60), 24, theme.bubble)
    if is_chat:
        label(light, rng.choice(_GROUPS), 170, 95)
        label(Pen(28, "white"), "online", 170, 155)
        label(faint, rng.choice(("Forwarded", "Forwarded many times")), left, top - 70)
        label(faint, _clock(rng), left + width - 90, bottom)
        draw.rounded_rectangle((30, screen.height - 150, 900, screen.height - 40), 55, theme.bubble)
        label(faint, "Type a message", 130, screen.height - 120)
    else:
        account = rng.choice(_ACCOUNTS)
        label(light, "Post", 170, 120)
        label(faint, f"{account} @{account.replace(' ', '').lower()} · {rng.randint(1, 23)}h", left, top - 80)
        counts = (
            f"{rng.randint(2, 999)} Reposts   {rng.randint(2, 99)} Quotes   {rng.randint(10, 99) / 10}K Likes"
        )
        label(faint, counts, left, bottom + 30)
        label(faint, "Like          Reply          Share", left, bottom + 130)
    pen.write(draw, lines, left, top, width)
    if photo:
        shown = photo.resize((round(photo_height * photo.width / photo.height), photo_height))
        screen.paste(shown, (left, bottom - photo_height - 10))
    scale = rng.choice((1, 1, 2 / 3))
    return screen.resize((round(screen.width * scale), round(screen.height * scale)))


def _clock(rng: random.Random) -> str:
    return f"{rng.randint(1, 23)}:{rng.randint(0, 59):02}"
