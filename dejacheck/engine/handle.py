"""An open index: its store, its current generation, and the locks on it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import TracebackType
from typing import Concatenate, ParamSpec, Self, TypeVar

from dejacheck.engine.settings import new_settings
from dejacheck.errors import ModelError, StoreError
from dejacheck.folders import default_location
from dejacheck.indexer.analyst import Analyst
from dejacheck.indexer.rebuilding import Rebuilder
from dejacheck.models.language.consultant import Consultant
from dejacheck.models.language.interface import LLM
from dejacheck.models.names import DEFAULT_MODEL, full_name
from dejacheck.progress import Progress
from dejacheck.rerank.matcher import Matcher
from dejacheck.store.location import open_store
from dejacheck.store.protocol import Generation, Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Opened = TypeVar("Opened", bound="Handle")


class Handle:
    """Apart from opening and closing, this serves the other folders, and may change."""

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        model: str | None = None,
        wait: float = 10,
        picture_model: str | None = None,
        *,
        llm: str | LLM | None = None,
        reference: str | os.PathLike[str] | None = None,
    ):
        """The models are those of a new index. `wait` is the seconds to wait for a writer. `reference` is
        another index, of accounts that verification takes to be right."""
        self.store = open_store(str(location or default_location()))
        self.location = self.store.location
        self._model = full_name(model) if model else None
        self._picture_model = full_name(picture_model) if picture_model else None
        self._wait = wait
        self._matcher: Matcher | None = None
        self.generation()
        self._reference = Handle(reference) if reference else None
        if self._reference:
            self._reference.existing()
        self.consultant = Consultant(LLM(llm) if isinstance(llm, str) else llm) if llm else None

    def close(self) -> None:
        self._matcher = None
        self.store.close()
        if self._reference:
            self._reference.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def generation(self) -> Generation | None:
        generation = self.store.current()
        for option, wanted in (("model", self._model), ("picture-model", self._picture_model)):
            if generation and wanted not in (
                None,
                own := getattr(generation.settings, option.replace("-", "_")),
            ):
                raise ModelError(
                    f"The index at {self.location} was built with {own}, "
                    f"not {wanted}. To move it, run `dejacheck reindex --{option} {wanted}`."
                )
        return generation

    def existing(self) -> Generation:
        if generation := self.generation():
            return generation
        raise StoreError(f"There is no index at {self.location}. Make one with `dejacheck index FILE`.")

    def matcher(self) -> Matcher | None:
        generation = self.generation()
        matcher = self._matcher
        if matcher is None or matcher.generation is not generation:
            matcher = self._matcher = Matcher(generation) if generation else None
        return matcher

    @contextmanager
    def writing(self) -> Iterator[Generation]:
        """For changing records. Makes the index if there is none."""
        if not self.generation():
            settings = new_settings(self._model or DEFAULT_MODEL, self._picture_model)
            with self.store.lock(self._wait, "successor"):
                if not self.generation():
                    self.store.promote(self.store.successor(settings))
        with self.store.lock(self._wait):
            yield self.existing()

    @contextmanager
    def rebuilding(self) -> Iterator[Generation]:
        """Keeps other writers out while a successor to the current generation is built."""
        self.existing()
        with self.store.lock(self._wait, "successor"), self.store.lock(self._wait, "all"):
            yield self.existing()

    def build_successor(self, settings: Settings, progress: Progress) -> Generation:
        current, successor = self.existing(), self.store.successor(settings)
        Rebuilder(current, Analyst(successor)).run(progress)
        return successor


def through_a_switch(
    read: Callable[Concatenate[Opened, Arguments], Result],
) -> Callable[Concatenate[Opened, Arguments], Result]:
    """Reads again if a reindex ended, and deleted the old generation, in the middle."""

    @wraps(read)
    def again(index: Opened, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        before = index.generation()
        try:
            return read(index, *arguments, **options)
        except StoreError:
            if index.generation() is before:
                raise
        return read(index, *arguments, **options)

    return again
