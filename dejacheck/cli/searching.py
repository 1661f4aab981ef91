"""The `search` and `cluster` commands."""

import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from dejacheck.cli import options
from dejacheck.cli.batches import check_output, save_sheet, tips_in
from dejacheck.cli.console import counted, say, showing_progress
from dejacheck.cli.display import show_answer, show_clusters
from dejacheck.cli.options import llm_of, open_index, read_options
from dejacheck.cli.posts import Batch, Images, PostText, given_posts, heading, in_order, with_demo_pictures
from dejacheck.errors import InputError
from dejacheck.progress import silent
from dejacheck.records import Answer, FactCheck, Post, PostsAnswer
from dejacheck.sources.items import Problem
from dejacheck.tips.sheet import result_rows


def search(
    text: PostText = None,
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
    llm: options.Llm = None,
    llm_all: options.LlmAll = False,
    llm_seconds: options.LlmSeconds = 60,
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
    any_rejected = False
    with (
        given_posts(
            text, images, batch, FactCheck if posts else Post, read_options(columns, dates, encoding)
        ) as file,
        open_index(location, demo, model, llm=llm_of(llm, llm_seconds, llm_all)) as index,
        showing_progress(bar=bool(output) or not sys.stdout.isatty()) as progress,
    ):

        def answer_all(given: list[Any]) -> Iterator[Answer | PostsAnswer]:
            if posts:
                return (index.search_posts(check, k, **filters) for check in given)
            return index.search_many(given, k, publisher=publisher or (), **filters)

        tips = with_demo_pictures(file.tips, index) if demo else file.tips
        for tip, answer in in_order(tips, answer_all, file.total, progress if batch else silent):
            any_rejected |= isinstance(tip.content, Problem)
            if output and isinstance(answer, Answer):
                best = sorted(answer.hits, key=lambda hit: hit.match != "same")[:1]
                results.append((tip.cells, answer.model_copy(update={"hits": tuple(best)})))
            if as_json:
                print(answer.model_dump_json(), flush=True)
            elif not output:
                show_answer(answer, heading=heading(tip.content) if batch else None)
    if output:
        save_sheet(result_rows(file.header, results), output, file.separator)
    raise typer.Exit(1 if any_rejected else 0)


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
