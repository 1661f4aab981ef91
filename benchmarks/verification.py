"""Verification on derived sets.

python benchmarks/verification.py DATA_DIR [swaps|pictures|absent|narratives|time]... [--split S] [--model M]
    [--llm MODEL] [--most N]
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from dejacheck import Index, Post
from dejacheck.eval.dataset import load_dataset
from dejacheck.eval.evaluate import dataset_index
from dejacheck.eval.verification.contexts import Photos
from dejacheck.eval.verification.stories import stories_of
from dejacheck.eval.verification.swaps import Told, swaps_of, told_in
from dejacheck.progress import in_batches
from dejacheck.rerank.inquiry import Request
from dejacheck.sources.access import OWN
from dejacheck.text.clean import clean
from dejacheck.verify.consistency import LIKELY
from dejacheck.verify.narratives import masked, narrative_vectors, text_vectors

SEED = 7


def opened(dataset):
    with dataset_index(dataset, None, options.model) as index:
        return Index(index.location, llm=options.llm)


def reports(index, posts, without=None):
    verifier = replace(index.verifier(index.matcher()), in_full=False)
    for batch in in_batches(zip(posts, without or [()] * len(posts), strict=True), 64):
        analysed = verifier.matcher.analyst.analyse_posts([post for post, _ in batch], OWN)
        for (post, absent), analysis in zip(batch, analysed, strict=True):
            yield verifier(post, analysis, Request(without=absent))


def finds(report, kind):
    return any(each.kind == kind and each.confidence >= LIKELY for each in report.findings)


def swaps():
    for name in options.sets:
        dataset = load_dataset(options.data / name)
        made = list(swaps_of(told_in(dataset, options.split), SEED))
        index = opened(dataset)
        for kind in ("person", "place", "number") if made else ():
            own = [each for each in made if each.kind == kind][: options.most]
            caught, alarms = (
                statistics.fmean(finds(each, "entity_mismatch") for each in reports(index, posts))
                for posts in (
                    [Post(text=each.text) for each in own],
                    [Post(text=each.told.text) for each in own],
                )
            )
            accuracy = (caught + 1 - alarms) / 2
            print(
                f"{name}, {kind}: {len(own)} pairs, accuracy {accuracy:.3f}, caught {caught:.3f}, "
                f"alarms {alarms:.3f}"
            )


def pictures():
    photos = Photos(options.data / "mediaeval", SEED)
    index = opened(photos.dataset)
    for made, kind in (
        (photos.under_tweets, "reused_picture"),
        (photos.with_places_swapped, "entity_mismatch"),
    ):
        cases = list(made(options.split))[: options.most and 2 * options.most]
        by_event, by_kind = defaultdict(list), defaultdict(list)
        for case, report in zip(cases, reports(index, [each.post for each in cases]), strict=True):
            by_kind[case.kind].append(is_right := finds(report, kind) == case.kind.startswith("other"))
            by_event[case.event].append(is_right)
        print(
            f"{kind}: {len(cases) // 2} pairs in {len(by_event)} events, accuracy per event "
            f"{statistics.fmean(map(statistics.fmean, by_event.values())):.3f}",
            {name: round(statistics.fmean(own), 3) for name, own in by_kind.items()},
        )


def absent():
    """Where a set has no ratings, every `same` hit would give a verdict, so those are counted."""
    for name in ("politifact-image-text", "checkthat-debates", "checkthat-en", "claimnorm"):
        dataset = load_dataset(options.data / name)
        told, is_rated = (
            told_in(dataset, options.split)[: options.most],
            any(each.rating for each in dataset.corpus.values()),
        )
        found = list(
            reports(opened(dataset), [Post(text=each.text) for each in told], [each.answers for each in told])
        )
        if found:
            share = statistics.fmean(
                each.verdict in ("true", "false") if is_rated else each.status == "checked" for each in found
            )
            mismatched = statistics.fmean(finds(each, "entity_mismatch") for each in found)
            print(f"{name}: {len(found)} posts, true or false {share:.3f}, with a mismatch {mismatched:.3f}")


def narratives():
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score

    dataset = load_dataset(options.data / "checkthat-en")
    index = opened(dataset)
    matcher = index.matcher()

    def vectors(texts):
        plain, bare = (
            text_vectors(each, matcher.analyst.text_encoder(), matcher.scorer.adapter)
            for each in ([clean(text) for text in texts], [masked(text) for text in texts])
        )
        head = index.verifier(matcher).judges.head
        return {"plain": plain, "masked": bare, "narrative": narrative_vectors(bare, head)}

    # Every person, place and number that the post shares with its claim is exchanged.
    told = originals = told_in(dataset, options.split)
    for kind in ("person", "place", "number"):
        changed = {
            swap.told: Told(swap.text, *swap.told[1:]) for swap in swaps_of(told, SEED) if swap.kind == kind
        }
        told = [changed.get(each, each) for each in told]
    told = [each for each, original in zip(told, originals, strict=True) if each != original]
    ids = list(
        {*random.Random(0).sample(list(dataset.corpus), 4000), *(id for each in told for id in each.answers)}
    )
    claims = vectors([dataset.corpus[id].headline for id in ids])
    for name, posts in vectors([each.text for each in told]).items():
        best = (posts @ claims[name].T).argmax(axis=1)
        share = statistics.fmean(ids[at] in each.answers for at, each in zip(best, told, strict=True))
        print(f"The story under other names, {name}: first for {share:.3f} of {len(told)} among {len(ids):,}")
    seen, unseen = (stories_of(options.data / "mediaeval", split) for split in ("dev", "test"))
    tested = vectors([each.text for each in unseen])
    for name, fitted in vectors([each.text for each in seen]).items():
        model = LogisticRegression(class_weight="balanced").fit(fitted, [each.is_fake for each in seen])
        accuracy = balanced_accuracy_score([each.is_fake for each in unseen], model.predict(tested[name]))
        print(f"Fake or real on unseen events, {name}: balanced accuracy {accuracy:.3f} of {len(unseen)}")


def timing():
    photos = Photos(options.data / "mediaeval", SEED)
    index, times = opened(photos.dataset), defaultdict(list)
    for number, case in enumerate(random.Random(0).sample(list(photos.under_tweets(options.split)), 60)):
        for ask in (index.search, index.verify)[:: 1 if number % 2 else -1]:
            started = time.perf_counter()
            ask(case.post)
            times[ask.__name__].append(1000 * (time.perf_counter() - started))
    print({name: f"{np.median(own):.0f} ms" for name, own in times.items()})


if __name__ == "__main__":
    parts = {"swaps": swaps, "pictures": pictures, "absent": absent, "narratives": narratives, "time": timing}
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--split", default="test")
    parser.add_argument(
        "--sets", nargs="+", default=["checkthat-en", "politifact-image-text"], help="For swaps."
    )
    parser.add_argument("--model")
    parser.add_argument("--llm")
    parser.add_argument("--most", type=int)
    options = parser.parse_args()
    for part in options.parts or parts:
        parts[part]()
