"""Photos as fact-checkers publish them, and as readers repost them."""

import io
import random
from collections.abc import Callable

from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from dejacheck.eval.pictures.lettering import Pen
from dejacheck.eval.pictures.screens import screenshot

Edit = Callable[[Image.Image, random.Random], Image.Image]

_CAPTIONS = (
    "SHARE BEFORE THEY DELETE IT",
    "You will not believe this",
    "This just happened",
    "WOW LOOK AT THIS",
)


def as_jpeg(picture: Image.Image, quality: int = 85) -> bytes:
    buffer = io.BytesIO()
    picture.convert("RGB").save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def stamped(photo: Image.Image, rng: random.Random) -> Image.Image:
    pen = Pen(round(min(photo.size) * rng.uniform(0.14, 0.22)), "#e01010", bold=True)
    word = rng.choice(("FAKE", "FALSE", "HOAX"))
    stamp = Image.new("RGBA", (round(pen.length(word)) + pen.line_height // 2, pen.line_height))
    draw = ImageDraw.Draw(stamp)
    draw.rectangle(
        (0, 0, stamp.width - 1, stamp.height - 1), outline="#e01010", width=pen.line_height // 14 + 1
    )
    pen.write(draw, [word], 0, 0, stamp.width, centred=True)
    stamp = stamp.rotate(rng.uniform(-25, 25), Image.Resampling.BICUBIC, expand=True)
    photo = photo.copy()
    place = [
        round((whole - part) * rng.uniform(0.2, 0.8))
        for whole, part in zip(photo.size, stamp.size, strict=True)
    ]
    photo.paste(stamp, (place[0], place[1]), stamp)
    return photo


def framed(photo: Image.Image, rng: random.Random) -> Image.Image:
    """In a publisher's card, which is the same for every photo."""
    card = Image.new("RGB", (1000, 750), rng.choice(("#12305c", "#f4c20d", "#f2f2f2")))
    draw = ImageDraw.Draw(card)
    draw.rectangle((0, 0, 1000, 110), "#b01818")
    draw.regular_polygon((70, 55, 42), 6, fill="white")
    draw.line((48, 55, 64, 75, 94, 35), "#b01818", 9)
    Pen(60, "white", bold=True).write(draw, ["FACT CHECK"], 135, 12, 800)
    shown = ImageOps.contain(photo, (rng.randint(700, 900), rng.randint(480, 580)))
    card.paste(shown, ((1000 - shown.width) // 2, 110 + (640 - shown.height) // 2))
    return card


def beside(photo: Image.Image, other: Image.Image, rng: random.Random) -> Image.Image:
    parts = [
        each.resize((round(each.width * 450 / each.height), 450)) for each in rng.sample([photo, other], 2)
    ]
    gap = rng.choice((0, 12))
    collage = Image.new("RGB", (parts[0].width + gap + parts[1].width, 450), "white")
    collage.paste(parts[0], (0, 0))
    collage.paste(parts[1], (parts[0].width + gap, 0))
    return collage


def cropped(photo: Image.Image, rng: random.Random) -> Image.Image:
    width, height = (round(side * rng.uniform(0.6, 0.9)) for side in photo.size)
    left, top = rng.randint(0, photo.width - width), rng.randint(0, photo.height - height)
    return photo.crop((left, top, left + width, top + height))


def mirrored(photo: Image.Image, rng: random.Random) -> Image.Image:
    return ImageOps.mirror(photo)


def captioned(photo: Image.Image, rng: random.Random, caption: str = "") -> Image.Image:
    photo = photo.copy()
    pen = Pen(max(photo.width // 15, 10), "white", bold=True, outline=2)
    lines = pen.wrap(caption or rng.choice(_CAPTIONS), photo.width * 0.94)
    top = rng.choice((4, photo.height - len(lines) * pen.line_height - 4))
    pen.write(ImageDraw.Draw(photo), lines, 0, top, photo.width, centred=True)
    return photo


def screenshotted(photo: Image.Image, rng: random.Random) -> Image.Image:
    return screenshot(rng.choice(_CAPTIONS).capitalize(), rng, photo)


def crossed_out(picture: Image.Image, rng: random.Random) -> Image.Image:
    picture = picture.copy()
    draw, thickness = ImageDraw.Draw(picture), max(round(min(picture.size) * rng.uniform(0.008, 0.016)), 2)
    draw.line((0, 0, *picture.size), "#e81010", thickness)
    draw.line((0, picture.height, picture.width, 0), "#e81010", thickness)
    return picture


REPOSTS: dict[str, Edit] = {
    "cropped": cropped,
    "mirrored": mirrored,
    "captioned": captioned,
    "screenshotted": screenshotted,
}


def published(photo: Image.Image, other: Image.Image, rng: random.Random) -> tuple[str, bytes]:
    """One of a fact-checker's three ways, and its name. `other` is a photo to put beside it."""
    way = rng.choice(("stamped", "framed", "beside"))
    picture = (
        beside(photo, other, rng)
        if way == "beside"
        else (stamped if way == "stamped" else framed)(photo, rng)
    )
    return way, as_jpeg(picture)


def reposted(photo: Image.Image, rng: random.Random) -> tuple[str, bytes]:
    """One or two of a reader's edits, then a change of size, tone and quality."""
    names = sorted(rng.sample(list(REPOSTS), rng.choice((1, 2))), key=list(REPOSTS).index)
    for name in names:
        photo = REPOSTS[name](photo, rng)
    photo = ImageEnhance.Brightness(ImageOps.scale(photo, rng.uniform(0.7, 1.1))).enhance(
        rng.uniform(0.85, 1.15)
    )
    return "+".join(names), as_jpeg(photo, rng.randint(45, 85))
