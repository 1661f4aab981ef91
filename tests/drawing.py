"""Pictures drawn from a seed: a town under hills, with enough detail to stand in for a photo."""

import io
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from dejacheck import InputError
from dejacheck.eval.pictures.lettering import Pen

WIDTH, HEIGHT = 640, 440


def scene(seed):
    rng = random.Random(seed)

    def colour(low=20, high=235):
        return tuple(rng.randint(low, high) for _ in range(3))

    sky = np.linspace(colour(70, 200), colour(170, 250), HEIGHT)[:, None].repeat(WIDTH, axis=1)
    picture = Image.fromarray(sky.astype(np.uint8))
    draw = ImageDraw.Draw(picture)
    for _ in range(14):
        x, y = rng.randint(0, WIDTH), rng.randint(0, 120)
        draw.ellipse((x, y, x + rng.randint(40, 130), y + rng.randint(12, 34)), colour(190, 255))
    for level in (120, 180, 260):
        ridge = [(x, level + rng.randint(-35, 35)) for x in range(0, WIDTH + 40, 40)]
        draw.polygon([*ridge, (WIDTH, HEIGHT), (0, HEIGHT)], colour(40, 170))
    for ground in sorted(rng.randint(200, HEIGHT) for _ in range(70)):
        x, size = rng.randint(-20, WIDTH), rng.randint(10, 14 + (ground - 170) // 6)
        if rng.random() < 0.5:
            draw.line((x, ground, x, ground - size), (70, 45, 25), 3)
            for _ in range(6):
                centre = x + rng.randint(-size, size) // 2, ground - size - rng.randint(0, size)
                draw.circle(
                    centre, rng.randint(3, 3 + size // 3), (rng.randint(10, 90), rng.randint(70, 170), 40)
                )
            continue
        top = ground - rng.randint(size, 2 * size)
        draw.rectangle((x, top, x + size * 1.4, ground), colour(110, 250))
        draw.polygon(
            [(x - 3, top), (x + rng.randint(0, size), top - size * 0.6), (x + size * 1.4 + 3, top)],
            colour(30, 150),
        )
        for _ in range(3):
            left, high = x + rng.randint(1, size), rng.randint(top + 1, ground - 6)
            draw.rectangle((left, high, left + size // 5, high + size // 4), colour(10, 80))
    grain = np.random.default_rng(seed).normal(0, 14, (HEIGHT // 8, WIDTH // 8)).astype(np.float32)
    shade = (
        np.asarray(Image.fromarray(grain).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))[..., None] / 2
    )
    softened = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.6)))
    return Image.fromarray(np.clip(softened + shade, 0, 255).astype(np.uint8))


def card(text, size=34, canvas=(800, 400), ink="black", ground="white", mode="RGB"):
    picture = Image.new(mode, canvas, ground)
    pen, width = Pen(size, ink), min(canvas[0] - 80, 700)
    pen.write(ImageDraw.Draw(picture), pen.wrap(text, width), 40, canvas[1] // 3, width)
    return picture


def saved(picture, kind="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def _has_fonts():
    try:
        return Pen(10).length("a한") > 0
    except InputError:
        return False


needs_fonts = pytest.mark.skipif(not _has_fonts(), reason="needs fonts-noto-core and fonts-noto-cjk")
