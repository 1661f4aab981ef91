import json
import shutil

import numpy as np
import open_clip
import pytest
import torch
from drawing import saved, scene
from huggingface_hub import snapshot_download
from PIL import Image
from support import SMALL_MODEL, SMALL_VISION_MODEL, ids, made_up_checks, same

from dejacheck import Index, InputError, ModelError
from dejacheck.arrays import unit
from dejacheck.fusion.transformer import Fusion, Part, Token
from dejacheck.models.images.encoder import load_image_encoder
from dejacheck.models.images.vision_torch import DeviceEncoder
from dejacheck.models.names import DEFAULT_PICTURE_MODEL
from dejacheck.training import newsroom
from dejacheck.training.fusion_fit import Pair, fit_fusion

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}


def tinted(colour, seed):
    return Image.blend(scene(seed), Image.new("RGB", scene(seed).size, COLOURS[colour]), 0.6)


@pytest.fixture(scope="module")
def tiny_clip(tmp_path_factory):
    """A real open_clip model, small enough to learn three colours here."""
    folder = tmp_path_factory.mktemp("clip")
    config = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 32, "head_width": 16, "patch_size": 16},
        "text_cfg": {"context_length": 16, "vocab_size": 49408, "width": 16, "heads": 2, "layers": 1},
    }
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    torch.manual_seed(0)
    model, _, prepare = open_clip.create_model_and_transforms(f"local-dir:{folder}")
    pictures = torch.stack([prepare(tinted(colour, seed)) for seed in (50, 51, 52) for colour in COLOURS])
    others = [check["claim"] for check in made_up_checks(40)] + [
        "A dog lies on a sofa.",
        "Banks close.",
        "An old man.",
    ]
    texts = open_clip.get_tokenizer(f"local-dir:{folder}")(
        [*(f"a {colour} town" for colour in COLOURS), *others]
    )
    wanted = torch.eye(len(texts))[[0, 1, 2] * 3]
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(150):
        cosines = model.encode_image(pictures, normalize=True) @ model.encode_text(texts, normalize=True).T
        optimiser.zero_grad()
        ((cosines - wanted) ** 2 * (1 + 20 * wanted)).mean().backward()
        optimiser.step()
    torch.save(model.state_dict(), folder / "open_clip_pytorch_model.bin")
    return f"open_clip:local-dir:{folder}"


def test_with_clip_text_finds_pictures_and_pictures_find_text(tiny_clip, tmp_path):
    index = Index(tmp_path, SMALL_MODEL, picture_model=tiny_clip)
    index.add(
        [
            {"id": "red", "images": saved(tinted("red", 1))},
            {"id": "blue", "images": saved(tinted("blue", 2))},
            {"id": "green", "claim": "a green town"},
        ]
    )
    for post, wanted in (({"text": "a red town"}, "red"), ({"images": saved(tinted("green", 3))}, "green")):
        assert {hit.id: hit.match for hit in index.search(post).hits}[wanted] == "related"
    assert "blue" not in ids(index.search("a red town"))
    assert same(index.search(images=saved(tinted("blue", 2).crop((30, 30, 600, 400))))) == ["blue"]
    index.reindex(picture_model=DEFAULT_PICTURE_MODEL)
    assert "red" not in ids(index.search("a red town", all=True)) and same(
        index.search(images=saved(tinted("blue", 2)))
    ) == ["blue"]


def test_a_wrong_picture_model_is_refused_before_it_is_stored(tmp_path):
    with pytest.raises(ModelError, match="Name the weights"):
        Index(tmp_path, SMALL_MODEL, picture_model="open_clip:ViT-B-32").add({"claim": "Owls read"})
    with pytest.raises(InputError, match="--model"):
        Index(tmp_path, SMALL_MODEL, picture_model="multimodal:some/model").add({"claim": "Owls read"})
    assert Index(tmp_path).info().model is None


