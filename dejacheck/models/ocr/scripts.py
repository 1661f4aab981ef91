"""Recognisers for the scripts that the bundled one cannot read."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import regex
from huggingface_hub import is_offline_mode
from rapidocr import EngineType, ModelType, OCRVersion
from rapidocr.inference_engine.base import FileInfo, InferSession
from rapidocr.utils.download_file import DownloadFile, DownloadFileException, DownloadFileInput
from rapidocr.utils.log import logger
from rapidocr.utils.typings import TaskType

from dejacheck.arrays import Array
from dejacheck.folders import cache_folder
from dejacheck.models.ocr.paddle import Read, Recogniser
from dejacheck.models.ocr.tesseract import Tesseract, installed_languages

Recognise = Callable[[Sequence[Array]], list[Read]]

_SECONDS_BETWEEN_TRIES = 24 * 3600
_downloading = threading.Lock()

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Script:
    name: str
    """As Unicode names it."""
    languages: tuple[str, ...]
    """Tesseract's models for it, the most used first."""
    paddle: str | None = None

    def share_of(self, text: str) -> float:
        """Its digits do not count: a model makes them out of any shape that it does not know."""
        own = regex.findall(rf"(?!\d)\p{{{self.name}}}", text)
        return len(own) / max(len(regex.findall(r"\w", text)), 1)

    @property
    def file(self) -> Path:
        return cache_folder() / "ocr" / f"{self.paddle}.onnx"

    def recogniser(self, with_latin: bool) -> Recognise | None:
        if self.paddle and self.file.exists():
            return _paddle(self.file, self.paddle)
        installed = installed_languages()
        languages = [language for language in self.languages if language in installed][
            : 2 if with_latin else 1
        ]
        if languages and with_latin and "eng" in installed:
            languages.append("eng")
        return Tesseract("+".join(languages)) if languages else None


SCRIPTS = (
    Script("Devanagari", ("hin", "mar", "nep"), "devanagari"),
    Script("Arabic", ("ara", "urd", "fas"), "arabic"),
    Script("Cyrillic", ("rus", "ukr", "bul", "srp"), "cyrillic"),
    Script("Bengali", ("ben", "asm")),
    Script("Thai", ("tha",), "th"),
    Script("Hangul", ("kor",), "korean"),
    Script("Tamil", ("tam",), "ta"),
    Script("Telugu", ("tel",), "te"),
    Script("Gujarati", ("guj",)),
    Script("Gurmukhi", ("pan",)),
    Script("Kannada", ("kan",)),
    Script("Malayalam", ("mal",)),
    Script("Sinhala", ("sin",)),
    Script("Hebrew", ("heb",)),
    Script("Myanmar", ("mya",)),
    Script("Khmer", ("khm",)),
    Script("Ethiopic", ("amh",)),
    Script("Georgian", ("kat",)),
    Script("Armenian", ("hye",)),
)


@cache
def _paddle(file: Path, script: str) -> Recogniser:
    return Recogniser(file, script)


def what_to_install() -> str:
    missing = [f"{each.languages[0]} for {each.name}" for each in SCRIPTS if not each.recogniser(False)]
    if not missing:
        return "Type the text in instead."
    return (
        "If it is in another script, install Tesseract with that language, as in "
        f"`apt install tesseract-ocr-LANGUAGE`. Not installed: {', '.join(missing)}."
    )


def download_missing() -> bool:
    """Fetches PP-OCR's recogniser for each script that has none yet. Says whether any arrived."""
    with _downloading:
        missing = [script for script in SCRIPTS if script.paddle and not script.recogniser(False)]
        tried = cache_folder() / "ocr" / "last-try"
        if not missing or is_offline_mode() or os.environ.get("DEJACHECK_OCR_DOWNLOADS") == "0":
            return False
        if tried.exists() and time.time() - tried.stat().st_mtime < _SECONDS_BETWEEN_TRIES:
            return False
        tried.parent.mkdir(parents=True, exist_ok=True)
        tried.touch()
        names = ", ".join(script.name for script in missing)
        log.info("A picture holds text in another script. Fetching OCR models for %s (8 MB each).", names)
        try:
            for script in missing:
                _download(script)
        except (DownloadFileException, OSError) as error:
            log.info("%s. It will be tried again after a day.", error)
        return any(script.file.exists() for script in missing)


def _download(script: Script) -> None:
    wanted = FileInfo(
        EngineType.ONNXRUNTIME, OCRVersion.PPOCRV5, TaskType.REC, script.paddle, ModelType.MOBILE
    )
    listed = InferSession.get_model_url(wanted)
    unfinished = script.file.with_suffix(".unfinished")
    DownloadFile.run(DownloadFileInput(listed["model_dir"], unfinished, logger, listed["SHA256"]))
    # RapidOCR checks the sum only of a file that is already there.
    if not DownloadFile.check_file_sha256(unfinished, listed["SHA256"]):
        raise DownloadFileException(f"The OCR model for {script.name} arrived damaged")
    unfinished.replace(script.file)
