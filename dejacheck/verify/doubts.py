"""A language model's second look at the findings. It can weaken a verdict, and never give one."""

from dejacheck.arrays import logistic, logit
from dejacheck.models.language.consultant import Consultant, Opinion, quoted
from dejacheck.records import ModelOpinion
from dejacheck.verify.dossier import Dossier
from dejacheck.verify.report import Cited, Finding

_WEIGHT = 0.4
_REASON_TOKENS = 32


def second_look(consultant: Consultant, dossier: Dossier, evidence: list[Cited], finding: Finding) -> Finding:
    pictures = dossier.analysis.pictures if consultant.model.may_see else ()
    if finding.post and finding.source:
        opinion = consultant.opinion(
            f"First text: {quoted(finding.post.quote)}\nSecond text: {quoted(finding.source.quote)}\n"
            f"Does the first have {quoted(finding.post.text)} in the place of the second's "
            f"{quoted(finding.source.text)}, and is that something else?",
            reason_tokens=_REASON_TOKENS,
        )
        # Never of a person: nobody is identified by their face.
        if pictures and finding.post.kind in ("place", "event"):
            shown = consultant.opinion(
                f"Does this picture show {quoted(finding.post.text)}?", pictures[0].copy
            )
            opinion = Opinion(logistic((opinion.logit - shown.logit) / 2), opinion.reason)
    elif finding.kind == "reused_picture":
        story = " ".join(passage.text for passage in dossier.caption.passages)
        opinion = consultant.opinion(
            f"Two captions of one picture.\nFirst: {quoted(evidence[finding.evidence[0] - 1].headline)}\n"
            f"Second: {quoted(story)}\nAre they about different events?",
            reason_tokens=_REASON_TOKENS,
        )
    else:
        return finding
    return finding.model_copy(
        update={
            "confidence": round(logistic(logit(finding.confidence) + _WEIGHT * opinion.logit), 3),
            "llm": ModelOpinion(score=round(opinion.yes, 3), reason=opinion.reason),
        }
    )
