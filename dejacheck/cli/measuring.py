"""The `eval` and `train` commands."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from dejacheck.cli.console import counted, printable, say, showing_progress
from dejacheck.cli.display import stdout
from dejacheck.cli.options import (
    Demo,
    Json,
    Llm,
    LlmAll,
    LlmSeconds,
    Location,
    Model,
    Wait,
    llm_of,
    open_index,
    refuse_demo,
)
from dejacheck.errors import InputError

if TYPE_CHECKING:
    from dejacheck.eval.metrics import Figure

_MEASURES = {
    "map@5": "MAP@5",
    "mrr": "MRR",
    "success@1": "Success@1",
    "success@10": "Success@10",
    "right_at_5%_false_alarms": "Right at 5% false alarms",
    "rightly_same": "Rightly same",
    "same_when_absent": "Same when absent",
}


def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DATASET_DIR", help="Holds corpus.jsonl, queries.jsonl, qrels.tsv.")
    ],
    split: Annotated[str, typer.Option(metavar="NAME", help="Which posts to search for.")] = "test",
    baselines: Annotated[bool, typer.Option(help="Run BM25, cosine and their rank fusion too.")] = True,
    runs: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write TREC run files here.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the reliability plot.")] = None,
    as_json: Json = False,
    llm: Llm = None,
    llm_all: LlmAll = False,
    llm_seconds: LlmSeconds = 60,
    location: Annotated[
        str | None,
        typer.Option("--index", metavar="LOCATION", help="Default: an index of the set, in the cache."),
    ] = None,
    demo: Demo = False,
    model: Model = None,
) -> None:
    """Measure ranking and false alarms on a data set."""
    from dejacheck.eval import evaluate as evaluation
    from dejacheck.eval.dataset import load_dataset

    if plot and not find_spec("matplotlib"):
        raise InputError("--plot needs matplotlib: pip install matplotlib")
    dataset = load_dataset(folder)
    dataset.required_split(split)
    with showing_progress() as progress:
        location = open_index(location, demo, model).location if demo else location
        with evaluation.dataset_index(dataset, location, model, progress) as index:
            result = evaluation.evaluate(
                dataset, split, index, baselines, progress, llm_of(llm, llm_seconds, llm_all)
            )
    if as_json:
        print(json.dumps(result.to_json(), ensure_ascii=False))
    else:
        title = f"{dataset.name}, {split}: {len(result.queries):,} posts, {result.index_size:,} fact-checks"
        _show(title, result.figures())
        if len(languages := result.languages()) > 1:
            _show_languages(
                {f"{name} ({len(rows)})": result.figures(rows) for name, rows in languages.items()}
            )
    if runs:
        result.write_runs(runs)
    if plot:
        from dejacheck.eval.plot import plot_reliability

        plot_reliability(result.reliability(), result.threshold, f"{dataset.name}, {split}", plot)


def train(
    undo: Annotated[
        bool, typer.Option("--undo", help="Go back to the weights from before the last training.")
    ] = False,
    as_json: Json = False,
    llm: Llm = None,
    llm_all: LlmAll = False,
    llm_seconds: LlmSeconds = 60,
    location: Location = None,
    demo: Demo = False,
    wait: Wait = 10,
) -> None:
    """Fit the encoder's adapter and the ranker to the index's confirmed posts, and any --llm's weight."""
    refuse_demo(demo)
    from dejacheck.training import newsroom

    with (
        open_index(location, wait=wait, llm=None if undo else llm_of(llm, llm_seconds, llm_all)) as index,
        showing_progress() as progress,
    ):
        if undo:
            newsroom.undo_training(index, progress)
            say("The weights from before the last training are back.")
            return
        report = newsroom.train(index, progress)
        blend = newsroom.train_blend(index, index.consultant, progress) if index.consultant else None
    figures = {"before": report.before, "after": report.after}
    if as_json:
        plain = {when: {name: each._asdict() for name, each in own.items()} for when, own in figures.items()}
        print(
            json.dumps(
                {"kept": report.kept, "fitted_on": report.fitted_on, "held_out": report.held_out, **plain}
                | ({"llm_weight": blend.weight} if blend else {})
            )
        )
    else:
        _show(
            f"Fitted on {counted(report.fitted_on, 'post')}, measured on {report.held_out:,} others", figures
        )
    say("The new weights are in use. `dejacheck train --undo` goes back." if report.kept else
        "The new weights were not better, so the old ones stay.")  # fmt: skip
    if blend:
        say(
            "The language model's weight is now "
            f"{blend.weight:g}{', since it does not help' * (not blend.weight)}."
        )


def _show(title: str, systems: Mapping[str, Mapping[str, "Figure"]]) -> None:
    table = Table("", *systems, title=printable(title), caption="with 95% intervals")
    for measure, label in _MEASURES.items():
        figures = (own.get(measure) for own in systems.values())
        table.add_row(
            label, *(f"{each.value:.3f}\n{each.low:.2f}–{each.high:.2f}" if each else "" for each in figures)
        )
    stdout().print(table, soft_wrap=False)


def _show_languages(languages: Mapping[str, Mapping[str, Mapping[str, "Figure"]]]) -> None:
    table = Table("Posts", *next(iter(languages.values())), title="MAP@5 / Success@10 by language")
    for name, systems in languages.items():
        table.add_row(
            printable(name),
            *(f"{own['map@5'].value:.2f} / {own['success@10'].value:.2f}" for own in systems.values()),
        )
    stdout().print(table, soft_wrap=False)
