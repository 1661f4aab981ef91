"""The posts that a command is given, one or a file of them."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from dejacheck.cli.batches import tips_in
from dejacheck.cli.console import say
from dejacheck.errors import InputError
from dejacheck.progress import Progress, in_batches
from dejacheck.records import MAX_POST_CHARS, Answer, FactCheck, Post, parse
from dejacheck.sources.access import is_web_address
from dejacheck.sources.items import Problem
from dejacheck.sources.tip_files import Tip, TipFile

if TYPE_CHECKING:
    from dejacheck.engine.index import Index

_LINES_AT_ONCE = 64

Result = TypeVar("Result")
PostText = Annotated[
    list[str] | None, typer.Argument(metavar="[TEXT]", help="The post. Default: read stdin.")
]
Images = Annotated[
    list[str] | None,
    typer.Option("--image", metavar="FILE", help="A picture of the post, or its address. Repeatable."),
]
Batch = Annotated[
    str | None,
    typer.Option("--batch", metavar="FILE", help="Take each row of a table or JSON file; - for stdin."),
]


def given_posts(
    words: list[str] | None,
    images: list[str] | None,
    batch: str | None,
    kind: type[Post] | type[FactCheck],
    reading: dict[str, Any],
) -> AbstractContextManager[TipFile]:
    if batch:
        if words or images:
            raise InputError("Give TEXT and --image, or --batch, not both.")
        return tips_in(batch, kind, reading)
    for image in images or ():
        if not is_web_address(image) and not Path(image).expanduser().exists():
            raise InputError(f"{image}: no such file.")
    text = "" if images and words is None else _read(words)
    content = parse(kind, {"claim" if kind is FactCheck else "text": text, "images": images})
    return nullcontext(TipFile((), [Tip(content, ())]))


def _read(words: list[str] | None) -> str:
    if words is not None and words != ["-"]:
        return " ".join(words)
    if sys.stdin.isatty():
        raise InputError(
            'Give a post, as in: dejacheck search "5G causes covid". Or pipe one in, or use --image '
            "or --batch."
        )
    given = sys.stdin.buffer.read(4 * MAX_POST_CHARS + 1)
    if len(given) > 4 * MAX_POST_CHARS:
        raise InputError(f"A post may have at most {MAX_POST_CHARS:,} characters.")
    try:
        return given.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("The post on stdin is not UTF-8 text. For a picture, use --image.") from None


def in_order(
    tips: Iterable[Tip],
    answer_all: Callable[[list[Any]], Iterator[Result]],
    total: int | None,
    progress: Progress,
) -> Iterator[tuple[Tip, Answer | Result]]:
    from dejacheck.tips.triage import rejected

    for batch in in_batches(tips, _LINES_AT_ONCE, "Searching", total, progress):
        answers = answer_all([tip.content for tip in batch if not isinstance(tip.content, Problem)])
        for tip in batch:
            if isinstance(tip.content, Problem):
                say(str(tip.content), "red")
            yield tip, rejected(tip.content) if isinstance(tip.content, Problem) else next(answers)


def with_demo_pictures(tips: Iterable[Tip], index: "Index") -> Iterator[Tip]:
    """The sample's pictures, and their models, are loaded when the first post with one comes."""
    from dejacheck.engine.demo import add_demo_pictures

    are_loaded = False
    for tip in tips:
        if not are_loaded and not isinstance(tip.content, Problem) and tip.content.images:
            add_demo_pictures(index)
            are_loaded = True
        yield tip


def heading(content: Post | FactCheck | Problem) -> str:
    if isinstance(content, Problem):
        return content.where
    return f"{content.id or ''}  {content.text if isinstance(content, Post) else content.headline}"
