"""The `verify` command."""

import sys

import typer
from rich.text import Text

from dejacheck.cli import options
from dejacheck.cli.console import printable, showing_progress
from dejacheck.cli.display import show_hits, show_opening, stdout
from dejacheck.cli.options import llm_of, open_index, read_options
from dejacheck.cli.posts import Batch, Images, PostText, given_posts, heading, in_order, with_demo_pictures
from dejacheck.progress import silent
from dejacheck.records import Answer, Post
from dejacheck.sources.items import Problem
from dejacheck.verify.report import Report

_STYLES = {"true": "bold green", "false": "bold red", "unverified": "bold"}


def verify(
    text: PostText = None,
    images: Images = None,
    batch: Batch = None,
    as_json: options.Json = False,
    reference: options.Reference = None,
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
    """Say what the fact-checks mean for a post. Exits with 1 if a row of --batch was rejected."""
    from dejacheck.verify.verifier import unverified

    any_rejected = False
    with (
        given_posts(text, images, batch, Post, read_options(columns, dates, encoding)) as file,
        open_index(
            location, demo, model, llm=llm_of(llm, llm_seconds, llm_all), reference=reference
        ) as index,
        showing_progress(bar=not sys.stdout.isatty()) as progress,
    ):
        tips = with_demo_pictures(file.tips, index) if demo else file.tips
        for tip, result in in_order(tips, index.verify_many, file.total, progress if batch else silent):
            any_rejected |= isinstance(tip.content, Problem)
            report = unverified(result) if isinstance(result, Answer) else result
            if as_json:
                print(report.model_dump_json(), flush=True)
            else:
                _show(report, heading(tip.content) if batch else None)
    raise typer.Exit(1 if any_rejected else 0)


def _show(report: Report, heading: str | None) -> None:
    console = stdout()
    sureness = f" ({report.confidence:.0%} sure)" if report.confidence else ""
    verdict = f"{report.verdict.replace('_', ' ').capitalize()}{sureness}."
    show_opening(report, Text(verdict, _STYLES.get(report.verdict, "bold yellow")), heading)
    console.print(printable(report.explanation))
    for finding in report.findings:
        if finding.post and finding.source:
            console.print(f"  The post:   {printable(finding.post.quote)}", style="dim")
            console.print(f"  The source: {printable(finding.source.quote)}", style="dim")
    show_hits(report.evidence)
    if report.similar_hoaxes:
        console.print("\nSimilar past hoaxes, as a lead only:", style="bold")
    for lead in report.similar_hoaxes:
        check = lead.factcheck
        console.print(printable(f"- [{check.rating}] {check.headline[:200]} {check.url or ''}"))
    if opinion := report.attribution:
        category = opinion.category.replace("_", " ")
        console.print(printable(f"\nThe opinion of {opinion.model}: {category}. It sees: {opinion.caption}"))
    if heading is not None:
        console.print()
