"""The picture benchmarks: python benchmarks/pictures.py DATA_FOLDER photos|reading

Each fold of events is searched with a fusion and a ranker that were fitted on the other folds.
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from dejacheck import Index, Post
from dejacheck.analysis.analyser import Analysis
from dejacheck.eval.dataset import load_dataset
from dejacheck.eval.evaluate import dataset_index
from dejacheck.eval.pictures.photos import FOLDS, annotated_set, load_photos, meme_set, repost_set
from dejacheck.eval.pictures.reading import found_as_screenshots, words_read
from dejacheck.rerank.inquiry import Request
from dejacheck.rerank.picture_judge import PictureJudge
from dejacheck.training import picture_fit as fitting
from dejacheck.training.fusion_fit import reciprocal_rank

SEED = 0


def measure_case(matcher, case, analysis, alone, figures):
    def hits(analysed, without=()):
        return matcher.answer(Post(), analysed, Request(10, weak_too=True, without=without)).hits

    def is_right(found):
        return bool(found) and found[0].id in case.shows

    def same(found):
        return [hit.id for hit in found if hit.match == "same"]

    found = hits(analysis, [case.id] if case.kind == "repost" else [])
    if case.kind == "other claim":
        figures["other claim: same"].append(case.id in same(found))
        return
    figures[f"{case.kind}: right top hit"].append(is_right(found))
    figures[f"{case.kind}: rightly same"].append(is_right(found) and found[0].match == "same")
    if case.kind == "picture":
        wrong = same(hits(analysis, case.shows))
        figures["picture: same when absent"].append(bool(wrong))
        if wrong:
            print("same when absent:", case.id, wrong)
    if case.kind == "both":
        figures["both, text alone: right top hit"].append(is_right(hits(Analysis(analysis.typed))))
        figures["both, picture alone: right top hit"].append(is_right(hits(alone[case.id])))


def photos(data, scratch):
    found = load_photos(data / "mediaeval")
    annotated, reposts = Index(scratch / "annotated"), Index(scratch / "reposts")
    cases = fitting.analysed(annotated, [annotated_set(found, SEED), meme_set(data / "memes", "dev", SEED)])
    repost_cases = fitting.analysed(reposts, [repost_set(found)])
    average, figures = fitting.plain_average(annotated, cases), defaultdict(list)
    for fold in range(FOLDS):
        fusion = fitting.fit_fusion_by_event(
            annotated, [each for each in cases if each[0].fold != fold]
        ).fusion
        everything = fitting.fusion_pairs(annotated, cases)
        for kind in ("picture", "both", "screenshot"):
            pairs = fitting.fusion_pairs(
                annotated, [each for each in cases if (each[0].kind, each[0].fold) == (kind, fold)]
            )
            for name, way in (("transformer", fusion), ("average", average)):
                figures[f"{kind}, joint vector alone, {name}: MRR"] += [
                    reciprocal_rank(way, pairs, everything)
                ] * len(pairs)
        matcher, moved = fitting.under(fusion, annotated, cases)
        ranker = fitting.fit_picture_ranker(
            fitting.ranker_rows(matcher, [each for each in moved if each[0].fold != fold])
        )
        alone = {case.id: analysis for case, analysis in moved if case.kind == "picture"}
        for searcher, own in ((matcher, moved), fitting.under(fusion, reposts, repost_cases)):
            searcher.picture_judge = PictureJudge(searcher.judge, ranker)
            for case, analysis in (each for each in own if each[0].fold == fold):
                measure_case(searcher, case, analysis, alone, figures)
    for name, values in sorted(figures.items()):
        print(f"{name}: {fmean(values):.3f} of {len(values)}")


def reading(data, _):
    print(f"memes, words read: {words_read(data / 'memes', 'test'):.3f}")
    print(f"indic-signs, words read: {words_read(data / 'indic-signs', None):.3f}", flush=True)
    for name, groups in {
        "checkthat-en": ["en"],
        "claimnorm": ["de fr id pl pt", "hi", "ar", "th"],
        "checkthat-ar": ["ar"],
    }.items():
        dataset = load_dataset(data / name)
        with dataset_index(dataset, None, None) as index:
            for languages in groups:
                queries = [query for query in dataset.split("test") if query.lang in languages.split()]
                queries = queries[:: -(-len(queries) // 240)]
                typed, shown = found_as_screenshots(index, dataset, queries, SEED)
                print(
                    f"{name} {languages} ({len(queries)}): {typed:.3f} typed, {shown:.3f} shown, "
                    f"{shown / typed:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        {"photos": photos, "reading": reading}[sys.argv[2]](Path(sys.argv[1]), Path(folder))
