"""What a release wrote must open whole in every later one. Never rebuild these archives: add one."""

import tarfile

import pytest
from drawing import saved, scene
from support import ROOT, ids, same

from dejacheck import Index


@pytest.mark.parametrize(
    "archive", sorted((ROOT / "tests" / "released").iterdir()), ids=lambda path: path.name
)
def test_an_index_of_an_earlier_release_opens_whole(archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    with Index(tmp_path / "index") as index:
        owls, town = index.export()
        [tip] = index.export_posts()
        assert (owls.rating, str(owls.date), town.id, tip.label) == ("False", "2021-03-14", "town", "animals")
        assert index.set_publishers().trusted == ("desk.example",)
        for _ in ("as it was written", "rebuilt"):
            for post in (owls.claim, tip.text, "https://social.example/posts/4711"):
                assert same(index.search(post)) == ["owls"]
            assert ids(index.search("zoologists")) == ["owls"]
            assert ids(index.search(images=saved(scene(1), "JPEG"))) == ["town"]
            assert index.add({"id": "new", "claim": "Bees can count"}).ids == ["new"]
            assert index.reindex() == []
