"""One answer for each article, and one group for each claim."""

from collections.abc import Sequence

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.indexer.identity import is_one_check, plain
from dejacheck.records import FactCheck
from dejacheck.rerank.conflicts import find_conflict
from dejacheck.rerank.scoring import Scorer


def is_copy(one: FactCheck, other: FactCheck) -> bool:
    """Whether two records are one check, loaded twice. Two that differ in claim or rating never are."""
    disagree = one.rating and other.rating and plain(one.rating) != plain(other.rating)
    return not disagree and is_one_check(one, other)


def group_numbers(leads: Sequence[Passage | None], scorer: Scorer) -> list[int | None]:
    """A number, from 1, for each set of two or more lead passages that check one claim."""
    present = [(at, lead) for at, lead in enumerate(leads) if lead]
    groups: list[list[int]] = []
    if len(present) > 1:
        vectors = scorer.adapter(Stack([lead for _, lead in present]).vectors)
        alike = vectors @ vectors.T >= scorer.ranker.alike
        for row, (_, lead) in enumerate(present):
            for group in groups:
                first = present[group[0]][1]
                same_words = first.wording == lead.wording
                if same_words or (
                    alike[row, group[0]] and not find_conflict(scorer.pair(Stack([first]), lead))
                ):
                    group.append(row)
                    break
            else:
                groups.append([row])
    shared = (group for group in groups if len(group) > 1)
    numbers = {present[row][0]: number for number, group in enumerate(shared, 1) for row in group}
    return [numbers.get(at) for at in range(len(leads))]
