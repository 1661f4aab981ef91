"""Measures the product, beside the baselines, on one split of a data set."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dejacheck.engine.index import Index
from dejacheck.errors import InputError
from dejacheck.eval.dataset import Dataset, Query
from dejacheck.eval.metrics import Bin, Figure, reliability
from dejacheck.eval.outcomes import Outcome, run_post, summarise
from dejacheck.folders import cache_folder
from dejacheck.models.language.consultant import Consultant
from dejacheck.models.language.interface import LLM
from dejacheck.models.names import DEFAULT_MODEL, full_name
from dejacheck.progress import Progress, in_batches, silent
from dejacheck.records import digest, language_code
from dejacheck.rerank.ranker import ABSENT_WEIGHT
from dejacheck.rerank.reviewer import Reviewer
from dejacheck.rerank.shipped import shipped_version
from dejacheck.sources.access import OWN
from dejacheck.sources.items import Note

PRODUCT = "dejacheck"
WITH_LLM = "with the language model"
ACROSS_LANGUAGES = "across languages"
_CORPUS = "corpus"
"""A note of which corpus was loaded, to spare a later run the comparison of every record."""


@dataclass(frozen=True)
class Evaluation:
    dataset: Dataset
    split: str
    queries: list[Query]
    outcomes: dict[str, list[Outcome]]
    """By system, one for each query."""
    threshold: float
    index_size: int

    def figures(self, rows: list[int] | None = None) -> dict[str, dict[str, Figure]]:
        return {
            system: summarise(
                [outcomes[row] for row in rows or range(len(outcomes))],
                self.threshold if system in (PRODUCT, WITH_LLM) else None,
            )
            for system, outcomes in self.outcomes.items()
        }

    def languages(self) -> dict[str, list[int]]:
        """The queries in each language, and those whose fact-checks are all in another."""
        rows = defaultdict(list)
        for row, query in enumerate(self.queries):
            language = language_code(query.lang or "")
            rows[language or "unknown"].append(row)
            theirs = {
                language_code(self.dataset.corpus[id].lang or "") for id in self.dataset.answers[query.id]
            }
            if language and not theirs & {language, ""}:
                rows[ACROSS_LANGUAGES].append(row)
        return dict(sorted(rows.items(), key=lambda each: (each[0] == ACROSS_LANGUAGES, -len(each[1]))))

    def reliability(self) -> list[Bin]:
        """Of each post's top hit, with and without its fact-check, weighted as the score was fitted."""
        outcomes = [each for each in self.outcomes[PRODUCT] if each.ranking]
        return reliability(
            [each.ranking[0][1] for each in outcomes] + [each.absent_top for each in outcomes],
            [each.ranking[0][0] in each.answers for each in outcomes] + [False] * len(outcomes),
            [1.0] * len(outcomes) + [ABSENT_WEIGHT] * len(outcomes),
        )

    def to_json(self) -> dict[str, Any]:
        def plain(figures: dict[str, dict[str, Figure]]) -> dict[str, Any]:
            return {
                system: {name: each._asdict() for name, each in own.items()}
                for system, own in figures.items()
            }

        return {
            "dataset": self.dataset.name,
            "split": self.split,
            "posts": len(self.queries),
            "factchecks": self.index_size,
            "threshold": self.threshold,
            "systems": plain(self.figures()),
            "languages": {
                name: {"posts": len(rows), "systems": plain(self.figures(rows))}
                for name, rows in self.languages().items()
            },
            "reliability": [each._asdict() for each in self.reliability()],
        }

    def write_runs(self, folder: Path) -> None:
        """TREC run files. Their scores are minus the rank, since trec_eval would reorder ties."""
        folder.mkdir(parents=True, exist_ok=True)
        for system, outcomes in self.outcomes.items():
            tag = _token(system)
            lines = (
                f"{_token(query.id)} Q0 {_token(id)} {rank} {-rank} {tag}\n"
                for query, outcome in zip(self.queries, outcomes, strict=True)
                for rank, (id, _) in enumerate(outcome.ranking, 1)
            )
            (folder / f"{self.dataset.name}.{self.split}.{tag}.run").write_text(
                "".join(lines), encoding="utf-8"
            )


def _token(text: str) -> str:
    return "_".join(text.split())


def cached_location(dataset: Dataset, model: str) -> Path:
    return (
        cache_folder()
        / "datasets"
        / f"{dataset.name}-{digest(model, shipped_version(model), *dataset.corpus)}"
    )


def dataset_index(
    dataset: Dataset, location: str | None, model: str | None, progress: Progress = silent
) -> Index:
    """An index that holds the corpus. One that the user names is filled only if it holds nothing else."""
    index = Index(location or cached_location(dataset, full_name(model or DEFAULT_MODEL)), model)
    generation = index.generation()
    held = set(generation.checks.ids()) if generation else set()
    if not location or not held or (held < set(dataset.corpus) and not index.info().complete):
        version = digest(*(check.model_dump_json() for check in dataset.corpus.values()))
        has_pictures = any(check.images for check in dataset.corpus.values())
        if (
            has_pictures
            or held != set(dataset.corpus)
            or index.existing().notes([_CORPUS]) != {_CORPUS: version}
        ):
            index.add([*dataset.corpus.values(), Note(remember={_CORPUS: version})], progress=progress)
    elif missing := set(dataset.corpus) - held:
        raise InputError(
            f"The index at {index.location} lacks {len(missing):,} of the set's fact-checks. "
            "Add its corpus.jsonl with `dejacheck index`, or leave --index out."
        )
    return index


def evaluate(
    dataset: Dataset,
    split: str,
    index: Index,
    baselines: bool = True,
    progress: Progress = silent,
    llm: LLM | None = None,
) -> Evaluation:
    queries = dataset.required_split(split)
    matcher = index.matcher()
    assert matcher, "A split that has answers has a corpus."
    rivals = None
    if baselines:
        from dejacheck.eval.baselines import Baselines

        rivals = Baselines(matcher.generation.checks)
    reviewer = Reviewer(matcher, Consultant(llm), reasons=False) if llm else None
    outcomes = defaultdict(list)
    for batch in in_batches(queries, 64, "Searching", len(queries), progress):
        for query, analysis in zip(batch, matcher.analyst.analyse_posts(batch, OWN), strict=True):
            answers = dataset.answers[query.id]
            outcomes[PRODUCT].append(run_post(matcher, query, analysis, answers))
            if reviewer:
                outcomes[WITH_LLM].append(run_post(matcher, query, analysis, answers, reviewer=reviewer))
            for system, outcome in (
                rivals.run_post(query.text, analysis.typed, answers).items() if rivals else ()
            ):
                outcomes[system].append(outcome)
    return Evaluation(
        dataset, split, queries, outcomes, matcher.scorer.ranker.same, matcher.generation.checks.count()
    )
