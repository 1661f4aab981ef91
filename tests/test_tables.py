import csv
import datetime
import gzip
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_bytes

from dejacheck.sources.items import Problem
from dejacheck.text.ratings import verdict_of

ROWS = [
    ["id", "claim", "rating", "date", "lang"],
    ["1", "Água com limão não cura câncer; nem gripe, diz o médico", "Falso", "2021-03-14", "pt"],
    ["2", 'A "ponte" está fechada\ndesde março', "False", "2021-04-03", "pt"],
]


def table(rows=ROWS, separator=",", encoding="utf-8", ending="\r\n"):
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=separator,
        lineterminator=ending,
        quoting=csv.QUOTE_MINIMAL if ending == "\r\n" else csv.QUOTE_ALL,
    ).writerows(rows)
    return text.getvalue().encode(encoding)


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def with_column(at, *cells):
    return [ROWS[0], *([*row[:at], cell, *row[at + 1 :]] for row, cell in zip(ROWS[1:], cells, strict=True))]


SAVED = {
    "semicolons in cp1252": table(separator=";", encoding="cp1252"),
    "tabs in UTF-16": table(separator="\t", encoding="utf-16"),
    "a byte-order mark and bare CR": table(encoding="utf-8-sig", ending="\r"),
    "a sep line": b"sep=|\n" + table(separator="|"),
    "a title and empty rows": table(
        [["Claim"], ["Our archive, March"], [], ROWS[0], [""] * 5, *ROWS[1:], []]
    ),
    "other names": table(
        [[" ID", "claimReviewed", "Textual Rating", "DATE_PUBLISHED", "Language"], *ROWS[1:]]
    ),
    "a repeated header": table([*ROWS[:2], ROWS[0], ROWS[2]]),
    "day first": table(with_column(3, "14/03/2021", "03/04/2021")),
    "month first": table(with_column(3, "3/14/21 10:30", "4/3/21 9:00")),
    "months in words": table(with_column(3, "14 de março de 2021", "April 3rd, 2021")),
    "serial days": table(with_column(3, "44269", "44289")),
    "language names": table(with_column(4, "Portuguese", "português")),
    "gzip": gzip.compress(table()),
    "excel": workbook(
        [["Read me first"]],
        [
            ["Archive"],
            [],
            ROWS[0],
            [1, *ROWS[1][1:3], datetime.date(2021, 3, 14), "pt"],
            [2.0, ROWS[2][1], False, datetime.datetime(2021, 4, 3, 8), "pt"],
        ],
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_reads_the_same(way):
    clean = read_bytes(table(), "a.csv")
    assert [(each.id, each.claim, str(each.date)) for each in clean] == [
        (row[0], row[1], row[3]) for row in ROWS[1:]
    ]
    assert read_bytes(SAVED[way], "a.csv") == clean


@pytest.mark.parametrize("dates", [("03/04/2021", "05/06/2021"), ("13/04/2021", "04/13/2021", "05/06/2021")])
def test_an_order_that_the_file_cannot_settle_is_not_guessed(dates):
    data = table([["claim", "date"], *(["Owls read", date] for date in dates)])
    assert "--dates" in read_bytes(data, "a.csv")[-1].reason
    assert read_bytes(data, "a.csv", dates="mdy")[-1].date == datetime.date(2021, 5, 6)


@pytest.mark.parametrize(
    ("header", "row", "wanted"),
    [
        (
            "ID,Title,Summary,URL,Language,Report Status,Imported?",
            "7,T,S,https://a.example/1,es,published,No",
            {"id": "7", "title": "T", "summary": "S", "lang": "es", "rating": None},
        ),
        (
            "Fact-check title,Fact-check summary,Fact-check URL,Tags,Workspace,Updated at,Rating",
            "T,S,https://a.example/1,x,Desk,2021-03-14 10:00:00 UTC,False",
            {"title": "T", "publisher": "Desk", "date": datetime.date(2021, 3, 14), "rating": "False"},
        ),
        (
            "URL,Author,datePublished,claimReviewed,reviewBody,title,ratingValue,bestRating,alternativeName",
            "https://a.example/1,https:www.a.example,2021-03-14,C,S,T,1,5,",
            {"claim": "C", "summary": "S", "publisher": "a.example", "rating": "1 of 5"},
        ),
        (
            "text,claimant,claimReview[0].publisher.name,claimReview[0].title,claimReview[0].textualRating",
            "C,A post,Desk,T,Fake",
            {"claim": "C", "claimant": "A post", "publisher": "Desk", "title": "T", "rating": "Fake"},
        ),
        (
            "claim,appearances",
            'C,"https://a.example/1,2; https://b.example/2"',
            {"appearances": ("https://a.example/1,2", "https://b.example/2")},
        ),
    ],
)
def test_the_usual_columns(header, row, wanted):
    [record] = read_bytes(f"{header}\n{row}\n".encode(), "a.csv")
    assert {name: getattr(record, name) for name in wanted} == wanted


def test_other_columns_are_named_and_can_be_mapped():
    data = b"What was said;Outcome\nOwls read;No\n"
    assert "“What was said”, “Outcome”" in read_bytes(data, "a.csv")[0].reason
    [record] = read_bytes(data, "a.csv", columns={"claim": "what was said", "rating": "Outcome"})
    assert (record.claim, record.rating) == ("Owls read", "No")
    assert (
        "no column “Result”"
        in read_bytes(data, "a.csv", columns={"claim": "What was said", "rating": "Result"})[0].reason
    )


def test_a_bare_quote_or_separator_costs_no_other_row():
    tabs = read_bytes(b'claim\trating\n"Owls read\tFalse\n"Bats" sing\tTrue\nCats fly"\tFalse\n', "a.tsv")
    assert [each.claim for each in tabs] == ['"Owls read', '"Bats" sing', 'Cats fly"']
    first, second, third = read_bytes(
        b'claim,rating\n"Owls read,False\nBats, too,True\nCats fly,False\n', "a.csv"
    )
    assert (first.rating, second.where, third.claim) == ("False", "a.csv:3", "Cats fly")


def test_a_stray_byte_does_not_garble_every_accent():
    [problem] = read_bytes(table(ROWS + ROWS[1:] * 3) + b"3,caf\xe9,,,\r\n", "a.csv")
    assert "mostly UTF-8" in problem.reason


cells = st.text(st.characters(codec="utf-8", exclude_characters="\r\0\ufeff"), max_size=12)


@given(st.lists(st.tuples(cells, cells), max_size=6), st.sampled_from(",;\t|"))
def test_every_row_comes_back_as_it_was_written(rows, separator):
    rows = [[f"r{number}", f"x{claim}x", rating] for number, (claim, rating) in enumerate(rows)]
    read = read_bytes(table([["id", "claim", "rating"], *rows], separator, "utf-8-sig"), "a.csv")
    assert not [each for each in read if isinstance(each, Problem)]
    assert [[each.id, each.claim] for each in read] == [row[:2] for row in rows]


@pytest.mark.parametrize(
    ("verdict", "ratings"),
    [
        ("true", "True|TRUE.|Verdadeiro|Correct Attribution|Vrai|Rating: True|सच|صحيح|正確|✅ Doğru"),
        (
            "false",
            "False|pants-fire|Mostly False|barely-true|Not true|Untrue|Não é verdade|Nicht "
            "wahr|Неправда|錯誤|غير صحيح|really_false|False. The photo is real, but "
            "old|Incorrect|सच नहीं|사실 아님",
        ),
        (
            "misleading",
            "Half true|half-true|halftrue|Mostly True|Partly false|Missing "
            "Context|Engañoso|Verdadeiro, mas|部分錯誤|भ्रामक|Two Pinocchios|절반의 사실",
        ),
        (
            "unknown",
            "Unproven|Not false|No es falso|True?|4 of 5|Impossível provar|Satire|It is true that "
            "he spoke, and the rest of it has no source at all|",
        ),
    ],
)
def test_ratings(verdict, ratings):
    assert {rating: verdict_of(rating) for rating in ratings.split("|")} == dict.fromkeys(
        ratings.split("|"), verdict
    )


@given(
    st.sampled_from(["True", "Verdadero", "Vrai", "सच", "صحيح"]),
    st.text(st.characters(categories=["L"]), min_size=3, max_size=8),
    st.booleans(),
)
def test_no_qualified_true_is_true(word, qualifier, before):
    assert verdict_of(f"{qualifier} {word}" if before else f"{word}, {qualifier}") != "true"


def test_a_link_behind_a_cell_or_without_its_scheme_and_a_date_without_its_day():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["Archive"],
        ["Claim", "Link", "Date"],
        ["a", "read here", "Mar 2021"],
        ["b", "www.b.example/2", 2021],
        ["c", "-", ""],
    ):
        book.active.append(row)
    book.active["B3"].hyperlink = "https://a.example/1"
    book.save(buffer)
    assert [(each.url, each.date) for each in read_bytes(buffer.getvalue(), "a.xlsx")] == [
        ("https://a.example/1", None),
        ("https://www.b.example/2", None),
        (None, None),
    ]


def test_a_cell_whose_lines_each_have_a_comma_stays_one_cell():
    verse = "Share this\nso lucky, we are\npass it on, please\nonce in 400 years"
    data = f'id,claim\nc1,"{verse}, truly"\nc2,Owls can read\n'.encode()
    assert [each.id for each in read_bytes(data, "a.csv")] == ["c1", "c2"]
