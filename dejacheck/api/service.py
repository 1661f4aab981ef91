"""What the routes share."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from dejacheck.api.authority import Authority
from dejacheck.api.lanes import Lanes
from dejacheck.api.sheet_jobs import SheetJobs
from dejacheck.engine.index import Index


@dataclass(frozen=True)
class Service:
    index: Index
    authority: Authority
    sheets: SheetJobs
    is_demo: bool = False
    lanes: Lanes = field(default_factory=Lanes)


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
