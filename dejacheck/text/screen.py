"""Lines read from a picture to the prose that its author wrote."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from dejacheck.boxes import Line
from dejacheck.text import cues
from dejacheck.text.clean import normalise
from dejacheck.text.lexicon import lexicon
from dejacheck.text.passages import width
from dejacheck.text.spelling import fold, word_set
from dejacheck.text.words import describe, word_spans

# In other languages these count through their English gloss.
_APP_WORDS = word_set("""
    like likes liked comment comments share shares shared reply replies retweet retweets retweeted repost
    reposts quote quotes tweet tweets view views bookmark bookmarks follow following followers subscribe
    forwarded message messages type write send online typing seen today yesterday translate translation
    edited sponsored search home notifications twitter whatsapp facebook instagram telegram iphone android
    lte volte wifi am pm
    reenviado encaminhada encaminhado transféré weitergeleitet diteruskan inoltrato curtir gusta aime gefällt
""")
_APP_FILLERS = word_set("""
    a an and your for others many times last at more see all post web app hours hour hrs minutes min mins days
    ago now just k m h d g me j mir muchas veces com frequência
    jan feb mar apr may jun jul aug sep oct nov dec
""")
_CLOCK = r"\d{1,2}[:.]\d\d ?(?:[ap]\.? ?m\.?)?"
_STATUS = regex.compile(
    rf"(?:{_CLOCK}|\d+ ?%|\b[2-5]G\b\+?|\d[\d.,]* ?[kmhd]\b|\b[\w]\b|[\W_])+", regex.IGNORECASE
)
_SENT_AT = regex.compile(rf"(?<=[.!?।]) ?{_CLOCK}\W*$", regex.IGNORECASE)
_BYLINE = regex.compile(
    r"^.{0,40}?@\w{2,20} ?[·•.-] ?(?:\d+ ?\p{L}{1,3}|\p{L}{3} \d\d?|\d\d?/\d\d?/\d+)\W*$|^@\w+$"
)
_STAMP_WORDS = word_set("news fact check checked claim viral verdict rating true old altered missing context")
_UNSPACED_END = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}]$")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Arabic}\p{Hebrew}]")
_LATIN_RUN = regex.compile(r"(?<![\w#@/]|\w\.)\p{Latin}{5,80}\b(?!\.\w)")
_LONGEST_STATUS = 40
_TOP, _BAR_LINES, _LONGEST_TITLE = 0.04, 3, 28
_LONGEST_WORD = 20
_LONG_RUN = 14
_WORD_COST = 3.0


def authors_lines(lines: Sequence[Line], without_stamps: bool = False) -> list[Line]:
    """Without what the app adds: its clock, counts and buttons. A fact-checker's stamp can go too."""
    # Under a phone's clock comes the app's title bar, with the name of the chat.
    clocks = [
        box
        for text, box in lines
        if box.top < min(_TOP, 2 * box.height) and regex.match(_CLOCK, text) and is_the_apps(text)
    ]
    bar_end = max((box.bottom + _BAR_LINES * box.height for box in clocks), default=0.0)
    tidied = (
        Line(_SENT_AT.sub("", normalise(text)).strip(), box)
        for text, box in lines
        if box.top + box.height / 2 >= bar_end or width(text) > _LONGEST_TITLE
    )
    return [
        line for line in tidied if not (is_the_apps(line.text) or (without_stamps and is_stamp(line.text)))
    ]


def prose(lines: Sequence[Line]) -> str:
    """Wrapped lines are joined, and each block of them is one line."""
    return "\n".join(_LATIN_RUN.sub(lambda run: _unglued(run[0]), _joined(block)) for block in _blocks(lines))


def is_stamp(text: str) -> bool:
    words = [fold(text[start:end]) for start, end in word_spans(text)]
    verdicts = [bool(cues.DISMISSING.search(word) or cues.DEBUNKING.search(word)) for word in words]
    return len(words) <= 3 and all(
        is_verdict or describe(word).english in _STAMP_WORDS
        for word, is_verdict in zip(words, verdicts, strict=True)
    )


