"""Stores what a person decided about a post and a fact-check."""

from dejacheck.errors import InputError
from dejacheck.indexer.analyst import Analyst
from dejacheck.indexer.drafts import POSTS
from dejacheck.indexer.indexer import Indexer
from dejacheck.records import Post, StoredPost, digest, parse
from dejacheck.sources.access import STORED, Access
from dejacheck.sources.items import Incoming, Origin
from dejacheck.store.protocol import Generation


def confirm(generation: Generation, post_id: str, factcheck_id: str, undo: bool) -> None:
    if not (post := _stored(generation, post_id)):
        raise InputError(f"No stored post has the id {post_id!r}.")
    if undo and factcheck_id not in post.factchecks:
        raise InputError(f"Post {post_id!r} is not confirmed for {factcheck_id!r}.")
    if not undo and not generation.checks.documents([factcheck_id]):
        raise InputError(f"No fact-check has the id {factcheck_id!r}.")
    _save(generation, post, factcheck_id, None if undo else True, STORED)


def decide(generation: Generation, post: Post, factcheck_id: str, same: bool, access: Access) -> str:
    """The post is known by its content, so that decisions on several fact-checks gather on one record."""
    id = digest(post.text, *post.images)
    stored = _stored(generation, id) or parse(StoredPost, {**dict(post), "id": id})
    _save(generation, stored, factcheck_id, same, access)
    return id


def _stored(generation: Generation, id: str) -> StoredPost | None:
    document = generation.posts.documents([id]).get(id)
    return StoredPost.model_validate_json(document) if document else None


def _save(
    generation: Generation, post: StoredPost, factcheck_id: str, same: bool | None, access: Access
) -> None:
    lists = {
        name: (*(id for id in getattr(post, name) if id != factcheck_id), *[factcheck_id] * (same is wanted))
        for name, wanted in (("factchecks", True), ("not_factchecks", False))
    }
    Indexer(Analyst(generation), POSTS).add([Incoming(post.model_copy(update=lists), Origin(access=access))])
