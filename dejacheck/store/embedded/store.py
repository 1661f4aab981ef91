"""An index folder: a manifest that names the current generation, and the lock that makes one writer."""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dejacheck.errors import BusyError, StoreError
from dejacheck.store.embedded.database import reported
from dejacheck.store.embedded.generation import EmbeddedGeneration, identity_of
from dejacheck.store.protocol import Generation, Scope, Settings

FORMAT = 1
_MANIFEST = "dejacheck.json"
_LOCK = "dejacheck.lock"

log = logging.getLogger(__name__)


class EmbeddedStore:
    def __init__(self, folder: Path) -> None:
        self.location = str(folder)
        self._folder = folder.expanduser().resolve()
        self._current: EmbeddedGeneration | None = None

    def current(self) -> EmbeddedGeneration | None:
        while number := self._current_number():
            try:
                if self._current is None or self._current.identity != identity_of(self._path_of(number)):
                    self._current = EmbeddedGeneration(self._path_of(number))
                return self._current
            except StoreError:
                if self._current_number() == number:  # Otherwise a reindex has just ended.
                    raise
        if self._current:
            raise StoreError(f"The index at {self._folder} is gone.")
        return None

    @contextmanager
    def lock(self, wait: float, scope: Scope = "records") -> Iterator[None]:
        self._current_number()  # Refuses a folder that is not ours before anything is written to it.
        lock = FileLock(self._folder / (f"{_LOCK}.successor" if scope == "successor" else _LOCK))
        with reported(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            if not _acquired(lock, 0):
                log.info("Another process is writing to %s. Waiting for it.", self._folder)
                if not _acquired(lock, wait):
                    raise BusyError(
                        f"Another process is still writing to {self._folder}. Try again when it is done."
                    )
        try:
            yield
        finally:
            lock.release()

    def successor(self, settings: Settings) -> EmbeddedGeneration:
        number = self._current_number()
        if not number:
            self._write_manifest(0)  # From now on, a generation with no manifest means damage.
        folder = self._path_of(number + 1)
        with reported(self._folder):
            if folder.exists() and (unfinished := EmbeddedGeneration(folder)).settings == settings:
                return unfinished
            self.discard_successor()
            return EmbeddedGeneration.create(folder, settings)

    def promote(self, successor: Generation) -> None:
        self._write_manifest(self._current_number() + 1)
        self.discard_successor()

    def discard_successor(self) -> None:
        """Removes every generation but the current one."""
        current = self._path_of(self._current_number())
        for folder in list(self._folder.glob("generation-*")):
            if folder != current:
                # Renamed first, so that a half-deleted generation is never resumed.
                doomed = folder.with_suffix(".old")
                if doomed != folder:
                    shutil.rmtree(doomed, ignore_errors=True)
                if folder.exists():
                    shutil.rmtree(folder.rename(doomed), ignore_errors=True)

    def size_in_bytes(self) -> int:
        size = 0
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with suppress(FileNotFoundError):  # A writer may be merging it away.
                    size += Path(folder, name).stat().st_size
        return size

    def close(self) -> None:
        if self._current:
            self._current.close()
        self._current = None

    def _path_of(self, number: int) -> Path:
        return self._folder / f"generation-{number}"

    def _write_manifest(self, generation: int) -> None:
        draft = self._folder / f"{_MANIFEST}.draft"
        with reported(self._folder):
            with draft.open("w") as file:
                json.dump({"format": FORMAT, "generation": generation}, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / _MANIFEST)

    def _current_number(self) -> int:
        """0 if nothing has been indexed here yet."""
        with reported(self._folder):
            try:
                manifest = json.loads((self._folder / _MANIFEST).read_bytes())
                version, number = int(manifest["format"]), int(manifest.get("generation", -1))
            except FileNotFoundError:
                self._refuse_foreign_folder()
                return 0
            except (ValueError, KeyError, TypeError) as error:
                raise StoreError(f"{self._folder / _MANIFEST} is damaged.") from error
        if version > FORMAT:
            raise StoreError(
                f"The index at {self._folder} has format {version}, and this dejacheck reads up to {FORMAT}. "
                "Upgrade dejacheck."
            )
        if number < 0:
            raise StoreError(f"{self._folder / _MANIFEST} is damaged.")
        return number

    def _refuse_foreign_folder(self) -> None:
        names = [path.name for path in self._folder.glob("[!.]*") if path.name != "lost+found"]
        if _MANIFEST not in names and any(name.startswith("generation-") for name in names):
            raise StoreError(
                f"{self._folder / _MANIFEST} is missing. Write it as "
                f'{{"format": {FORMAT}, "generation": N}}, with the number of the lowest generation folder.'
            )
        if names and not any(name.startswith((_LOCK, _MANIFEST)) for name in names):
            raise StoreError(
                f"{self._folder} holds other files and is not a dejacheck index. Name an empty folder."
            )


def _acquired(lock: FileLock, wait: float) -> bool:
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        return False
    return True
