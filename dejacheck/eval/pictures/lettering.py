"""Draws wrapped text in any script, with the Noto fonts."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby

import regex
from PIL import ImageDraw, ImageFont

from dejacheck.errors import InputError

Colour = str | tuple[int, int, int]

_FONTS = {
    **{
        script: f"NotoSans{script}-{{}}.ttf"
        for script in ("Devanagari", "Arabic", "Thai", "Bengali", "Tamil", "Gurmukhi", "Hebrew", "Georgian")
    },
    **dict.fromkeys(("Hangul", "Han", "Hiragana", "Katakana"), "NotoSansCJK-{}.ttc"),
}
_PLAIN = "NotoSans-{}.ttf"
_RUN = regex.compile(
    "|".join([*(rf"(?P<{name}>[\p{{scx={name}}}--\p{{scx=Latin}}]+)" for name in _FONTS), r"(?s:.)"]),
    regex.V1,
)
_UNDRAWABLE = regex.compile(r"[\p{So}\p{Sk}\p{Cf}\p{Co}\p{Cn}\p{Variation_Selector}]")
_PIECE = regex.compile(r"(?:(?=[\p{Thai}\p{Han}])[เแโใไ]?\X[ะาำ]?|[^\s\p{Thai}\p{Han}]{1,28}) ?")


@cache
def _font(pattern: str, size: int, bold: bool) -> ImageFont.FreeTypeFont:
    name = pattern.format("Bold" if bold else "Regular")
    try:
        return ImageFont.truetype(name, size)
    except OSError:
        raise InputError(f"The font {name} is missing: apt install fonts-noto-core fonts-noto-cjk") from None


class Pen:
    def __init__(self, size: int, colour: Colour = "black", bold: bool = False, outline: int = 0) -> None:
        self._size, self._colour, self._bold, self._outline = size, colour, bold, outline
        self.line_height = round(size * 1.4)

    def length(self, text: str) -> float:
        return sum(font.getlength(run) for run, font in self._runs(text))

    def wrap(self, text: str, width: float) -> list[str]:
        lines = []
        for paragraph in _UNDRAWABLE.sub("", text).splitlines():
            line, used = "", 0.0
            for piece in _PIECE.findall(" ".join(paragraph.split())):
                if line and used + self.length(piece.rstrip()) > width:
                    lines.append(line)
                    line, used = "", 0.0
                line, used = line + piece, used + self.length(piece)
            lines.append(line)
        return [line.strip() for line in lines if line.strip()]

    def write(
        self,
        draw: ImageDraw.ImageDraw,
        lines: list[str],
        left: float,
        top: float,
        width: float,
        centred: bool = False,
    ) -> None:
        for number, line in enumerate(lines):
            backwards = bool(regex.search(r"[\p{Arabic}\p{Hebrew}]", line))
            spare = width - self.length(line)
            at = left + (spare / 2 if centred else spare * backwards)
            pieces = line.split(" ")[::-1] if backwards else [line]
            for piece in pieces:
                runs = list(self._runs(piece))
                for run, font in runs[::-1] if backwards else runs:
                    baseline = top + number * self.line_height + self._size * 1.05
                    draw.text(
                        (at, baseline),
                        run,
                        self._colour,
                        font,
                        "ls",
                        stroke_width=self._outline,
                        stroke_fill="black",
                    )
                    at += font.getlength(run)
                at += self.length(" ")

    def _runs(self, text: str) -> Iterator[tuple[str, ImageFont.FreeTypeFont]]:
        for script, matches in groupby(_RUN.finditer(text), key=lambda match: match.lastgroup):
            font = _font(_FONTS.get(script or "", _PLAIN), self._size, self._bold)
            yield "".join(match[0] for match in matches), font
