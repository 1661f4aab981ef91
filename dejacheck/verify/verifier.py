"""The stages of verification, run in order into one report."""

from dataclasses import dataclass, replace

from dejacheck.analysis.analyser import Analysis
from dejacheck.arrays import one_blas_thread
from dejacheck.errors import ModelError
from dejacheck.models.language.consultant import Consultant
from dejacheck.records import Answer, Post
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.matcher import Matcher
from dejacheck.rerank.reviewer import Reviewer
from dejacheck.verify.attribution import attribute
from dejacheck.verify.consistency import LIKELY, mismatches_in
from dejacheck.verify.context import reuses_in
from dejacheck.verify.dossier import Dossier
from dejacheck.verify.doubts import second_look
from dejacheck.verify.findings import Citations
from dejacheck.verify.gathering import DEPTH, cited, gather
from dejacheck.verify.narratives import core_of, similar_hoaxes
from dejacheck.verify.report import Lead, Report
from dejacheck.verify.shipped import Judges
from dejacheck.verify.verdict import Ruling, rule

_WITH_NO_EVIDENCE = {
    "unreadable": "The post could not be searched.",
    "not_found": "No fact-check here covers the post, which does not make it true.",
}


@dataclass(frozen=True)
class Verifier:
    matcher: Matcher
    judges: Judges
    reference: Matcher | None = None
    consultant: Consultant | None = None
    in_full: bool = True
    """With the leads and the attribution, on which no verdict depends."""

    def __call__(self, post: Post, analysis: Analysis, request: Request) -> Report:
        with one_blas_thread:
            dossier = gather(self.matcher, post, analysis, request, self.reference)
            mismatches = mismatches_in(dossier, self.judges.entities)
            reuses = reuses_in(dossier, self.judges.context)
        citations = Citations(dossier.hits)
        ruling = rule(dossier, mismatches, reuses, citations)
        quotations = [citations.rated(hit) for hit in ruling.hits]
        quotations += [
            "The post does not say just what was rated, so the rating is not carried over."
        ] * ruling.is_partial
        answer = dossier.answer
        if self.consultant:
            answer = Reviewer(self.matcher, self.consultant, self.in_full)(
                post, analysis, answer, replace(request, k=DEPTH)
            )
            answer = self._weighed_again(self.consultant, dossier, answer, ruling, citations)
        sentences = [each.text for each in ruling.findings] + quotations
        report = unverified(answer).model_copy(
            update={
                "verdict": ruling.verdict,
                "confidence": round(ruling.confidence, 3),
                "findings": tuple(ruling.findings),
                "evidence": tuple(citations.hits),
            }
        )
        if sentences or citations.hits:
            explanation = (
                " ".join(sentences) or f"{citations.rated(citations.hits[0])} It may be about another claim."
            )
            report = report.model_copy(update={"explanation": explanation})
        return self._completed(report, dossier, request) if self.in_full else report

    def _weighed_again(
        self, consultant: Consultant, dossier: Dossier, answer: Answer, ruling: Ruling, citations: Citations
    ) -> Answer:
        """The evidence keeps its numbers, and the verdict can only fall to `unverified`."""
        reviewed = {hit.id: cited(hit) for hit in answer.hits if hit.match != "weak"}
        quoted = [citations.number(hit) - 1 for hit in ruling.hits]
        evidence = [hit if hit.reference else reviewed.pop(hit.id, hit) for hit in citations.hits]
        doubted = [evidence[at] for at in quoted if citations.hits[at].match == "same"]
        stands = bool(ruling.rests_on) or any(hit.match == "same" for hit in doubted)
        citations.hits[:] = [*evidence, *reviewed.values()]
        try:
            weighed = consultant.each(
                lambda each: second_look(consultant, dossier, evidence, each), ruling.findings
            )
        except ModelError as error:
            weighed = ruling.findings
            warning = consultant.failure(error, "The findings stand without it.")
            answer = answer.model_copy(update={"warnings": (*answer.warnings, warning)})
        for before, after in zip(ruling.findings, weighed, strict=True):
            if before is ruling.rests_on:
                stands, ruling.confidence = (
                    after.confidence >= LIKELY,
                    min(ruling.confidence, after.confidence),
                )
        ruling.findings = weighed
        if not stands:
            ruling.verdict, ruling.confidence = "unverified", 0.0
        return answer

    def _completed(self, report: Report, dossier: Dossier, request: Request) -> Report:
        text = "\n".join(passage.text for passage in dossier.analysis.passages[:3])
        if text and report.verdict == "unverified" and report.status != "checked":
            report = report.model_copy(update={"similar_hoaxes": tuple(self._leads(text, report, request))})
        pictures = dossier.analysis.pictures
        if not (self.consultant and self.consultant.model.may_see and text and pictures):
            return report
        try:
            return report.model_copy(
                update={"attribution": attribute(self.consultant, text, pictures[0].copy)}
            )
        except ModelError as error:
            warning = self.consultant.failure(error, "It gave no opinion on the picture.")
            return report.model_copy(update={"warnings": (*report.warnings, warning)})

    def _leads(self, text: str, report: Report, request: Request) -> list[Lead]:
        tellings = [text, core_of(text, self.consultant)] if self.consultant else [text]
        listed = [*request.without, *(hit.id for hit in report.evidence if not hit.reference)]
        return similar_hoaxes(self.matcher, self.judges.head, tellings, replace(request, without=listed))


def unverified(answer: Answer) -> Report:
    """The report of a post for which there is no evidence."""
    return Report(
        **answer.model_dump(exclude={"hits"}),
        verdict="unverified",
        confidence=0,
        findings=(),
        evidence=(),
        explanation=_WITH_NO_EVIDENCE.get(answer.status, ""),
    )
