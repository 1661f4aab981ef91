"""Filters as SQL, on a table of records called r."""

import json

from dejacheck.records import Filters
from dejacheck.store.embedded.database import AMONG


def where(filters: Filters | None) -> tuple[str, list[object]]:
    conditions: list[str] = ["1"]
    parameters: list[object] = []
    if filters and filters.langs:
        conditions.append(f"r.lang {AMONG}")
        parameters.append(json.dumps(filters.langs))
    if filters and filters.publishers:
        conditions.append(f"(r.publisher {AMONG} OR r.site {AMONG})")
        parameters += [json.dumps(filters.publishers)] * 2
    if filters and (filters.since or filters.until):
        conditions.append("r.day BETWEEN ? AND ?")
        parameters += filters.days
    if filters and filters.blocked:
        conditions.append(f"r.site NOT {AMONG}")
        parameters.append(json.dumps(filters.blocked))
    return " AND ".join(conditions), parameters
