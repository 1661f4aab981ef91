"""Uploaded sheets of tips. They are worked through one at a time, and kept only in memory."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from starlette.exceptions import HTTPException

from dejacheck.api import limits
from dejacheck.api.bodies import Sheet, shown
from dejacheck.api.refusals import logged
from dejacheck.engine.index import Index
from dejacheck.errors import InputError
from dejacheck.records import FactCheck
from dejacheck.sources.access import PUBLIC
from dejacheck.sources.tip_files import TipFile
from dejacheck.tips.sheet import result_rows

_MESSAGES_SHOWN = 20


class _Cancelled(Exception):
    pass


@dataclass
class Job:
    sheet: Sheet
    separator: str
    file: TipFile | None
    """Held here until its turn, and not by the queue, so that discarding it frees it."""
    rows: list[list[Any]] = field(default_factory=list)
    expiry: threading.Timer | None = None


class SheetJobs:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._jobs: dict[str, Job] = {}
        self._worker = ThreadPoolExecutor(1, "sheets")

    def start(self, file: TipFile, tips: int) -> Sheet:
        if len(self._jobs) >= limits.MAX_SHEETS:
            finished = [id for id, job in list(self._jobs.items()) if job.expiry]
            if not finished:
                raise HTTPException(429, f"{limits.MAX_SHEETS} sheets are already waiting. Try again later.")
            self.discard(finished[0])
        notes = [note.text for note in file.notes]
        sheet = Sheet(
            id=secrets.token_urlsafe(16),
            state="waiting",
            task="",
            done=0,
            total=tips,
            tips=tips,
            messages=notes,
            clusters=[],
        )
        self._jobs[sheet.id] = Job(sheet, file.separator, file)
        self._worker.submit(self._run, sheet.id)
        return sheet

    def get(self, id: str) -> Job:
        if not (job := self._jobs.get(id)):
            raise HTTPException(
                404, "There is no such sheet. One is kept for an hour, and not over a restart."
            )
        return job

    def discard(self, id: str) -> None:
        if (job := self._jobs.pop(id, None)) and job.expiry:
            job.expiry.cancel()

    def close(self) -> None:
        for id in list(self._jobs):
            self.discard(id)
        self._worker.shutdown(cancel_futures=True)

    def _run(self, id: str) -> None:
        if not ((job := self._jobs.get(id)) and (file := job.file)):
            return
        sheet, job.file = job.sheet, None

        def progress(task: str, done: int, total: int | None) -> None:
            if sheet.id not in self._jobs:
                raise _Cancelled
            sheet.state, sheet.task, sheet.done, sheet.total = "running", task, done, total or 0

        try:
            contents = [tip.content for tip in file.tips if not isinstance(tip.content, FactCheck)]
            result = self._index.cluster(contents, access=PUBLIC, progress=progress)
            job.rows = result_rows(
                file.header, zip((tip.cells for tip in file.tips), result.answers, strict=True), result.groups
            )
            sheet.messages += list(
                dict.fromkeys(each for answer in result.answers for each in answer.warnings)
            )[:_MESSAGES_SHOWN]
            sheet.clusters = [
                each.model_copy(
                    update={"hit": each.hit and shown(each.hit.model_copy(update={"body": None}))}
                )
                for each in result.clusters
            ]
            sheet.state = "done"
        except _Cancelled:
            return
        except Exception as error:  # The thread has nobody else to tell.
            sheet.messages.append(str(error) if isinstance(error, InputError) else logged(error))
            sheet.state = "failed"
        job.expiry = threading.Timer(limits.SHEET_SECONDS, self.discard, [sheet.id])
        job.expiry.daemon = True
        job.expiry.start()
