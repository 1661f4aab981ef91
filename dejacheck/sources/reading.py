"""What a reader is told besides the bytes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import urljoin

from dejacheck.errors import InputError
from dejacheck.records import INLINE, KEPT, FactCheck, Post, parse
from dejacheck.sources.access import Access, is_web_address
from dejacheck.sources.items import Incoming, Origin, Problem, Standing

DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a field, the name of its column."""
    dates: DateOrder | None = None
    encoding: str | None = None
    pictures: bool = True


class Reading(NamedTuple):
    name: str
    kind: type[FactCheck] | type[Post] = FactCheck
    options: ReadOptions = ReadOptions()
    origin: Origin = Origin()
    folder: Path | None = None
    """Where relative paths of pictures start."""
    url: str | None = None
    """Where it was fetched from."""
    charset: str | None = None

    def published(self, standing: Standing) -> "Reading":
        """For a publisher's page or feed. Even saved in a file, it was written by someone else."""
        access = Access(named=self.origin.access.named)
        return self._replace(
            origin=self.origin._replace(standing=standing, access=access, name=self.origin.name or self.name)
        )

    def record(self, fields: Mapping[str, Any], where: str) -> Incoming | Problem:
        try:
            record = parse(self.kind, fields)
            if record.images:
                images = tuple(self._pictures(record.images))
                record = (
                    record.model_copy(update={"images": images})
                    if images
                    else parse(self.kind, {**dict(record), "images": ()})
                )
        except InputError as error:
            id = next((value for name, value in fields.items() if str(name).strip().lower() == "id"), None)
            return Problem(where, str(error), str(id) if isinstance(id, str | int) else None)
        return Incoming(record, self.origin, where)

    def _pictures(self, sources: tuple[str, ...]) -> Iterator[str]:
        for source in sources if self.options.pictures else ():
            if is_web_address(source) or source.startswith((INLINE, KEPT)):
                yield source
            elif self.url:
                if is_web_address(address := joined(self.url, source)):
                    yield address
            elif self.origin.access.files:
                yield str(self.folder / source) if self.folder and not source.startswith("~") else source
            elif self.kind is not FactCheck:
                yield source  # Its search will say that it was skipped.


def joined(base: str | None, link: str) -> str:
    try:
        return urljoin(base or "", link.strip())
    except ValueError:
        return ""
