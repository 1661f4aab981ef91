"""What is known of an entry before its text is embedded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dejacheck.analysis.layout import Layout, check_layout, picture_layout, post_layout
from dejacheck.analysis.passage import ANALYSIS_VERSION
from dejacheck.analysis.picture import Picture
from dejacheck.models.encoder import Role
from dejacheck.records import FactCheck, StoredPost, digest, language_code, publisher_key
from dejacheck.store.protocol import Collection, Entry, Generation
from dejacheck.text.language import detect_language
from dejacheck.text.links import find_links, item_links, site_name

Record = FactCheck | StoredPost

_NO_VECTORS = np.zeros((0, 0), np.int8)


class Draft(NamedTuple):
    entry: Entry
    layouts: list[Layout]


@dataclass(frozen=True)
class Kind:
    """How one of the two kinds of record is indexed."""

    name: str
    record: type[FactCheck] | type[StoredPost]
    role: Role
    collection: Callable[[Generation], Collection]


CHECKS = Kind("fact-checks", FactCheck, "document", lambda generation: generation.checks)
POSTS = Kind("posts", StoredPost, "query", lambda generation: generation.posts)


def draft(record: Record, pictures: Sequence[Picture] = ()) -> Draft:
    return _draft_check(record, pictures) if isinstance(record, FactCheck) else _draft_post(record, pictures)


def _draft_check(check: FactCheck, pictures: Sequence[Picture]) -> Draft:
    layouts = check_layout(check) + picture_layout(picture.text() for picture in pictures)
    check = check.model_copy(
        update={"lang": check.lang or detect_language(layouts[0].text if layouts else "")}
    )
    entry = replace(
        _bare_entry(check, layouts, pictures),
        links=item_links(check.url, *check.appearances),
        publisher=publisher_key(check.publisher or ""),
        site=site_name(check.url),
    )
    return Draft(entry, layouts)


def _draft_post(post: StoredPost, pictures: Sequence[Picture]) -> Draft:
    layouts = post_layout(post.text) + picture_layout(picture.text(with_stamps=True) for picture in pictures)
    links = item_links(*find_links(post.text))
    return Draft(
        replace(
            _bare_entry(post, layouts, pictures),
            links=links,
            confirmed=bool(post.factchecks or post.not_factchecks),
        ),
        layouts,
    )


def _bare_entry(record: Record, layouts: list[Layout], pictures: Sequence[Picture]) -> Entry:
    return Entry(
        id=record.id,
        document=record.model_dump_json(exclude_defaults=True, exclude={"copies"}),
        text_hash=digest(ANALYSIS_VERSION, *(layout.identity for layout in layouts)),
        passages=(),
        vectors=_NO_VECTORS,
        lang=language_code(record.lang or ""),
        date=record.date,
        pictures=pictures,
    )
