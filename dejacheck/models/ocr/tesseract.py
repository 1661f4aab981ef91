"""Tesseract as a recogniser of single lines, through its own command."""

import csv
import io
import logging
import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

from dejacheck.arrays import Array
from dejacheck.models.ocr.paddle import Read
from dejacheck.models.sessions import cores, on_cores
from dejacheck.pictures.pixels import grey

_SECONDS = 60
_LINES_WORTH_A_PROCESS = 3
# The table has the confidences. It cuts Thai and Korean words into letters, so the text comes from the other.
_SWITCHES = ("tessedit_create_tsv=1", "tessedit_create_txt=1", "tessedit_do_invert=0")
_LINE_MODE = ("--psm", "7", "--dpi", "300", *(part for switch in _SWITCHES for part in ("-c", switch)))

log = logging.getLogger(__name__)


@cache
def installed_languages() -> frozenset[str]:
    if not shutil.which("tesseract"):
        return frozenset()
    return frozenset((_run("--list-langs") or "").splitlines()[1:])


class Tesseract:
    def __init__(self, languages: str) -> None:
        # Without the switch these come spaced out letter by letter; with it, Arabic loses spaces.
        by_gaps = languages.startswith(("tha", "kor", "khm", "mya"))
        self._options = ("-l", languages, "-c", f"preserve_interword_spaces={by_gaps:d}", *_LINE_MODE)

    def __call__(self, strips: Sequence[Array]) -> list[Read]:
        size = max(-(-len(strips) // cores()), _LINES_WORTH_A_PROCESS)
        shares = [strips[start : start + size] for start in range(0, len(strips), size)]
        return [read for reads in on_cores(self._read, shares) for read in reads]

    def _read(self, strips: Sequence[Array]) -> list[Read]:
        first, *rest = map(_dark_on_light, strips)
        pages = io.BytesIO()
        first.save(pages, "TIFF", save_all=True, append_images=rest)
        with TemporaryDirectory() as scratch:
            output = Path(scratch, "lines")
            if _run("stdin", str(output), *self._options, given=pages.getvalue()) is None:
                return [Read("", 0.0)] * len(strips)
            texts, table = (output.with_suffix(kind).read_text("utf-8") for kind in (".txt", ".tsv"))
        confidences: dict[int, list[float]] = defaultdict(list)
        for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            confidences[int(row["page_num"])] += [float(row["conf"]) / 100] * len((row["text"] or "").strip())
        return [
            Read(" ".join(text.split()), fmean(confidences[page] or [0]))
            for page, text in enumerate((texts.split("\f") + [""] * len(strips))[: len(strips)], 1)
        ]


def _dark_on_light(strip: Array) -> Image.Image:
    shades = grey(np.ascontiguousarray(strip))
    ground = np.median(shades[[0, -1]])
    if shades.mean() > ground:
        shades, ground = 255 - shades, 255 - ground
    return ImageOps.expand(Image.fromarray(shades), 10, int(ground))


def _run(*arguments: str, given: bytes = b"") -> str | None:
    try:
        return subprocess.run(
            ["tesseract", *arguments],
            input=given,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Its own threads slow it down.
        ).stdout.decode()
    except (OSError, subprocess.SubprocessError) as error:
        log.warning("Tesseract failed: %s", error)
        return None
