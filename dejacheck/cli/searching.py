"""The `search` command."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from dejacheck.cli.console import say, showing_progress
from dejacheck.cli.display import show_answer
from dejacheck.cli.options import Demo, Json, Location, Model, open_index
from dejacheck.errors import InputError
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import MAX_POST_CHARS, Answer, FactCheck, Post, PostsAnswer, parse
from dejacheck.sources.jsonl import Problem, count_lines, read_file, read_stream

_LINES_AT_ONCE = 64


def search(
    text: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="The post. Default: read stdin.")
    ] = None,
    batch: Annotated[
        str | None, typer.Option(metavar="POSTS.jsonl", help="Search each line; - for stdin.")
    ] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="The most hits to show for a post.")] = 10,
    weak_too: Annotated[bool, typer.Option("--all", help="Show weak hits too.")] = False,
    as_json: Json = False,
    lang: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Only this language. Repeatable.")
    ] = None,
    publisher: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this name or site. Repeatable.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Only from this day on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Only up to this day.")] = None,
    posts: Annotated[
        bool, typer.Option("--posts", help="Give a fact-check; find the stored posts it covers.")
    ] = False,
    location: Location = None,
    demo: Demo = False,
    model: Model = None,
) -> None:
    """Find the fact-checks that cover a post. Exits with 1 if a line of --batch was rejected."""
    if text and batch:
        raise InputError("Give TEXT or --batch, not both.")
    if posts and publisher:
        raise InputError("Posts have no publisher, so --publisher does not go with --posts.")
    kind = FactCheck if posts else Post
    if batch:
        lines, total = _read_batch(batch, kind)
    else:
        given = _read(text)
        lines, total = [parse(FactCheck, {"claim": given}) if posts else parse(Post, {"text": given})], 1
    languages = [code for codes in lang or () for code in codes.split(",")]
    options: dict[str, Any] = {"all": weak_too, "lang": languages, "since": since, "until": until}
    rejected = False
    with (
        open_index(location, demo, model) as index,
        showing_progress(bar=not sys.stdout.isatty()) as progress,
    ):

        def answer_all(given: list[Any]) -> Iterator[Answer | PostsAnswer]:
            if posts:
                return (index.search_posts(check, k, **options) for check in given)
            return index.search_many(given, k, publisher=publisher or (), **options)

        for line, answer in _in_order(lines, answer_all, total, progress if batch else silent):
            if isinstance(line, Problem):
                rejected = True
                say(str(line), "red")
            if as_json:
                print(answer.model_dump_json(), flush=True)
            else:
                show_answer(answer, heading=_heading(line) if batch else None)
    raise typer.Exit(1 if rejected else 0)


def _read(words: list[str] | None) -> str:
    if words is not None and words != ["-"]:
        return " ".join(words)
    if sys.stdin.isatty():
        raise InputError(
            'Give a post, as in: dejacheck search "5G causes covid". Or pipe one in, or use --batch.'
        )
    given = sys.stdin.buffer.read(4 * MAX_POST_CHARS + 1)
    if len(given) > 4 * MAX_POST_CHARS:
        raise InputError(f"A post may have at most {MAX_POST_CHARS:,} characters.")
    try:
        return given.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("The post on stdin is not UTF-8 text.") from None


def _read_batch(
    name: str, kind: type[Post] | type[FactCheck]
) -> tuple[Iterable[Post | FactCheck | Problem], int | None]:
    if name == "-":
        return read_stream(sys.stdin.buffer, "stdin", kind), None
    return read_file(Path(name), kind), count_lines([Path(name)])


def _in_order(
    lines: Iterable[Post | FactCheck | Problem],
    answer_all: Callable[[list[Any]], Iterator[Answer | PostsAnswer]],
    total: int | None,
    progress: Progress,
) -> Iterator[tuple[Post | FactCheck | Problem, Answer | PostsAnswer]]:
    """A rejected line gets an answer too, so that the output lines up with the input."""
    for batch in in_batches(lines, _LINES_AT_ONCE, "Searching", total, progress):
        answers = answer_all([line for line in batch if not isinstance(line, Problem)])
        for line in batch:
            if isinstance(line, Problem):
                yield line, Answer(id=line.id, status="unreadable", warnings=(str(line),), hits=())
            else:
                yield line, next(answers)


def _heading(line: Post | FactCheck | Problem) -> str:
    if isinstance(line, Problem):
        return line.where
    return f"{line.id or ''}  {line.text if isinstance(line, Post) else line.headline}"