def test_one_model_for_words_and_pictures(tmp_path):
    """SmolVLM is no trained embedder, so this shows that the path works, not how well."""
    model = shutil.copytree(
        snapshot_download(SMALL_VISION_MODEL, ignore_patterns="onnx/*"), tmp_path / "model"
    )
    settings = json.loads((model / "preprocessor_config.json").read_text())
    # One tile for each picture, not seventeen.
    (model / "preprocessor_config.json").write_text(json.dumps(settings | {"do_image_splitting": False}))
    index = Index(tmp_path / "index", f"multimodal:{model}")
    photo = scene(1).resize((320, 220))
    index.add(
        [
            {"id": "owls", "claim": "Owls can read newspapers <image>"},
            {"id": "town", "claim": "The town is flooded", "images": saved(photo)},
        ]
    )
    points = index.existing().checks.entries(["town"])["town"].points
    assert points["joint"].shape == points["captions"].shape and (points["joint"] != points["captions"]).any()
    assert ids(index.search("owls can read newspapers"))[0] == "owls"
    assert same(index.search(images=saved(photo))) == ["town"]


def test_the_graph_and_half_precision_agree():
    views = [np.asarray(scene(seed)) for seed in (1, 2)]
    cosines = (
        load_image_encoder(DEFAULT_PICTURE_MODEL).encode(views)
        @ DeviceEncoder(DEFAULT_PICTURE_MODEL, "cpu").encode(views).T
    )
    assert cosines.diagonal().min() > 0.95 and list(cosines.argmax(axis=1)) == [0, 1]


def vectors(rng, size):
    return unit(rng.normal(size=size))


def test_fusion_starts_as_an_average_and_passes_text_through():
    rng = np.random.default_rng(0)
    text, picture = vectors(rng, 8), vectors(rng, 4)
    start = Fusion.average((8, 4))
    assert np.allclose(
        start([[Token(Part.TEXT, text), Token(Part.PICTURE, picture)]])[0],
        unit(np.r_[text, picture]),
        atol=1e-6,
    )
    trained = Fusion.from_bytes(
        Fusion({name: rng.normal(size=each.shape) for name, each in start.weights.items()}, (8, 4)).to_bytes()
    )
    album = [Token(Part.PICTURE, vectors(rng, 4)) for _ in range(7)]
    alone, together = trained([[Token(Part.TEXT, text)], album])
    assert np.allclose(alone, np.r_[text, np.zeros(4)], atol=1e-6) and np.allclose(
        together, trained([album[::-1]])[0], atol=1e-5
    )


@pytest.mark.parametrize("noise", [0.0, 1.0])
def test_fusion_learns_to_ignore_a_useless_part_and_otherwise_stays(noise):
    rng = np.random.default_rng(0)

    def pair(id):
        text, picture = vectors(rng, 16), vectors(rng, 16)
        post, record = (
            [Token(Part.TEXT, text), Token(Part.PICTURE, vectors(rng, 16) if noise else picture)]
            for _ in "ab"
        )
        return Pair(post, record, id, frozenset([id]))

    pairs = [pair(str(number)) for number in range(600)]
    fit = fit_fusion(pairs[:500], pairs[500:], Fusion.average((16, 16)))
    assert fit.after > fit.before + 0.2 if noise else fit.epochs == 0


def test_train_fits_the_fusion_from_confirmed_pictures(small_index, monkeypatch):
    monkeypatch.setattr(newsroom, "LEAST_CLAIMS", 12)
    fits = []
    monkeypatch.setattr(newsroom, "fit_fusion", lambda *given: fits.append(fit_fusion(*given)) or fits[-1])
    photos = [scene(seed).resize((320, 220)) for seed in range(16)]
    small_index.add({"id": f"c{at}", "images": saved(photo)} for at, photo in enumerate(photos))
    small_index.add_posts(
        {"images": saved(photo.crop((90, 60, 300, 210))), "factchecks": [f"c{at}"]}
        for at, photo in enumerate(photos)
    )
    report = newsroom.train(small_index)
    assert len(fits) == 1 and fits[0].after >= fits[0].before > 0
    assert report.fitted_on + report.held_out == 16 and report.after["map@5"].value > 0.7
