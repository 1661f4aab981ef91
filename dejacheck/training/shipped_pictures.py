"""Refits the shipped fusion and picture rankers: python -m dejacheck.training.shipped_pictures DATA_FOLDER"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from dejacheck.arrays import pack
from dejacheck.engine.index import Index
from dejacheck.eval.pictures.photos import annotated_set, load_photos, meme_set
from dejacheck.rerank.shipped import GENERAL, fusion_file, picture_ranker_file
from dejacheck.training.picture_fit import (
    analysed,
    fit_fusion_by_event,
    fit_picture_ranker,
    ranker_rows,
    under,
)

_SEED = 1  # The benchmark draws its edits with another.


def refit(data: Path, index: Index) -> None:
    photos, memes = (
        annotated_set(load_photos(data / "mediaeval"), _SEED),
        meme_set(data / "memes", "dev", _SEED),
    )
    cases = analysed(index, [photos, memes])
    fit = fit_fusion_by_event(index, cases)
    print(f"Fusion: {fit.epochs} epochs, held-out MRR {fit.before:.3f} to {fit.after:.3f}")
    rows = ranker_rows(*under(fit.fusion, index, cases))
    fingerprint = index.existing().settings.fingerprint
    fusion_file(fingerprint).write_bytes(fit.fusion.to_bytes())
    for name in (fingerprint, GENERAL):
        picture_ranker_file(name).write_bytes(pack(fit_picture_ranker(rows, name == GENERAL).to_arrays("")))


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Index(folder) as scratch:
        refit(Path(sys.argv[1]), scratch)
