import datetime
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_bytes

from dejacheck import FactCheck, InputError
from dejacheck.records import parse
from dejacheck.sources.formats import SUFFIXES, read_stream
from dejacheck.sources.items import Problem
from dejacheck.sources.json_files import MAX_LINE_CHARS
from dejacheck.sources.reading import Reading

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
records = st.dictionaries(st.sampled_from([*FactCheck.model_fields, "other"]), values, max_size=5)
REVIEW_FIELDS = [
    "claimReviewed",
    "itemReviewed",
    "reviewRating",
    "author",
    "url",
    "name",
    "datePublished",
    "inLanguage",
    "appearance",
    "alternateName",
    "ratingValue",
    "image",
    "@type",
]


def read(data):
    return read_bytes(data, "file.jsonl")


@given(st.lists(records, max_size=5))
def test_every_line_is_a_record_or_a_problem_and_records_round_trip(given):
    results = read("".join(json.dumps(record) + "\n" for record in given).encode())
    assert len(results) == len(given)
    for number, result in enumerate(results, 1):
        if isinstance(result, Problem):
            assert result.where == f"file.jsonl:{number}"
        else:
            assert read(result.model_dump_json(exclude_defaults=True).encode()) == [result]


@given(
    st.binary(max_size=40).filter(
        lambda junk: (
            len(junk.splitlines()) == 1 and junk == junk.strip() and junk.strip(b"\xef\xbb\xbf \t\r\f\v")
        )
    )
)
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
        (b"x" * (MAX_LINE_CHARS + 10), "longer"),
        (b'{"a":' * 100_000, "nested"),
        (b'{"claim": "caf\xe9"}', "UTF-8"),
    ],
    ids=["long", "deep", "latin-1"],
)
def test_a_line_past_a_limit_is_named(line, reason):
    _, problem, record = read(b'{"claim": "first"}\n' + line + b'\n{"claim": "a"}')
    assert reason in problem.reason and record.claim == "a"


@pytest.mark.parametrize(
    "data",
    [
        b'[\n{"claim": "a"},\n{"claim": "b"}\n]',
        '{"claim": "a"}\r\n{"claim": "b"}'.encode("utf-16"),
        b'{"claim": "a"}\r{"claim": "b"}',
        b'{\n "claim": "a"\n}\n{\n "claim": "b"\n}',
        b'{"count": 2, "data": [{"Claim": "a"}, {"claimReviewed": "b"}]}',
        gzip.compress(b'{"claim": "a"}\n{"claim": "b"}'),
    ],
)
@pytest.mark.parametrize("name", ["file.jsonl", "file.json", "stdin"])
def test_json_in_any_layout(data, name):
    assert [record.claim for record in read_bytes(data, name)] == ["a", "b"]


@given(
    st.binary(max_size=200) | st.text('{}[]",:<>/\t\n;claimrss', max_size=60).map(str.encode),
    st.sampled_from(SUFFIXES),
)
def test_no_bytes_crash_a_reader_or_pass_in_silence(data, suffix):
    items = list(read_stream(io.BytesIO(data), Reading(f"file{suffix}")))
    assert items or not data.strip(b"[]{}, \t\n") or suffix in (".json", ".jsonld", ".xml", ".rss", ".atom")


@given(
    st.dictionaries(
        st.sampled_from(REVIEW_FIELDS),
        values | st.dictionaries(st.sampled_from(REVIEW_FIELDS), values),
        max_size=8,
    )
)
def test_a_claim_review_of_any_shape_is_a_record_or_a_problem(fields):
    feed = {"dataFeedElement": [{"@type": "DataFeedItem", "item": [{**fields, "@type": "ClaimReview"}]}]}
    assert len(read_bytes(json.dumps(feed).encode(), "feed.json")) == 1
