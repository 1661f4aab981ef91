"""The sources that an index remembers, and pulling from them."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from dejacheck.errors import InputError
from dejacheck.indexer.analyst import Analyst
from dejacheck.indexer.drafts import CHECKS
from dejacheck.indexer.indexer import LOADING, AddReport, Indexer, batches, is_full
from dejacheck.progress import Progress
from dejacheck.sources.items import Incoming, Note, Problem
from dejacheck.sources.subscription import Subscription, memory_of, without_password
from dejacheck.store.protocol import Generation

_SOURCES = "sources"
_TURN_FOR_OTHERS = 0.1


@dataclass(frozen=True)
class Subscriptions:
    writing: Callable[[], AbstractContextManager[Generation]]
    generation: Callable[[], Generation | None]

    def all(self) -> list[Subscription]:
        return [
            Subscription.from_json(each) for each in json.loads(self._recall([_SOURCES]).get(_SOURCES, "[]"))
        ]

    def last_pulled(self, source: Subscription) -> str | None:
        name = memory_of(source) + "state"
        return json.loads(self._recall([name]).get(name, "{}")).get("pulled")

    def forget(self, name: str) -> None:
        """Its fact-checks stay."""
        found = [each for each in self.all() if name in (each.name, without_password(each.name))]
        if not found:
            raise InputError(f"{name!r} is not a remembered source. `dejacheck pull --list` shows them.")
        self._keep(found[0], forget=True)

    def pull(self, sources: Sequence[Subscription], full: bool, progress: Progress) -> AddReport:
        if not (sources := sources or self.all()):
            raise InputError("The index remembers no source. Name one, as in `dejacheck pull datacommons`.")
        report = AddReport()
        for source in sources:
            report.include(self._pull(source, full, progress))
        return report

    def _pull(self, source: Subscription, full: bool, progress: Progress) -> AddReport:
        """The lock is held only while a batch is stored, so a slow site keeps no other writer waiting."""
        from dejacheck.sources.pulling import Puller

        is_known = source in self.all()
        recall = self._recall if is_known and not full else lambda names: {}
        report, task = AddReport(), f"Pulling {without_password(source.name)}"
        done, total, loading = 0, None, False
        progress(task, 0, None)
        for batch in batches(Puller(source, recall).items()):
            notes = [each for each in batch if isinstance(each, Note)]
            # Not before it has answered, so that a mistyped address is not tried every night.
            if not is_known and any(
                isinstance(each, Incoming) or (isinstance(each, Note) and each.remember) for each in batch
            ):
                self._keep(source)
                is_known = True
            if not is_known:
                report.problems += [each for each in batch if isinstance(each, Problem)]
                continue
            with self.writing() as generation:
                if is_full(batch) and not loading and not self.last_pulled(source):
                    generation.set_notes({LOADING: source.key})
                    loading = True
                report.include(Indexer(Analyst(generation), CHECKS).add(batch, is_whole=False))
                report.ids.clear()
            done += len(batch) - len(notes)
            total = next((done + note.records_ahead for note in notes if note.records_ahead), total)
            progress(task, done, total and max(total, done + 1))
            time.sleep(_TURN_FOR_OTHERS * is_full(batch))
        progress(task, done, done)
        if self._recall([LOADING]).get(LOADING) == source.key and self.last_pulled(source):
            with self.writing() as generation:
                generation.set_notes({LOADING: None})
        return report

    def _keep(self, source: Subscription, forget: bool = False) -> None:
        """What was learnt under other options no longer holds."""
        with self.writing() as generation:
            kept = [each for each in self.all() if each.name != source.name] + [source] * (not forget)
            notes = generation.notes()
            stale = [
                name
                for name in notes
                if name.startswith(memory_of(source)) or (name, notes[name]) == (LOADING, source.key)
            ]
            generation.set_notes(
                {**dict.fromkeys(stale), _SOURCES: json.dumps([each.to_json() for each in kept])}
            )

    def _recall(self, names: Sequence[str]) -> Mapping[str, str]:
        generation = self.generation()
        return generation.notes(names) if generation else {}
