"""Which column holds which field."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import regex

from dejacheck.errors import InputError
from dejacheck.records import FactCheck, Post
from dejacheck.sources.reading import Reading

# In order of preference. After our own come the names of ClaimReview, Google, Meedan Check and FACTCK.BR.
_SHARED = {
    "lang": "lang language languagecode inlanguage idioma langue sprache",
    "images": "images image imageurl imageurls picture pictures photo screenshot screenshots thumbnail",
}
_OF_CHECKS = {
    "claim": "claim claimreviewed claimtext statement alegação afirmación afirmação affirmation behauptung",
    "title": "title factchecktitle reviewtitle headline título titulo titre titel",
    "summary": "summary factchecksummary reviewbody description excerpt resumo resumen résumé",
    "body": "body articlebody content article fulltext",
    "url": "url factcheckurl reviewurl link articleurl permalink enlace lien",
    "date": """date datepublished reviewdate published publishedat publishdate publisheddate publicationdate
        pubdate createdat fecha datum updatedat claimdate""",
    "updated": "updated updatedat datemodified lastmodified modified",
    "rating": """rating textualrating reviewratingalternatename alternatename alternativename reviewrating
        verdict ruling veredicto veredito calificación classificação bewertung label""",
    "publisher": """publisher publishername authorname workspace organization organisation factchecker author
        publishersite""",
    "claimant": "claimant itemreviewedauthorname speaker claimedby",
    "appearances": "appearances appearance appearanceurl itemreviewedappearanceurl firstappearance",
    **_SHARED,
}
_OF_POSTS = {
    "text": """text message messagetext tip tiptext post posttext content tweet fulltext body claim caption
        description texto mensagem mensaje texte nachricht""",
    "date": "date received receivedat createdat timestamp fecha datum",
    **_SHARED,
}
_PORTUGUESE = {"alegação", "afirmação", "título", "veredito", "classificação", "resumo"}
_CONTENT = {FactCheck: ("claim", "title", "summary", "images"), Post: ("text", "images")}
RATING_VALUE, BEST_RATING = "rating value", "best rating"


@lru_cache(4096)
def _plain(name: str) -> str:
    """ "claimReview[0].publisher.name" and "Publisher name" are the same."""
    return regex.sub(
        r"[\W_]+", "", regex.sub(r"^claim_?review(?:\W+0)?\W+|\W0(?=\W)", "", name.strip().casefold())
    )


def content_fields(reading: Reading) -> tuple[str, ...]:
    return _CONTENT[FactCheck if issubclass(reading.kind, FactCheck) else Post]


def match_columns(names: Sequence[str], reading: Reading) -> dict[str, int]:
    """For each field that has one, the place of its column."""
    return _matched(tuple(names), reading.kind, tuple(reading.options.columns.items()))


@lru_cache(256)
def _matched(
    names: tuple[str, ...], kind: type[FactCheck] | type[Post], chosen: tuple[tuple[str, str], ...]
) -> dict[str, int]:
    if unknown := [field for field, _ in chosen if field not in kind.model_fields]:
        fields = ", ".join(name for name in kind.model_fields if name != "copies")
        raise InputError(f"there is no field {unknown[0]!r} to map a column to. The fields: {fields}")
    taken = {_plain(column) for _, column in chosen}
    places = {_plain(name): at for at, name in reversed(list(enumerate(names)))}
    free = {name: at for name, at in places.items() if name not in taken}
    usual = _OF_CHECKS if issubclass(kind, FactCheck) else _OF_POSTS
    found = {}
    for field in kind.model_fields:
        if aliases := [alias for alias in usual.get(field, _plain(field)).split() if alias in free]:
            found[field] = free[aliases[0]]
    if issubclass(kind, FactCheck):
        if "date" not in found and "data" in free and free.keys() & _PORTUGUESE:
            found["date"] = free["data"]
        # To Google "text" is the claim. Beside a title and nothing of Google's, it is the article.
        if "text" in free:
            found.setdefault(
                "claim" if "textualrating" in free or "title" not in found else "body", free["text"]
            )
        found |= {
            field: free[_plain(field)] for field in (RATING_VALUE, BEST_RATING) if _plain(field) in free
        }
    return found | {field: places[_plain(column)] for field, column in chosen if _plain(column) in places}


def missing_columns(names: Sequence[str], reading: Reading) -> list[str]:
    return [column for column in reading.options.columns.values() if _plain(column) not in map(_plain, names)]


def described(names: Sequence[str], columns: Mapping[str, int]) -> str:
    read = ", ".join(
        f"“{names[at]}” as {field}" for field, at in sorted(columns.items(), key=lambda each: each[1])
    )
    ignored = ", ".join(f"“{name}”" for at, name in enumerate(names) if name and at not in columns.values())
    return f"read {read}" + (f"; ignored {ignored}" if ignored else "") + "."


def no_content(names: Sequence[str], reading: Reading) -> str:
    fields = content_fields(reading)
    shown = ", ".join(f"“{name[:40]}”" for name in names[:20] if name) or "none"
    return (
        f"no column is named like {' or '.join(fields)}. The columns: {shown}. "
        f"Say which it is with --column {fields[0]}=NAME"
    )
