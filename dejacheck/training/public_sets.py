"""The public sets that the shipped weights are fitted on, as training cases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dejacheck.analysis.analyser import analyse
from dejacheck.analysis.layout import post_layout
from dejacheck.eval.dataset import Dataset, load_dataset
from dejacheck.eval.evaluate import dataset_index
from dejacheck.indexer.analyst import Analyst
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import load_encoder
from dejacheck.models.names import DEFAULT_MODEL
from dejacheck.records import FactCheck
from dejacheck.rerank.ranker import ABSENT_WEIGHT
from dejacheck.text.links import item_links
from dejacheck.text.spelling import fold
from dejacheck.training.adapter_fit import Triple
from dejacheck.training.cases import Case, Example, make_cases
from dejacheck.training.variants import variants
from dejacheck.training.wordings import wording_triples
from dejacheck.training.written import Labelled, hoaxes, tips


class Use(NamedTuple):
    weight: float
    """Higher for clean labels and for scarce kinds of post."""
    false_alarms: float
    """The most posts that may get `same` with their fact-check removed."""
    variants: int = 0
    absent_weight: float = ABSENT_WEIGHT
    """Tuned so that one threshold comes near every set's limit, not only the strictest."""
    adapts: bool = True
    """Whether a post is close enough to its answer to train the adapter."""


FITTED_SETS = {
    "checkthat-en": Use(2.0, 0.02, variants=600, absent_weight=0.5),
    "claimnorm": Use(0.6, 0.03, variants=900, absent_weight=3.5),
    "cross-script": Use(5.0, 0.05),
    "checkthat-ar": Use(0.7, 0.05),
    "politifact-image-text": Use(0.3, 0.05, absent_weight=2.5),
    "checkthat-debates": Use(0.4, 0.05),
    "factchecktweet": Use(0.4, 0.05, absent_weight=3.0, adapts=False),
}
_WORDING_PAIRS = {"factchecktweet": 6000, "checkthat-en": 2500}
_VARIANT_WEIGHT = 1.2
_TIP_WEIGHT = 3.5
_HOAX_WEIGHT = 3.0


@dataclass(frozen=True)
class PublicSets:
    datasets: dict[str, Dataset]
    test_answers: frozenset[str]
    """The links and wordings of every set's test answers. The sets overlap, so ids would not do."""
    model: str

    @classmethod
    def load(cls, folder: Path, model: str = DEFAULT_MODEL) -> "PublicSets":
        datasets = {
            path.parent.name: load_dataset(path.parent) for path in sorted(folder.glob("*/qrels.tsv"))
        }
        marks = (
            mark
            for dataset in datasets.values()
            for query in dataset.split("test")
            for id in dataset.answers[query.id]
            for mark in _marks(dataset.corpus[id])
        )
        return cls(datasets, frozenset(marks), model)

    def fittable(self, checks: Iterable[FactCheck]) -> Iterator[FactCheck]:
        return (check for check in checks if self.test_answers.isdisjoint(_marks(check)))

    def cases(self, name: str, split: str) -> list[Case]:
        dataset, use = self.datasets[name], FITTED_SETS[name]
        allowed = self._allowed(dataset) if split != "test" else set(dataset.corpus)
        posts = [Labelled(query.text, dataset.answers[query.id]) for query in dataset.split(split)]
        return self._cases(
            dataset, [post for post in posts if post.answers <= allowed], use.weight, use.absent_weight
        )

    def variant_cases(self, name: str) -> list[Case]:
        dataset = self.datasets[name]
        made = variants(self.fittable(dataset.corpus.values()), FITTED_SETS[name].variants)
        return self._cases(dataset, [Labelled(*each) for each in made], _VARIANT_WEIGHT, 1.0)

    def tip_cases(self) -> list[Case]:
        checks, posts = tips()
        return self._cases(
            Dataset("tips", {check.id: check for check in checks}, [], {}), posts, _TIP_WEIGHT, 1.0
        )

    def hoax_cases(self) -> list[Case]:
        dataset = self.datasets["factchecktweet"]
        allowed = self._allowed(dataset)
        posts = [
            Labelled(text, right & allowed, (judged or right) - (right - allowed))
            for text, right, judged in hoaxes()
        ]
        return self._cases(dataset, posts, _HOAX_WEIGHT, ABSENT_WEIGHT)

    def spreading_posts(self) -> list[str]:
        """Real posts, nearly all of which spread their claim."""
        return [
            query.text
            for name in ("claimnorm", "checkthat-en")
            for query in self.datasets[name].split("train")
        ]

    def _allowed(self, dataset: Dataset) -> set[str]:
        return {check.id for check in self.fittable(dataset.corpus.values())}

    def wordings(self, without: str | None = None) -> list[Triple]:
        encoder = load_encoder(self.model)
        return [
            triple
            for name, most in _WORDING_PAIRS.items()
            if name != without
            for triple in wording_triples(self.fittable(self.datasets[name].corpus.values()), encoder, most)
        ]

    def _cases(
        self, dataset: Dataset, posts: Sequence[Labelled], weight: float, absent_weight: float
    ) -> list[Case]:
        if not posts:
            return []
        with dataset_index(dataset, None, self.model) as index:
            generation = index.existing()
            analysed = analyse(
                Analyst(generation).text_encoder(), [post_layout(post.text) for post in posts], "query"
            )
            examples = [
                Example(passages, post.answers, weight, absent_weight, post.judged)
                for passages, post in zip(analysed, posts, strict=True)
            ]
            return list(
                make_cases(
                    examples, generation.checks, Adapter.from_bytes(generation.settings.weights.adapter)
                )
            )


def _marks(check: FactCheck) -> list[str]:
    return [*item_links(check.url), *(fold(text.strip()) for text in (check.claim, check.title) if text)]
