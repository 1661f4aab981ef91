"""An answer as a person reads it in a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from dejacheck.cli.console import counted, printable, say
from dejacheck.records import Answer, Hit, PostHit, PostsAnswer, Why, WordMatch
from dejacheck.verify.report import Report

if TYPE_CHECKING:
    from dejacheck.tips.clusters import Cluster

_STATUS = {
    "checked": ("Already checked.", "bold green"),
    "related": ("Possibly related. Have a look before you answer.", "bold yellow"),
    "not_found": ("No fact-check found.", "bold"),
    "unreadable": ("This post could not be searched.", "bold red"),
}
_POSTS_STATUS = _STATUS | {
    "checked": ("It covers stored posts.", "bold green"),
    "not_found": ("No stored post found.", "bold"),
}
_CLUSTER_STATUS = {
    "checked": ("checked", "green"),
    "related": ("NOT CHECKED, but see below", "bold yellow"),
    "not_found": ("NOT CHECKED", "bold red"),
    "unreadable": ("unreadable", "dim"),
}
_MATCH_STYLES = {"same": "green", "related": "yellow", "weak": "dim"}
_LONGEST_LINE = 300


@cache
def stdout() -> Console:
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def show_answer(answer: Answer | PostsAnswer, heading: str | None) -> None:
    status = Text(*(_STATUS if isinstance(answer, Answer) else _POSTS_STATUS)[answer.status])
    show_opening(answer, status, heading)
    show_hits(answer.hits)
    if heading is not None:
        stdout().print()


def show_opening(answer: Answer | PostsAnswer | Report, outcome: Text, heading: str | None) -> None:
    console = stdout()
    if heading is not None:
        console.print(f"── {_short(heading, 100)}", style="cyan")
    for warning in answer.warnings:
        say(f"Warning: {warning}", "yellow")
    console.print(outcome)
    if not isinstance(answer, PostsAnswer):
        for number, text in enumerate(answer.picture_texts):
            reader = " by the language model" * (number in answer.model_read)
            if text:
                console.print(f"Read in the picture{reader}: {_short(text)}", style="dim")


def show_hits(hits: Sequence[Hit | PostHit]) -> None:
    console = stdout()
    for number, hit in enumerate(hits, 1):
        console.print()
        label = hit.rating if isinstance(hit, Hit) else hit.label
        wording = hit.headline if isinstance(hit, Hit) else hit.text
        console.print(
            Text.assemble(
                f"{number}. ",
                (f"[{_short(label)}] " if label else "", "bold magenta"),
                (_short(wording) or "(a picture)", "bold"),
            )
        )
        for line in _details(hit):
            console.print(Text("   ") + line)


def show_clusters(clusters: Mapping[int, "Cluster"]) -> None:
    for number, cluster in clusters.items():
        label, style = _CLUSTER_STATUS[cluster.status]
        size = counted(cluster.size, "tip")
        stdout().print(
            Text.assemble(
                f"{number}. {size} · ", (label, style), " · ", _short(cluster.text, 160) or "(no text)"
            )
        )
        ids = ", ".join(str(id or row + 1) for id, row in zip(cluster.ids[:12], cluster.rows, strict=False))
        stdout().print(Text(f"   rows or ids: {printable(ids)}{', …' * (cluster.size > 12)}", "dim"))
        if hit := cluster.hit:
            rating = f"[{hit.rating}] " if hit.rating else ""
            stdout().print(
                Text(
                    f"   {hit.match}: {_short(rating + hit.headline, 160)} {printable(hit.url or '')}", "dim"
                )
            )


def _details(hit: Hit | PostHit) -> Iterator[Text]:
    source = dict.fromkeys([hit.publisher, hit.site]) if isinstance(hit, Hit) else {}
    yield Text(
        " · ".join(_short(str(part)) for part in (*source, hit.date, hit.lang, f"id {hit.id}") if part)
    )
    if isinstance(hit, Hit) and hit.url:
        yield Text(printable(hit.url), "blue")
    group = f" · claim group {hit.group}" if isinstance(hit, Hit) and hit.group else ""
    verdict = (f"{hit.match} {hit.score:.2f}", _MATCH_STYLES[hit.match])
    yield Text.assemble(verdict, group, *(f" · {reason}" for reason in _reasons(hit.why)))
    if hit.why.passage:
        yield Text(f"in the article: {_short(hit.why.passage)}", "dim")
    if hit.why.picture_text:
        yield Text(f"in its picture: {_short(hit.why.picture_text)}", "dim")
    if hit.why.llm:
        yield Text(f"language model: {hit.why.llm.score:.2f} {_short(hit.why.llm.reason)}", "dim")
    for caution in hit.why.cautions:
        yield Text(f"caution: {printable(caution)}", "yellow")


def _reasons(why: Why) -> Iterator[str]:
    if why.link:
        yield f"link {printable(why.link)}"
    if why.picture:
        yield "same picture" + ", mirrored" * why.picture.mirrored
    if why.via_confirmed_post:
        yield "like a post confirmed earlier"
    if why.meaning is not None:
        yield f"meaning {why.meaning:.2f}"
    if why.words:
        yield "words " + printable(", ".join(map(_word, why.words)))


def _word(match: WordMatch) -> str:
    return match.claim if match.by == "spelling" else f"{match.post} = {match.claim}"


def _short(text: str, length: int = _LONGEST_LINE) -> str:
    text = printable(text)
    return text if len(text) <= length else text[: length - 1] + "…"
