"""When two fact-checks are one, and what the one then holds."""

import regex

from dejacheck.records import MAX_LINKS, MAX_PICTURES, FactCheck, digest
from dejacheck.text.clean import clean_title
from dejacheck.text.links import canonical, names_one_item

_SITE_NAME_LENGTH = 30
_OF_THE_ARTICLE = ("title", "summary", "body", "date", "lang", "publisher", "images")


def plain(text: str | None) -> str:
    return " ".join(regex.findall(r"\w+", (text or "").casefold()))


def likeness(one: str | None, other: str | None) -> float:
    mine, theirs = (set(plain(each).split()) for each in (one, other))
    return len(mine & theirs) / max(len(mine | theirs), 1)


def derived_id(check: FactCheck) -> str:
    """One article may check several claims, so its link alone is no identity."""
    wording = [check.claim] if check.claim else [check.title, check.summary, *check.images]
    link = canonical(check.url or "")
    # With no link, only the date tells two checks of one claim apart.
    return digest(link or check.publisher, *wording, *([str(check.date)] if check.date and not link else ()))


def is_one_check(one: FactCheck, other: FactCheck) -> bool:
    """Whether two records are one check, loaded twice. Ratings aside: one of them may be corrected."""
    if not (one.url and other.url):
        return one.date == other.date and _wording(one) == _wording(other)
    link = canonical(one.url)
    if link != canonical(other.url):
        return False
    if one.claim and other.claim:
        return plain(one.claim) == plain(other.claim)
    if one.title and other.title:
        titles = (plain(clean_title(each.title or "", each.publisher or "")) for each in (one, other))
        shorter, longer = sorted(titles, key=len)
        # A page adds the site's name to the feed's title.
        return longer.startswith(shorter) and len(longer) - len(shorter) <= min(
            len(shorter), _SITE_NAME_LENGTH
        )
    # One has the page's claim and the other the feed's title.
    return names_one_item(link) and bool(one.claim or other.claim or one.headline == other.headline)


def _wording(check: FactCheck) -> tuple[object, ...]:
    return (*map(plain, (check.claim, check.title, check.summary, check.publisher)), check.images)


def merged(winner: FactCheck, loser: FactCheck) -> FactCheck:
    """The winner, with its gaps filled and both lists of links and pictures."""
    fields = {name: value or getattr(loser, name) for name, value in winner}
    if winner.rating and loser.rating and plain(winner.rating) != plain(loser.rating):
        fields["updated"] = winner.updated
    elif loser.rating and not winner.rating:
        fields["updated"] = loser.updated  # It dates the rating.
    for name in ("summary", "body"):
        # Feeds cut these short.
        if plain(getattr(loser, name)).startswith(plain(fields[name])[:-20] or "\0"):
            fields[name] = max(fields[name], getattr(loser, name), key=lambda text: len(text) // 40)
    return winner.model_copy(update=fields)


def with_lists_of(record: FactCheck, stored: FactCheck, incoming: FactCheck) -> FactCheck:
    """In the order first seen, whichever won, so that loading either again changes nothing."""
    links = {canonical(link) or link: link for link in (*incoming.appearances, *stored.appearances)}
    order = dict.fromkeys(canonical(link) or link for link in (*stored.appearances, *incoming.appearances))
    return record.model_copy(
        update={
            "id": stored.id,
            "appearances": tuple(links[key] for key in order)[:MAX_LINKS],
            "images": tuple(dict.fromkeys((*stored.images, *incoming.images)))[:MAX_PICTURES],
            "copies": incoming.copies,
        }
    )


def as_article(check: FactCheck) -> FactCheck:
    """What it says of the article, apart from any one claim in it."""
    return FactCheck.model_construct(**{name: getattr(check, name) for name in _OF_THE_ARTICLE})
