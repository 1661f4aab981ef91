"""The weights that ship with dejacheck, and which of them fit an index."""

import zlib
from pathlib import Path

from dejacheck.analysis.passage import ANALYSIS_VERSION
from dejacheck.arrays import unpack
from dejacheck.models.adapter import Adapter
from dejacheck.models.encoder import ModelSpec, load_encoder
from dejacheck.models.names import DEFAULT_PICTURE_MODEL
from dejacheck.records import digest
from dejacheck.rerank.denial import DenialDetector
from dejacheck.rerank.network import Network
from dejacheck.rerank.ranker import Ranker
from dejacheck.store.protocol import Settings

WEIGHTS = Path(__file__).with_name("weights")
GENERAL = "general"
GENERAL_RANKER = WEIGHTS / f"{GENERAL}.ranker.npz"
"""For any encoder. It knows nothing of a model's cosines, so it is sure only where the words agree."""


def adapter_file(fingerprint: str) -> Path:
    return WEIGHTS / f"{fingerprint}.adapter.npz"


def ranker_file(fingerprint: str) -> Path:
    return WEIGHTS / f"{fingerprint}.ranker.npz"


def denial_file(fingerprint: str) -> Path:
    return WEIGHTS / f"{fingerprint}.denial.npz"


def load_denial_detector(settings: Settings) -> DenialDetector | None:
    path = denial_file(settings.fingerprint)
    return DenialDetector.from_bytes(path.read_bytes()) if path.exists() else None


def fusion_file(fingerprint: str) -> Path:
    """It and the picture ranker go with the default picture model."""
    return WEIGHTS / f"{fingerprint}.fusion.npz"


def picture_ranker_file(fingerprint: str) -> Path:
    return WEIGHTS / f"{fingerprint}.pictures.npz"


def default_fusion(spec: ModelSpec, picture_model: str) -> bytes:
    path = fusion_file(spec.fingerprint)
    return path.read_bytes() if picture_model == DEFAULT_PICTURE_MODEL and path.exists() else b""


def load_picture_ranker(settings: Settings) -> Network:
    path = picture_ranker_file(settings.fingerprint)
    fits = path.exists() and settings.picture_model == DEFAULT_PICTURE_MODEL
    return Network.from_arrays(unpack((path if fits else picture_ranker_file(GENERAL)).read_bytes()), "")


def shipped_version(model: str) -> str:
    """Changes when an index built afresh would differ, so that cached indexes are not reused."""
    return digest(ANALYSIS_VERSION, str(zlib.crc32(default_adapter(load_encoder(model).spec))))


def default_adapter(spec: ModelSpec) -> bytes:
    path = adapter_file(spec.fingerprint)
    return path.read_bytes() if path.exists() else Adapter.identity(spec.dimensions).to_bytes()


def ranker_origin(settings: Settings) -> str:
    """One of "trained", "fitted" and "general"."""
    if settings.weights.ranker:
        return "trained"
    path = adapter_file(settings.fingerprint)
    return "fitted" if path.exists() and path.read_bytes() == settings.weights.adapter else "general"


def load_ranker(settings: Settings) -> Ranker:
    path = ranker_file(settings.fingerprint) if ranker_origin(settings) == "fitted" else GENERAL_RANKER
    return Ranker.from_bytes(settings.weights.ranker or path.read_bytes())
