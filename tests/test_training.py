import random

import pytest
from support import ACTORS, PLACES, THINGS, alike, lines_of, made_up_checks, run

from dejacheck import Index, InputError
from dejacheck.training.newsroom import train

CHECKS = made_up_checks(400)
# A newsroom's own slang, which no shipped weight can know.
SLANG = dict(zip(THINGS, random.Random(0).sample(THINGS, len(THINGS)), strict=True))


def in_slang(claim):
    *words, thing = claim.split()
    return " ".join([*words, SLANG[thing]])


def test_training_takes_effect_in_one_step_and_can_be_undone(index):
    index.add(CHECKS)
    index.add_posts({"text": in_slang(check["claim"]), "factchecks": check["id"]} for check in CHECKS)
    watcher, probe = Index(index.location), f"The {ACTORS[0]} of {PLACES[0]} hid all kites"
    before = watcher.search(probe, all=True)

    [report] = lines_of(run("train", "--json", "--index", index.location).stdout)
    assert report["kept"] and report["held_out"] + report["fitted_on"] == len(CHECKS)
    assert report["after"]["map@5"]["value"] > report["before"]["map@5"]["value"]
    assert watcher.info().ranker == "trained"
    trained = watcher.search(probe, all=True)
    assert not alike(trained, before)
    index.reindex()
    assert alike(watcher.search(probe, all=True), trained)

    assert run("train", "--undo", "--index", index.location).returncode == 0
    assert watcher.info().ranker == "fitted"
    assert alike(watcher.search(probe, all=True), before)
    assert "no training" in run("train", "--undo", "--index", index.location).stderr


def test_weights_that_are_no_better_are_dropped(small_index, tmp_path):
    small_index.add(CHECKS[:80])
    small_index.add_posts({"text": check["claim"], "factchecks": check["id"]} for check in CHECKS[:80])
    report = train(small_index)
    assert report.before["map@5"].value == 1 and not report.kept
    assert small_index.info().ranker == "general"
    assert len(list(tmp_path.glob("index/generation-*"))) == 1


def test_too_few_confirmed_posts_are_refused(small_index):
    small_index.add(CHECKS[:5])
    with pytest.raises(InputError, match="at least 40"):
        train(small_index)
