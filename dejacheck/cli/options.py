"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from dejacheck.errors import InputError

if TYPE_CHECKING:
    from dejacheck.engine import Index

Location = Annotated[
    str | None,
    typer.Option("--index", metavar="LOCATION", help="The index folder. Default: in your data directory."),
]
Demo = Annotated[bool, typer.Option("--demo", help="Use the bundled sample of fact-checks.")]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME", help="A sentence-transformers model: a hub name or a folder."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one line for each result.")]
Wait = Annotated[
    float,
    typer.Option("--wait", metavar="SECONDS", min=0, help="How long to wait for another writer to finish."),
]


def open_index(
    location: str | None, demo: bool = False, model: str | None = None, wait: float = 10
) -> "Index":
    from dejacheck.engine import Index, demo_index

    if location == "":
        raise InputError("--index is empty. Name a folder, or leave the option out.")
    if demo and location:
        raise InputError("Give --demo or --index, not both.")
    return demo_index(model) if demo else Index(location, model, wait)


def refuse_demo(demo: bool) -> None:
    if demo:
        raise InputError("The sample cannot be changed. Copy it: dejacheck export --demo | dejacheck index -")
