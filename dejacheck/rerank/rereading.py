"""A vision model reads the pictures that OCR could not."""

from collections.abc import Callable

from dejacheck.analysis.analyser import Analysis
from dejacheck.analysis.passage import has_words
from dejacheck.errors import ModelError
from dejacheck.models.language.consultant import Consultant
from dejacheck.models.language.interface import Prompt
from dejacheck.records import Answer, Hit, Post
from dejacheck.rerank.matcher import status_of
from dejacheck.rerank.ranker import Ranker

_ORDER = "Write out the text in this picture, exactly as it is written and with nothing else."
_MOST_TOKENS = 200
_MOST_CHARACTERS = 4000
_MOST_PICTURES = 4
_CAUTION = "the picture's text was read by a language model"


def reread(
    consultant: Consultant,
    analysis: Analysis,
    answer: Answer,
    search: Callable[[Post], Answer],
    ranker: Ranker,
    k: int,
) -> Answer:
    """A model may write what a picture does not say, so what its reading finds is never `same`."""
    numbered = zip(analysis.numbers, analysis.pictures, strict=True)
    unread = [(number, picture) for number, picture in numbered if number in analysis.unread][:_MOST_PICTURES]
    if not (unread and consultant.model.may_see):
        return answer
    try:
        replies = consultant.each(
            lambda each: consultant.ask(Prompt(_ORDER, _MOST_TOKENS, each[1].copy)), unread
        )
    except ModelError as error:
        warning = consultant.failure(error, "It did not read the picture.")
        return answer.model_copy(update={"warnings": (*answer.warnings, warning)})
    read = {
        number: reply.text[:_MOST_CHARACTERS]
        for (number, _), reply in zip(unread, replies, strict=True)
        if has_words(reply.text)
    }
    if not read:
        return answer
    hits = {hit.id: hit for hit in answer.hits}
    for hit in (_marked(each, ranker) for each in search(Post(text="\n".join(read.values()))).hits):
        if hit.id not in hits or (hits[hit.id].score < hit.score and not hits[hit.id].why.picture):
            hits[hit.id] = hit
    best = sorted(hits.values(), key=lambda hit: -hit.score)[:k]
    return answer.model_copy(
        update={
            "hits": tuple(best),
            # Finding nothing for a reading that may be invented says nothing about the post.
            "status": status_of(best, analysis.is_readable),
            "picture_texts": tuple(
                read.get(number, text) for number, text in enumerate(answer.picture_texts)
            ),
            "model_read": tuple(read),
        }
    )


def _marked(hit: Hit, ranker: Ranker) -> Hit:
    return hit.model_copy(
        update={
            "score": min(hit.score, ranker.doubtful),
            "match": "related" if hit.match == "same" else hit.match,
            "why": hit.why.model_copy(update={"cautions": (*hit.why.cautions, _CAUTION)}),
        }
    )
