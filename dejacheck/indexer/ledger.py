"""Decides what an incoming fact-check does to the index: add, merge, correct, or stay out."""

import datetime
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import regex

from dejacheck.indexer.identity import (
    as_article,
    derived_id,
    is_one_check,
    likeness,
    merged,
    plain,
    with_lists_of,
)
from dejacheck.records import FactCheck, Filters, digest
from dejacheck.sources.items import Incoming, Origin, Standing
from dejacheck.store.protocol import Generation
from dejacheck.text.links import item_links
from dejacheck.text.ratings import verdict_of

# Notes, by the start of their name.
_HISTORY = "history "
"""Who last set a record's fields, if not the user, and when each earlier rating was replaced."""
_REMOVED = "removed "
"""The claims of an article that the user removed. Once none of it is left, the whole article stays out."""
_REWORDED = 0.6


class Ledger:
    """For one batch. It reads what the batch needs at once."""

    def __init__(self, generation: Generation, batch: Sequence[Incoming]) -> None:
        self._generation = generation
        checks = [each.record for each in batch if isinstance(each.record, FactCheck)]
        unnamed = [check for check in checks if not check.id]
        links = item_links(*(check.url for check in checks))
        ids = [*map(derived_id, unnamed), *(generation.checks.linked(links, Filters()) if links else ())]
        ids += [check.id for check in checks if check.id]
        self._held: dict[str, FactCheck] = {}
        self._by_article: dict[str, dict[str, None]] = defaultdict(dict)
        for document in generation.checks.documents(ids).values() if ids else ():
            self._hold(FactCheck.model_validate_json(document))
        names = [*(_HISTORY + id for id in self._held), *map(_grave, checks)]
        self._notes = (
            {name: json.loads(note) for name, note in generation.notes(names).items()} if names else {}
        )
        self._changed: set[str] = set()
        self.renamed: dict[str, str] = {}
        """Derived ids that gave way to one of the user's."""
        self.warnings: list[str] = []

    def take(self, incoming: Incoming) -> list[FactCheck]:
        """The records as they are to be stored. None for one that the user removed."""
        check, origin = incoming.record, incoming.origin
        assert isinstance(check, FactCheck)
        if self._stays_removed(check, origin):
            return []
        siblings = [self._held[id] for id in self._by_article[_article(check)]] if _article(check) else []
        if check.id:
            return [self._hold(self._named(check, siblings, origin))]
        own = [
            each
            for each in siblings
            if is_one_check(each, check) and not self._is_own_row(each, check, origin)
        ]
        own = own or [each for each in (self._held.get(derived_id(check)),) if each]
        # To a publisher's page or feed, a link is one article, however its title has changed.
        if not own and (origin.standing < Standing.OWN or any(map(self._is_published, siblings))):
            own = [each for each in siblings if not (each.claim and check.claim)]
        if not own and check.claim:
            own = self._reworded(check, incoming.beside, siblings)
        if check.claim or len(own) == 1:
            own = sorted(own, key=lambda each: not each.claim)[:1]
        elif own:
            check = as_article(check).model_copy(update={"updated": check.updated})
        if own:
            return [self._hold(self._merge(stored, check, origin)) for stored in own]
        check = check.model_copy(update={"id": derived_id(check)})
        self._record(check, origin, None)
        return [self._hold(check)]

    def _reworded(
        self, check: FactCheck, beside: Sequence[str] | None, siblings: Sequence[FactCheck]
    ) -> list[FactCheck]:
        """The record whose claim the article no longer holds. A table or a feed does not say what is gone."""
        others = sorted(siblings, key=lambda each: -likeness(each.claim, check.claim))
        if beside is not None:
            gone = [each for each in others if plain(each.claim) not in map(plain, beside)]
            return [
                each
                for each in gone
                if likeness(each.claim, check.claim) >= _REWORDED or self._standing(each) == Standing.PAGE
            ][:1]
        for other in others[:1]:
            if likeness(other.claim, check.claim) >= _REWORDED and verdict_of(other.rating) != verdict_of(
                check.rating
            ):
                self.warnings.append(
                    f"{check.url} now has two like claims with other ratings. If one corrects the other, "
                    f"remove the old: {other.id} is “{other.claim}”, rated {other.rating}."
                )
        return []

    def _standing(self, check: FactCheck) -> int:
        return (self._notes.get(_HISTORY + check.id) or {}).get("standing", Standing.OWN)

    def _named(self, check: FactCheck, siblings: Sequence[FactCheck], origin: Origin) -> FactCheck:
        """An id replaces its record, unless that holds fields from another source too."""
        stored = self._held.get(check.id)
        if stored and origin.standing < Standing.OWN and _article(stored) != _article(check):
            # Another source's numbering must not overwrite a record.
            return self.take(Incoming(check.model_copy(update={"id": ""}), origin._replace(is_pulled=False)))[
                0
            ]
        if (
            stored
            and stored.url
            and check.url
            and _article(stored) != _article(check)
            and plain(stored.headline) != plain(check.headline)
        ):
            self.warnings.append(f"The id {check.id!r} was that of {stored.url}. That record is replaced.")
        elif stored and (self._notes.get(_HISTORY + stored.id) or {}).get("merged"):
            return self._merge(stored, check, origin)
        elif not stored and (
            twin := next(
                (
                    each
                    for each in siblings
                    if _is_unnamed(each) and not _is_unnamed(check) and is_one_check(each, check)
                ),
                None,
            )
        ):
            self.renamed[twin.id] = check.id
            del self._held[twin.id], self._by_article[_article(twin)][twin.id]
            self._set(_HISTORY + check.id, self._notes.get(_HISTORY + twin.id))
            self._set(_HISTORY + twin.id, None)
            return self._merge(twin.model_copy(update={"id": check.id}), check, origin, is_joined=True)
        self._record(check, origin, stored)
        return check

    def bury(self, ids: Sequence[str]) -> None:
        for document in self._generation.checks.documents(ids).values():
            check = FactCheck.model_validate_json(document)
            grave = _grave(check)
            before = self._notes.get(grave) or json.loads(self._generation.notes([grave]).get(grave, "[]"))
            self._set(grave, [*before, _claim_key(check)])
            self._set(_HISTORY + check.id, None)
        self.save()

    def save(self) -> None:
        if self._changed:
            notes = {name: self._notes[name] for name in self._changed}
            self._generation.set_notes(
                {name: json.dumps(note) if note else None for name, note in notes.items()}
            )

    def _stays_removed(self, check: FactCheck, origin: Origin) -> bool:
        """A pull never brings a record back. Naming it to `index` does."""
        claims, own = self._notes.get(_grave(check)) or [], _claim_key(check)
        if origin.is_pulled:
            is_held = bool(_article(check) and self._by_article[_article(check)])
            return own in claims or (bool(claims) and not is_held)
        if own in claims:
            self._set(_grave(check), [claim for claim in claims if claim != own])
        return False

    def _merge(
        self, stored: FactCheck, check: FactCheck, origin: Origin, is_joined: bool = False
    ) -> FactCheck:
        wins = self._wins(stored, check, origin)
        record = with_lists_of(merged(check, stored) if wins else merged(stored, check), stored, check)
        if wins and (check.rating or not stored.rating):
            self._record(record, origin, stored)
        if is_joined or not _is_unnamed(stored):
            self._set(_HISTORY + record.id, (self._notes.get(_HISTORY + record.id) or {}) | {"merged": True})
        return record

    def _wins(self, stored: FactCheck, check: FactCheck, origin: Origin) -> bool:
        history = self._notes.get(_HISTORY + stored.id) or {}
        standing = self._standing(stored)
        if stored.updated and check.updated and stored.updated != check.updated:
            age = (check.updated - stored.updated).total_seconds()
        else:
            days = [each.updated.date() if each.updated else each.date for each in (check, stored)]
            age = (days[0] - days[1]).days if days[0] and days[1] else 0
        if origin.standing == Standing.OWN:
            return age >= 0 or not check.updated
        if replaced := history.get("replaced", {}).get(plain(check.rating)):
            return bool(check.updated and check.updated > datetime.datetime.fromisoformat(replaced))
        if stored.rating and not check.rating:
            return False
        if origin.standing < standing and plain(check.rating) == plain(stored.rating):
            return False  # It corrects nothing, and the other's wording is closer to the source.
        if age and (check.updated or origin.standing <= standing):
            return age > 0
        return origin.standing > standing or (
            origin.standing == standing and history.get("source") == digest(origin.name)
        )

    def _record(self, record: FactCheck, origin: Origin, before: FactCheck | None) -> None:
        name = _HISTORY + record.id
        replaced = dict((self._notes.get(name) or {}).get("replaced", {}))
        if before and before.rating and plain(before.rating) != plain(record.rating):
            replaced[plain(before.rating)] = (
                record.updated or datetime.datetime.now(datetime.UTC)
            ).isoformat()
        replaced.pop(plain(record.rating), None)
        history: dict[str, Any] = {"replaced": replaced} if replaced else {}
        if origin.standing < Standing.OWN:
            history |= {"standing": int(origin.standing), "source": digest(origin.name)}
        self._set(name, history)

    def _is_own_row(self, stored: FactCheck, check: FactCheck, origin: Origin) -> bool:
        """In the user's own files, one title over two summaries is two checks."""
        if origin.standing < Standing.OWN or self._is_published(stored) or stored.claim or check.claim:
            return False
        return bool(stored.summary and check.summary) and plain(stored.summary) != plain(check.summary)

    def _is_published(self, check: FactCheck) -> bool:
        return self._standing(check) < Standing.OWN

    def _hold(self, check: FactCheck) -> FactCheck:
        self._held[check.id] = check
        self._by_article[_article(check)][check.id] = None
        return check

    def _set(self, name: str, note: object) -> None:
        if (note or None) != (self._notes.get(name) or None) or note is None:
            self._notes[name] = note
            self._changed.add(name)


def _article(check: FactCheck) -> str:
    return next(iter(item_links(check.url)), "")


def _is_unnamed(check: FactCheck) -> bool:
    return bool(regex.fullmatch(r"[0-9a-f]{24}", check.id))


def _grave(check: FactCheck) -> str:
    return _REMOVED + digest(_article(check) or derived_id(check))


def _claim_key(check: FactCheck) -> str:
    return digest(plain(check.claim)) if check.claim else ""
