"""A warm search with one meme, beside the usual parts: python benchmarks/picture_speed.py DATA_FOLDER

The usual parts only read and encode. dejacheck also searches 476 photos and confirms the closest.
"""

import sys
import time
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import torch
from PIL import Image
from rapidocr import RapidOCR
from sentence_transformers import SentenceTransformer
from transformers import AutoImageProcessor, AutoModel

from dejacheck import Index
from dejacheck.eval.pictures.photos import load_photos, read_lines
from dejacheck.models.names import DEFAULT_MODEL, DEFAULT_PICTURE_MODEL

WARM_UP, MEMES = 5, 100


def usual_parts():
    ocr, text = RapidOCR(), SentenceTransformer(DEFAULT_MODEL, device="cpu")
    prepare, vision = (
        AutoImageProcessor.from_pretrained(DEFAULT_PICTURE_MODEL),
        AutoModel.from_pretrained(DEFAULT_PICTURE_MODEL),
    )

    @torch.inference_mode()
    def analyse(path):
        text.encode(" ".join(ocr(path).txts or ()))
        vision(**prepare(Image.open(path).convert("RGB"), return_tensors="pt"))

    return analyse


def main(data, index):
    photos = load_photos(data / "mediaeval")
    index.add({"id": each.id, "claim": next(iter(each.tweets), None), "images": each.path} for each in photos)
    memes = [
        data / "memes" / item["image"]
        for item in read_lines(data / "memes/items.jsonl")
        if item["split"] == "test"
    ]
    for name, run in {
        "usual parts": usual_parts(),
        "dejacheck": lambda path: index.search(images=path),
    }.items():
        times = []
        for path in memes[: WARM_UP + MEMES]:
            started = time.perf_counter()
            run(path)
            times.append(1000 * (time.perf_counter() - started))
        print(f"{name}: median {median(times[WARM_UP:]):.0f} ms, mean {fmean(times[WARM_UP:]):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Index(folder))