def is_the_apps(text: str) -> bool:
    if (
        not text
        or _BYLINE.match(text)
        or (len(text) <= _LONGEST_STATUS and _STATUS.fullmatch(text, timeout=1))
    ):
        return True
    surfaces = [text[start:end] for start, end in word_spans(text)]
    words = [
        {fold(surface), word.english} for surface in surfaces if not (word := describe(surface)).is_number
    ]
    is_marked = any(forms & _APP_WORDS for forms in words) or any(map(str.isdigit, text))
    return bool(words) and is_marked and all(forms & _APP_WORDS or forms & _APP_FILLERS for forms in words)


def _blocks(lines: Sequence[Line]) -> list[list[Line]]:
    blocks: list[list[Line]] = []
    for line in _in_reading_order(lines):
        block = next((block for block in reversed(blocks) if _follows(line, block[-1])), None)
        if block is None:
            blocks.append([line])
        else:
            block.append(line)
    return blocks


def _in_reading_order(lines: Sequence[Line]) -> Iterator[Line]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.box.top + line.box.bottom):
        if rows and _on_one_row(line, rows[-1][0]):
            rows[-1].append(line)
        else:
            rows.append([line])
    for row in rows:
        backwards = any(_RIGHT_TO_LEFT.search(line.text) for line in row)
        pieces = sorted(row, key=lambda line: line.box.left)
        runs = [[pieces[0]]]
        for piece in pieces[1:]:
            before = runs[-1][-1].box
            letter = before.width / len(runs[-1][-1].text)
            if piece.box.left - before.right < 2 * letter:
                runs[-1].append(piece)
            else:
                runs.append([piece])
        for run in runs[::-1] if backwards else runs:
            box = run[0].box._replace(right=run[-1].box.right)
            yield Line(" ".join(piece.text for piece in (run[::-1] if backwards else run)), box)


def _on_one_row(one: Line, other: Line) -> bool:
    offset = abs(one.box.top + one.box.bottom - other.box.top - other.box.bottom) / 2
    return offset < 0.4 * min(one.box.height, other.box.height)


def _follows(line: Line, above: Line) -> bool:
    height = max(line.box.height, above.box.height)
    overlaps = line.box.left < above.box.right and above.box.left < line.box.right
    return overlaps and line.box.top - above.box.bottom < 0.7 * height


def _joined(block: Sequence[Line]) -> str:
    widest = max(line.box.width for line in block)
    text = ""
    for line in block:
        # A line far shorter than its neighbours was ended by its author.
        ended = line.box.width < 0.35 * widest and not line.text.isupper()
        text += line.text + ("\n" if ended else "" if _UNSPACED_END.search(line.text) else " ")
    return text.strip()


def _cost(word: str) -> float:
    """Minus the logarithm of the word's frequency, in the language that uses it most."""
    rank = lexicon().rank(word)
    frequency = max(0.09 / rank if rank else 0, lexicon().frequency_abroad(word))
    is_fragment = len(word) <= 3 and frequency < (3e-3, 3e-4, 3e-5)[len(word) - 1]
    return math.inf if is_fragment or not frequency else _WORD_COST - math.log(frequency)


@lru_cache(10_000)
def _unglued(run: str) -> str:
    """Tight lettering loses its spaces. A run that is no known word is cut into the likeliest known ones."""
    folded = run.lower()
    is_name = run.istitle() and len(run) < _LONG_RUN
    if is_name or len(folded) != len(run) or _cost(folded) < math.inf or lexicon().glosses(folded):
        return run
    best: list[tuple[float, list[str]]] = [(0.0, [])]
    for end in range(1, len(run) + 1):
        cost, start = min(
            (best[start][0] + _cost(folded[start:end]), start)
            for start in range(max(end - _LONGEST_WORD, 0), end)
        )
        best.append((cost, [*best[start][1], run[start:end]]))
    cost, words = best[-1]
    # Any long word falls into short ones somehow. Real words are few and common for their letters.
    return (
        " ".join(words) if cost < (2.4 if len(run) < _LONG_RUN else 3.3) * len(run) + 2 * _WORD_COST else run
    )
