"""The `search` and `cluster` commands."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from dejacheck.cli import options
from dejacheck.cli.batches import check_output, save_sheet, tips_in
from dejacheck.cli.console import counted, say, showing_progress
from dejacheck.cli.display import show_answer, show_clusters
from dejacheck.cli.options import open_index, read_options
from dejacheck.errors import InputError
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import MAX_POST_CHARS, Answer, FactCheck, Post, PostsAnswer, parse
from dejacheck.sources.access import is_web_address
from dejacheck.sources.items import Problem
from dejacheck.sources.tip_files import Tip, TipFile
from dejacheck.tips.sheet import result_rows

_LINES_AT_ONCE = 64

Text = Annotated[list[str] | None, typer.Argument(metavar="[TEXT]", help="The post. Default: read stdin.")]
Images = Annotated[
    list[str] | None,
    typer.Option("--image", metavar="FILE", help="A picture of the post, or its address. Repeatable."),
]
Batch = Annotated[
    str | None,
    typer.Option("--batch", metavar="FILE", help="Take each row of a table or JSON file; - for stdin."),
]


def search(
    text: Text = None,
    images: Images = None,
    batch: Batch = None,
    output: options.Output = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="The most hits to show for a post.")] = 10,
    weak_too: Annotated[bool, typer.Option("--all", help="Show weak hits too.")] = False,
    as_json: options.Json = False,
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
    columns: options.Columns = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    location: options.Location = None,
    demo: options.Demo = False,
    model: options.Model = None,
) -> None:
    """Find the fact-checks that cover a post. Exits with 1 if a row of --batch was rejected."""
    if posts and (publisher or output):
        raise InputError("--publisher and --output do not go with --posts.")
    check_output(output, batch)
    languages = [code for codes in lang or () for code in codes.split(",")]
    filters: dict[str, Any] = {"all": weak_too, "lang": languages, "since": since, "until": until}
    results: list[tuple[Any, Answer]] = []
    rejected = False
    with (
        given_posts(
            text, images, batch, FactCheck if posts else Post, read_options(columns, dates, encoding)
        ) as file,
        open_index(location, demo, model) as index,
        showing_progress(bar=bool(output) or not sys.stdout.isatty()) as progress,
    ):

        def answer_all(given: list[Any]) -> Iterator[Answer | PostsAnswer]:
            if demo and any(each.images for each in given):
                open_index(location, demo, model, demo_pictures=True).close()
            if posts:
                return (index.search_posts(check, k, **filters) for check in given)
            return index.search_many(given, k, publisher=publisher or (), **filters)

        for tip, answer in _in_order(file.tips, answer_all, file.total, progress if batch else silent):
            if isinstance(tip.content, Problem):
                rejected = True
                say(str(tip.content), "red")
            if output and isinstance(answer, Answer):
                best = sorted(answer.hits, key=lambda hit: hit.match != "same")[:1]
                results.append((tip.cells, answer.model_copy(update={"hits": tuple(best)})))
            if as_json:
                print(answer.model_dump_json(), flush=True)
            elif not output:
                show_answer(answer, heading=heading(tip.content) if batch else None)
    if output:
        save_sheet(result_rows(file.header, results), output, file.separator)
    raise typer.Exit(1 if rejected else 0)


def cluster(
    source: Annotated[str, typer.Argument(metavar="FILE", help="A table or JSON file of tips; - for stdin.")],
    output: options.Output = None,
    unchecked: Annotated[
        bool, typer.Option("--unchecked", help="Show only the groups that nobody has checked.")
    ] = False,
    as_json: options.Json = False,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    location: options.Location = None,
    demo: options.Demo = False,
    model: options.Model = None,
) -> None:
    """Group tips by claim, largest first, and show which groups nobody has checked."""
    check_output(output, source)
    with tips_in(source, Post, read_options(columns, None, encoding)) as file:
        tips = list(file.tips)
    contents = [tip.content for tip in tips if not isinstance(tip.content, FactCheck)]
    problems = [each for each in contents if isinstance(each, Problem)]
    has_pictures = any(each.images for each in contents if isinstance(each, Post))
    with (
        open_index(location, demo, model, demo_pictures=has_pictures) as index,
        showing_progress() as progress,
    ):
        result = index.cluster(contents, progress=progress)
    for problem in problems:
        say(str(problem), "red")
    for warning in dict.fromkeys(
        warning
        for tip, answer in zip(contents, result.answers, strict=True)
        if isinstance(tip, Post)
        for warning in answer.warnings
    ):
        say(f"Warning: {warning}", "yellow")
    shown = {
        number: each
        for number, each in enumerate(result.clusters, 1)
        if not (unchecked and each.status == "checked")
    }
    if as_json:
        for each in shown.values():
            print(each.model_dump_json())
    else:
        show_clusters(shown)
    open_groups = sum(each.status != "checked" for each in result.clusters)
    groups = counted(len(result.clusters), "group")
    say(f"{counted(len(tips), 'tip')} in {groups}, of which {open_groups:,} not checked.")
    if output:
        rows = zip((tip.cells for tip in tips), result.answers, strict=True)
        save_sheet(result_rows(file.header, rows, result.groups), output, file.separator)
    raise typer.Exit(1 if problems else 0)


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


def _in_order(
    tips: Iterable[Tip],
    answer_all: Callable[[list[Any]], Iterator[Answer | PostsAnswer]],
    total: int | None,
    progress: Progress,
) -> Iterator[tuple[Tip, Answer | PostsAnswer]]:
    from dejacheck.tips.triage import rejected

    for batch in in_batches(tips, _LINES_AT_ONCE, "Searching", total, progress):
        answers = answer_all([tip.content for tip in batch if not isinstance(tip.content, Problem)])
        for tip in batch:
            yield tip, rejected(tip.content) if isinstance(tip.content, Problem) else next(answers)


def heading(content: Post | FactCheck | Problem) -> str:
    if isinstance(content, Problem):
        return content.where
    return f"{content.id or ''}  {content.text if isinstance(content, Post) else content.headline}"
