import math

import ir_measures
import pytest
from support import SMALL_MODEL, lines_of, made_up_checks, run, write_jsonl

from dejacheck.eval.metrics import mean_of, right_at_false_alarms


@pytest.fixture
def dataset(tmp_path):
    """Posts that leave words out, each with two answers, so that no system is always right."""
    folder, checks = tmp_path / "set", made_up_checks(300)
    folder.mkdir()
    write_jsonl(folder / "corpus.jsonl", checks)
    posts = [
        {
            "id": f"q{n}",
            "text": " ".join(checks[n]["claim"].split()[3:]),
            "split": "test",
            "lang": ["en", "de"][n % 2],
        }
        for n in range(30)
    ]
    write_jsonl(folder / "queries.jsonl", [*posts, {"id": "unused", "text": "kites", "split": "train"}])
    (folder / "qrels.tsv").write_text("".join(f"q{n}\tc{n}\t1\nq{n}\tc{n + 100}\t1\n" for n in range(30)))
    return folder


def test_figures_agree_with_trec_eval(dataset, tmp_path):
    options = [
        "--model",
        SMALL_MODEL,
        "--index",
        tmp_path / "index",
        "--runs",
        tmp_path,
        "--plot",
        tmp_path / "plot.png",
    ]
    [report] = lines_of(run("eval", dataset, "--json", *options).stdout)
    assert (report["posts"], set(report["languages"])) == (30, {"en", "de", "across languages"})
    assert set(report["systems"]) == {"dejacheck", "bm25", "cosine", "rank fusion"}
    qrels = {f"q{n}": {f"c{n}": 1, f"c{n + 100}": 1} for n in range(30)}
    measures = {"map@5": "AP@5", "mrr": "RR", "success@1": "Success@1", "success@10": "Success@10"}
    for system, figures in report["systems"].items():
        ranking = list(ir_measures.read_trec_run(str(tmp_path / f"set.test.{system.replace(' ', '_')}.run")))
        for ours, theirs in measures.items():
            expected = ir_measures.parse_measure(theirs).calc_aggregate(qrels, ranking)
            assert 0 < figures[ours]["value"] == pytest.approx(expected)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "MAP@5" in run("eval", dataset, "--index", tmp_path / "index").stdout


def test_eval_never_adds_to_an_index_in_use(dataset, small_index):
    small_index.add({"id": "c1", "claim": "Owls can read"})
    assert "lacks 299" in run("eval", dataset, "--index", small_index.location).stderr
    assert [check.claim for check in small_index.export()] == ["Owls can read"]


def test_right_answers_are_counted_above_the_false_alarms():
    absent = [number / 100 for number in range(100)]
    right = [0.95] * 30 + [0.94] * 30 + [-math.inf] * 40
    assert right_at_false_alarms(right, absent).value == 0.3


def test_an_interval_of_no_failures_is_not_zero_wide():
    assert mean_of([0] * 100) == pytest.approx((0, 0, 0.037), abs=0.001)
