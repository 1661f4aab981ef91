import datetime
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dejacheck import FactCheck, InputError
from dejacheck.records import parse
from dejacheck.sources.jsonl import MAX_LINE_BYTES, Problem, read_stream

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
records = st.dictionaries(st.sampled_from([*FactCheck.model_fields, "other"]), values, max_size=5)


def read(data):
    return list(read_stream(io.BytesIO(data), "file", FactCheck))


@given(st.lists(records, max_size=5))
def test_every_line_is_a_record_or_a_problem_and_records_round_trip(given):
    results = read("".join(json.dumps(record) + "\n" for record in given).encode())
    assert len(results) == len(given)
    for number, result in enumerate(results, 1):
        if isinstance(result, Problem):
            assert result.where == f"file:{number}"
        else:
            assert read(result.model_dump_json(exclude_defaults=True).encode()) == [result]


@given(st.binary(max_size=40).filter(lambda junk: b"\n" not in junk and junk.strip(b"\xef\xbb\xbf \t\r\f\v")))
def test_a_damaged_line_costs_only_itself(junk):
    first, damaged, last = read(b'{"claim": "a"}\n' + junk + b'\n{"claim": "b"}')
    assert (first.claim, type(damaged), last.claim) == ("a", Problem, "b")


def test_a_file_as_windows_saves_it_reads_the_same():
    clean = b'{"id": "7", "claim": "Owls", "appearances": ["a.example/1"]}\n'
    assert read(
        b'\xef\xbb\xbf\r\n{"ID": 7, " Claim": " Owls ", "Date": "", "appearances": "a.example/1"}\r\n\r\n'
    ) == read(clean)


@pytest.mark.parametrize(
    "spelling",
    [
        "2021-03-14",
        "2021-03-14T23:30:00-05:00",
        "2021/3/14",
        "14.03.2021",
        "3/14/2021",
        "March 14, 2021",
        "14 Mar 2021",
        20210314,
    ],
)
def test_a_date_that_can_mean_one_day(spelling):
    assert parse(FactCheck, {"claim": "a", "date": spelling}).date == datetime.date(2021, 3, 14)


@pytest.mark.parametrize(
    "spelling", ["03/04/2021", "March 2021", "2021", "soon", "2021-13-01", 1615680000, "21-03-14"]
)
def test_any_other_date_is_refused(spelling):
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        parse(FactCheck, {"claim": "a", "date": spelling})


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"x" * (MAX_LINE_BYTES + 10), "longer"),
        (b'{"a":' * 100_000, "nested"),
        (b'{"claim": "caf\xe9"}', "UTF-8"),
    ],
    ids=["long", "deep", "latin-1"],
)
def test_a_line_past_a_limit_is_named(line, reason):
    problem, record = read(line + b'\n{"claim": "a"}')
    assert reason in problem.reason and record.claim == "a"


@pytest.mark.parametrize("data", [b'[\n{"claim": "a"}\n]', '{"claim": "a"}'.encode("utf-16")])
def test_another_format_is_named_once(data):
    with pytest.raises(InputError, match="not JSON Lines"):
        read(data)
