"""One answer for each article, and one group for each claim."""

from collections.abc import Sequence

import regex

from dejacheck.analysis.passage import Passage, Stack
from dejacheck.records import FactCheck
from dejacheck.rerank.conflicts import find_conflict
from dejacheck.rerank.scoring import Scorer
from dejacheck.text.clean import clean_title
from dejacheck.text.links import canonical, names_one_item

_SITE_NAME_LENGTH = 30


def is_copy(one: FactCheck, other: FactCheck) -> bool:
    """Whether two records are one check, loaded twice. Two that differ in claim or rating never are."""
    if one.rating and other.rating and _plain(one.rating) != _plain(other.rating):
        return False
    if not (one.url and other.url):
        return _wording(one) == _wording(other)
    link = canonical(one.url)
    if link != canonical(other.url):
        return False
    if one.claim and other.claim:
        return _plain(one.claim) == _plain(other.claim)
    if one.title and other.title:
        titles = (_plain(clean_title(each.title or "", each.publisher or "")) for each in (one, other))
        shorter, longer = sorted(titles, key=len)
        # A page adds the site's name to the feed's title.
        return longer.startswith(shorter) and len(longer) - len(shorter) <= min(
            len(shorter), _SITE_NAME_LENGTH
        )
    # One has the page's claim and the other the feed's title.
    return names_one_item(link) and bool(one.claim or other.claim or one.headline == other.headline)


def _plain(text: str | None) -> str:
    return " ".join(regex.findall(r"\w+", (text or "").casefold()))


def _wording(check: FactCheck) -> tuple[object, ...]:
    return (
        *map(_plain, (check.claim, check.title, check.summary, check.publisher)),
        check.date,
        check.images,
    )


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
