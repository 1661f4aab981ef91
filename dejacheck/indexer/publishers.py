"""The sites that the user trusts or blocks."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from dejacheck.errors import InputError
from dejacheck.store.protocol import Generation
from dejacheck.text.links import site_name

PUBLISHERS = "publishers"


@dataclass(frozen=True)
class Publishers:
    trusted: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    """Also each subdomain that the index held when its site was blocked, since a store compares whole
    names."""

    @classmethod
    def of(cls, generation: Generation) -> "Publishers":
        return cls.from_note(generation.notes([PUBLISHERS]).get(PUBLISHERS))

    @classmethod
    def from_note(cls, note: str | None) -> "Publishers":
        return cls(**{name: tuple(sites) for name, sites in json.loads(note or "{}").items()})

    def changed(
        self, trust: Sequence[str], block: Sequence[str], forget: Sequence[str], held: Iterable[str]
    ) -> "Publishers":
        trust, block, forget = ([_site(each) for each in names] for names in (trust, block, forget))

        def but(sites: Iterable[str], others: Sequence[str]) -> tuple[str, ...]:
            return tuple(
                sorted({site for site in sites if not any(is_under(site, other) for other in others)})
            )

        below = [site for site in held if any(is_under(site, each) for each in block)]
        return Publishers(
            but([*self.trusted, *trust], block + forget), but([*self.blocked, *block, *below], trust + forget)
        )

    def save(self, generation: Generation) -> None:
        generation.set_notes({PUBLISHERS: json.dumps(asdict(self))})

    def blocks(self, site: str) -> bool:
        return any(is_under(site, each) for each in self.blocked)

    def doubts(self, site: str) -> bool:
        """A record with no link is the user's own."""
        return bool(self.trusted and site) and not any(is_under(site, each) for each in self.trusted)


def _site(name: str) -> str:
    if not (site := site_name(name)) or " " in site:
        raise InputError(
            f"{name!r} is not a site such as example.org. Anyone can use a publisher's name, so give "
            "its site."
        )
    return site


def is_under(site: str, parent: str) -> bool:
    return site == parent or site.endswith("." + parent)
