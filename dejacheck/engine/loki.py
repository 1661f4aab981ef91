"""An index as the retriever of Loki (Libr-AI/OpenFactVerification)."""

from collections.abc import Iterable, Mapping

from dejacheck.engine.arguments import Day
from dejacheck.engine.index import Index

Queries = Mapping[str, Iterable[str]]


class LokiRetriever:
    def __init__(self, index: Index, as_of: Day = None) -> None:
        self._index, self._as_of = index, as_of

    def retrieve_evidence(
        self,
        claim_queries_dict: Queries | None = None,
        top_k: int = 3,
        *,
        claim_query_dict: Queries | None = None,
        **_: object,
    ) -> dict[str, list[dict[str, str]]]:
        """Loki passes its claims by either name. The claim is searched itself: its queries suit a web
        search."""
        claims = list(claim_queries_dict or claim_query_dict or ())
        return {
            claim: [{"text": passage.text, "url": passage.url or ""} for passage in found.passages]
            for claim, found in zip(
                claims, self._index.evidence(claims, top_k, as_of=self._as_of), strict=True
            )
        }
