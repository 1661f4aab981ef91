"""The `dejacheck` command. Each command imports what it needs, so that `--help` is quick."""

import io
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from dejacheck.cli import loading, measuring, records, searching, serving, verifying
from dejacheck.cli.console import MessageHandler, say
from dejacheck.errors import DejacheckError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(version("dejacheck"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find the fact-checks that already cover a post, in any language."""


app.command("search")(searching.search)
app.command("verify")(verifying.verify)
app.command("cluster")(searching.cluster)
app.command("index")(loading.index)
app.command("pull")(loading.pull)
app.command("publishers")(loading.publishers)
app.command("export")(records.export)
app.command("remove")(records.remove)
app.command("confirm")(records.confirm)
app.command("info")(records.info)
app.command("reindex")(records.reindex)
app.command("copy")(records.copy)
app.command("serve")(serving.serve)
app.command("mcp")(serving.mcp)
app.command("train")(measuring.train)
app.command("eval")(measuring.evaluate)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    log = logging.getLogger("dejacheck")
    log.setLevel(logging.INFO)
    log.addHandler(MessageHandler())
    try:
        app()
    except (DejacheckError, OSError) as error:
        say(f"Error: {error}", "red")
        sys.exit(2)
