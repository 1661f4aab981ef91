"""Commands that take records out, change them, or describe the index."""

import dataclasses
import json
from typing import Annotated

import typer

from dejacheck.cli.console import counted, printable, say, showing_progress
from dejacheck.cli.options import Demo, Json, Location, Model, PictureModel, Wait, open_index, refuse_demo
from dejacheck.errors import InputError

_RANKERS = {
    "fitted": "fitted for this model",
    "general": "general: not fitted for this model, so `same` needs the words to agree",
    "trained": "trained on this index's confirmed posts",
}


def export(
    posts: Annotated[bool, typer.Option("--posts", help="Export the stored posts instead.")] = False,
    location: Location = None,
    demo: Demo = False,
) -> None:
    """Print every fact-check as JSON Lines that `index` reads back."""
    with open_index(location, demo, demo_pictures=True) as source:
        for record in source.export_posts() if posts else source.export():
            print(record.model_dump_json(exclude_defaults=True))


def remove(
    ids: Annotated[list[str], typer.Argument(metavar="ID...")],
    posts: Annotated[bool, typer.Option("--posts", help="Erase stored posts instead.")] = False,
    location: Location = None,
    demo: Demo = False,
    wait: Wait = 10,
) -> None:
    """Erase records by id. Exits with 1 if an id is unknown."""
    refuse_demo(demo)
    noun = "post" if posts else "fact-check"
    with open_index(location, wait=wait) as target:
        removed = set(target.remove(ids, posts=posts))
    unknown = [id for id in ids if id not in removed]
    for id in unknown:
        say(f"No {noun} has the id {id!r}.", "red")
    say(f"Removed {counted(len(removed), noun)}.")
    raise typer.Exit(1 if unknown else 0)


def confirm(
    post_id: str,
    factcheck_id: str,
    undo: Annotated[bool, typer.Option("--undo", help="Take the confirmation back.")] = False,
    location: Location = None,
    demo: Demo = False,
    wait: Wait = 10,
) -> None:
    """Record that a fact-check covers a stored post."""
    refuse_demo(demo)
    with open_index(location, wait=wait) as target:
        target.confirm(post_id, factcheck_id, undo=undo)
    say(f"Post {post_id} is {'no longer ' * undo}confirmed for {factcheck_id}.")


def info(location: Location = None, demo: Demo = False, as_json: Json = False) -> None:
    """Describe the index."""
    with open_index(location, demo) as source:
        held = source.info()
    if as_json:
        print(json.dumps(dataclasses.asdict(held), ensure_ascii=False))
        return
    rows = {
        "Index": held.location,
        "Fact-checks": f"{held.factchecks:,}"
        + ("" if held.complete else " (a load is running or was cut short)"),
        "Languages": ", ".join(f"{code or '?'} {count:,}" for code, count in held.languages.items()),
        "Posts": f"{held.posts:,}",
        "Pictures": f"{held.pictures:,}",
        "Model": held.model,
        "Picture model": held.picture_model,
        "Ranker": _RANKERS.get(held.ranker or ""),
        "Updated": held.updated,
        "Size": f"{held.bytes / 1e6:,.1f} MB",
    }
    for name, value in rows.items():
        if value:
            print(f"{name:14} {printable(value)}")


def reindex(
    location: Location = None,
    demo: Demo = False,
    model: Model = None,
    picture_model: PictureModel = None,
    wait: Wait = 10,
) -> None:
    """Rebuild the index from its stored records, with another model if you name one."""
    refuse_demo(demo)
    with open_index(location, wait=wait) as target, showing_progress() as progress:
        warnings = target.reindex(model, picture_model=picture_model, progress=progress)
        held = target.info()
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")
    say(f"Rebuilt {counted(held.factchecks + held.posts, 'record')} with {held.model}.")


def copy(
    source: Annotated[str, typer.Argument(metavar="FROM", help="A folder, or an index on Elasticsearch.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="An empty one of either kind.")],
    wait: Wait = 10,
) -> None:
    """Copy a whole index, with its posts, sources and trained weights. Nothing is embedded again."""
    if not target:
        raise InputError("TO is empty. Name a folder or an address.")
    with (
        open_index(source, wait=wait) as origin,
        showing_progress() as progress,
        origin.copy(target, progress=progress) as copied,
    ):
        held = copied.info()
    say(
        f"Copied {counted(held.factchecks, 'fact-check')} and {counted(held.posts, 'post')} to "
        f"{held.location}."
    )
