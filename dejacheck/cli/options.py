"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from dejacheck.errors import InputError
from dejacheck.models.language.interface import LLM

if TYPE_CHECKING:
    from dejacheck.engine.index import Index

Location = Annotated[
    str | None,
    typer.Option(
        "--index", metavar="LOCATION", help="A folder, or http(s)://HOST:PORT/NAME on Elasticsearch."
    ),
]
Demo = Annotated[bool, typer.Option("--demo", help="Use the bundled sample of fact-checks.")]
Model = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME", help="fast, or a sentence-transformers model: a hub name or a folder."
    ),
]
PictureModel = Annotated[
    str | None,
    typer.Option("--picture-model", metavar="NAME", help="A transformers vision model, or open_clip:NAME."),
]
Llm = Annotated[
    str | None,
    typer.Option(
        "--llm",
        metavar="MODEL",
        envvar="DEJACHECK_LLM",
        help="A language model: a hub name, a folder, or an OpenAI-compatible address and #MODEL.",
    ),
]
LlmAll = Annotated[bool, typer.Option("--llm-all", help="Ask it about sure hits too.")]
LlmSeconds = Annotated[float, typer.Option("--llm-seconds", metavar="N", help="The time limit of one call.")]
Reference = Annotated[
    str | None,
    typer.Option(
        "--reference", metavar="LOCATION", help="Another index, of accounts that you know to be right."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one line for each result.")]
Wait = Annotated[
    float,
    typer.Option("--wait", metavar="SECONDS", min=0, help="How long to wait for another writer to finish."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="FIELD=NAME", help="Read this field from this column. Repeatable."),
]
Dates = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option("--dates", help="Whether 03/04/2021 has the day or the month first."),
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="Such as cp1252. Default: detected.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write your table with the results: .csv, .tsv or .xlsx."
    ),
]


def read_options(columns: list[str] | None, dates: str | None, encoding: str | None) -> dict[str, Any]:
    pairs = [each.partition("=") for each in columns or ()]
    if not all(field and name for field, _, name in pairs):
        raise InputError('--column takes a field and a column\'s name, as in --column claim="What was said".')
    return {
        "columns": {field.strip().lower(): name for field, _, name in pairs},
        "dates": dates,
        "encoding": encoding,
    }


def open_index(
    location: str | None,
    demo: bool = False,
    model: str | None = None,
    wait: float = 10,
    picture_model: str | None = None,
    demo_pictures: bool = False,
    **options: Any,
) -> "Index":
    from dejacheck.engine.demo import demo_index
    from dejacheck.engine.index import Index

    if location == "":
        raise InputError("--index is empty. Name a folder, or leave the option out.")
    if demo and location:
        raise InputError("Give --demo or --index, not both.")
    if demo:
        return demo_index(model, demo_pictures, **options)
    return Index(location, model, wait, picture_model, **options)


def llm_of(name: str | None, seconds: float, all_hits: bool) -> LLM | None:
    if all_hits and not name:
        raise InputError("--llm-all goes with --llm.")
    return LLM(name, seconds, all_hits) if name else None


def refuse_demo(demo: bool) -> None:
    if demo:
        raise InputError("The sample cannot be changed. Copy it: dejacheck export --demo | dejacheck index -")
