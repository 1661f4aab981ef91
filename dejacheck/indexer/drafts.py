"""What is known of an entry before anything is embedded."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dejacheck.analysis.layout import Layout, check_layout, post_layout
from dejacheck.analysis.passage import ANALYSIS_VERSION
from dejacheck.models.encoder import Role
from dejacheck.records import FactCheck, StoredPost, digest, language_code, publisher_key
from dejacheck.store.protocol import Collection, Entry, Generation
from dejacheck.text.language import detect_language
from dejacheck.text.links import canonical, find_links, names_one_item, site_of

_NO_VECTORS = np.zeros((0, 0), np.int8)


class Draft(NamedTuple):
    entry: Entry
    layouts: list[Layout]


def item_links(*links: str | None) -> list[str]:
    """The canonical links among these that name one post or article."""
    return [link for link in (canonical(each) for each in links if each) if link and names_one_item(link)]


def draft_check(check: FactCheck) -> Draft:
    layouts = check_layout(check)
    url = canonical(check.url or "")
    # One article may check several claims, so its link alone is no identity.
    wording = [check.claim] if check.claim else [check.title, check.summary, *check.images]
    id = check.id or digest(url or check.publisher, *wording)
    lang = check.lang or detect_language(layouts[0].text if layouts else "")
    check = check.model_copy(update={"id": id, "lang": lang})
    entry = replace(
        _bare_entry(check, layouts),
        links=item_links(check.url, *check.appearances),
        publisher=publisher_key(check.publisher or ""),
        site=site_of(url),
    )
    return Draft(entry, layouts)


def post_id(post: StoredPost) -> str:
    return post.id or digest(post.text, *post.images)


def draft_post(post: StoredPost) -> Draft:
    layouts = post_layout(post.text)
    post = post.model_copy(update={"id": post_id(post)})
    links = item_links(*find_links(post.text))
    return Draft(replace(_bare_entry(post, layouts), links=links, confirmed=bool(post.factchecks)), layouts)


def _bare_entry(record: FactCheck | StoredPost, layouts: list[Layout]) -> Entry:
    return Entry(
        id=record.id,
        document=record.model_dump_json(exclude_defaults=True),
        text_hash=digest(ANALYSIS_VERSION, *map(repr, layouts)),
        passages=(),
        vectors=_NO_VECTORS,
        lang=language_code(record.lang or ""),
        date=record.date,
    )


@dataclass(frozen=True)
class Kind:
    """How one of the two kinds of record is indexed."""

    name: str
    record: type[FactCheck] | type[StoredPost]
    role: Role
    collection: Callable[[Generation], Collection]


CHECKS = Kind("fact-checks", FactCheck, "document", lambda generation: generation.checks)
POSTS = Kind("posts", StoredPost, "query", lambda generation: generation.posts)


def draft(record: FactCheck | StoredPost) -> Draft:
    return draft_check(record) if isinstance(record, FactCheck) else draft_post(record)
