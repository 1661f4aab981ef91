"""Commands that fill the index: `index`, `pull` and `publishers`."""

from typing import TYPE_CHECKING, Annotated

import typer

from dejacheck.cli import options
from dejacheck.cli.console import counted, printable, say, showing_progress
from dejacheck.cli.options import open_index, read_options, refuse_demo
from dejacheck.errors import InputError
from dejacheck.sources.reading import ReadOptions
from dejacheck.sources.subscription import DATA_COMMONS, GOOGLE, Subscription, google, without_password

if TYPE_CHECKING:
    from dejacheck.engine.index import Index
    from dejacheck.indexer.indexer import AddReport

_CREDIT = "Fact-checks from the Data Commons ClaimReview feed, under CC BY. Each belongs to its publisher."


def index(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Files, folders, addresses, or - for stdin.")
    ],
    posts: Annotated[bool, typer.Option("--posts", help="The files hold posts, not fact-checks.")] = False,
    columns: options.Columns = None,
    dates: options.Dates = None,
    encoding: options.Encoding = None,
    pictures: Annotated[bool, typer.Option(help="Whether to keep and search the records' pictures.")] = True,
    location: options.Location = None,
    demo: options.Demo = False,
    model: options.Model = None,
    picture_model: options.PictureModel = None,
    wait: options.Wait = 10,
) -> None:
    """Add or update fact-checks from tables, JSON, feeds or pages. Exits with 1 if any was rejected."""
    refuse_demo(demo)
    given = read_options(columns, dates, encoding)
    with open_index(location, False, model, wait, picture_model) as target:
        with showing_progress() as progress:
            report = (target.add_posts if posts else target.add)(
                sources, progress=progress, pictures=pictures, **given
            )
        _finish(report, target, posts)


def pull(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="datacommons, google, or the address of a site, feed, sitemap or WordPress API.",
        ),
    ] = None,
    query: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With google: the words to look for.")
    ] = None,
    site: Annotated[
        str | None, typer.Option(metavar="HOST", help="With google: only this publisher.")
    ] = None,
    lang: Annotated[str | None, typer.Option(metavar="CODE", help="With google: only this language.")] = None,
    match: Annotated[str, typer.Option(metavar="TEXT", help="Only articles whose address holds this.")] = "",
    pages: Annotated[
        bool, typer.Option(help="Whether to fetch each article of a feed, for its rating.")
    ] = True,
    pictures: Annotated[
        bool | None, typer.Option("--pictures/--no-pictures", help="Default: yes, except for datacommons.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Read everything again, changed or not.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="Show the remembered sources.")] = False,
    forget: Annotated[
        bool, typer.Option("--forget", help="Stop pulling these sources. Their records stay.")
    ] = False,
    columns: options.Columns = None,
    dates: options.Dates = None,
    location: options.Location = None,
    demo: options.Demo = False,
    model: options.Model = None,
    wait: options.Wait = 600,
) -> None:
    """Fetch what is new in these sources and remember them, or with none, in all that are remembered."""
    refuse_demo(demo)
    if (query or site or lang) and GOOGLE not in (sources or ()):
        raise InputError("--query, --site and --lang go with the source google.")
    has_options = bool(match or not pages or pictures is not None or columns or dates)
    if not sources and (has_options or forget):
        raise InputError("Name the source that the options are for.")
    names = [google(query, site, lang) if name == GOOGLE else name for name in sources or ()]
    given = read_options(columns, dates, None)
    with open_index(location, model=model, wait=wait) as target:
        subscriptions = target.subscriptions
        if listing:
            for each in subscriptions.all():
                print(
                    printable(without_password(each.name)),
                    (subscriptions.last_pulled(each) or "never")[:19],
                    sep="\t",
                )
        elif forget:
            for name in names:
                subscriptions.forget(name)
            say(f"Forgot {counted(len(names), 'source')}.")
        else:
            chosen = [
                Subscription(
                    name,
                    match,
                    pages,
                    ReadOptions(**given, pictures=name != DATA_COMMONS if pictures is None else pictures),
                )
                if has_options
                else name
                for name in names
            ]
            if DATA_COMMONS in names:
                say(_CREDIT)
            with showing_progress() as progress:
                report = target.pull(*chosen, full=full, progress=progress)
            _finish(report, target)


def publishers(
    trust: Annotated[
        list[str] | None, typer.Option(metavar="SITE", help="Once any is trusted, only those give `same`.")
    ] = None,
    block: Annotated[
        list[str] | None, typer.Option(metavar="SITE", help="Hide its fact-checks, and add no more.")
    ] = None,
    forget: Annotated[
        list[str] | None, typer.Option(metavar="SITE", help="Neither trust nor block it.")
    ] = None,
    location: options.Location = None,
    demo: options.Demo = False,
    wait: options.Wait = 10,
) -> None:
    """List the sites that the fact-checks come from, or trust or block some."""
    with open_index(location, demo, wait=wait) as target:
        if trust or block or forget:
            refuse_demo(demo)
            rules = target.set_publishers(trust=trust or (), block=block or (), forget=forget or ())
            say(
                f"Trusted: {', '.join(rules.trusted) or 'every site'}. Blocked: "
                f"{', '.join(rules.blocked) or 'none'}."
            )
            return
        rules, counts = target.publishers(), target.existing().checks.sites()
    for name in dict.fromkeys([*counts, *rules.trusted, *rules.blocked]):
        standing = (
            "blocked" if rules.blocks(name) else "trusted" if rules.trusted and not rules.doubts(name) else ""
        )
        print(f"{counts.get(name, 0):9,}  {printable(name) or '(no link)'}  {standing}".rstrip())


def _finish(report: "AddReport", target: "Index", posts: bool = False) -> None:
    for note in report.notes:
        say(note)
    for warning in report.warnings:
        say(f"Warning: {warning}", "yellow")
    for problem in report.problems:
        say(str(problem), "red")
    held = target.info()
    counts = f"{report.added:,} added, {report.updated:,} updated, {report.unchanged:,} unchanged"
    counts += f", {report.left_out:,} left out as removed or blocked" * bool(report.left_out)
    counts += f", {len(report.problems):,} rejected" * bool(report.problems)
    size = counted(held.posts, "post") if posts else counted(held.factchecks, "fact-check")
    say(f"{counts}. The index at {held.location} holds {size}.")
    raise typer.Exit(1 if report.problems else 0)
