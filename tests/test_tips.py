import csv
import io

import openpyxl
import pytest
from drawing import saved, scene
from hypothesis import given
from hypothesis import strategies as st
from support import lines_of, run

from dejacheck.tips.sheet import sheet_bytes

TIPS = """Tipline, Monday

From;Message;Priority
+44 20 7946 0000;Drinking hot water with lemon cures cancer;-1
b;=HYPERLINK("https://a.example","The council sold the town's only ferry");2
c;;3
"""


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_sheet_comes_back_with_the_best_match_beside_each_row(sample, tmp_path, suffix):
    (tmp_path / "tips.csv").write_text(TIPS)
    output = tmp_path / f"results{suffix}"
    result = run("search", "--batch", tmp_path / "tips.csv", "--output", output, "--index", sample.location)
    assert result.returncode == 0 and "“Message” as text" in result.stderr
    if suffix == ".csv":
        rows = list(csv.reader(io.StringIO(output.read_text("utf-8-sig")), delimiter=";"))
        assert rows[2][1].startswith("'=HYPERLINK")
    else:
        cells = list(openpyxl.load_workbook(output).active.rows)
        rows = [[cell.value for cell in row] for row in cells]
        assert cells[2][1].data_type == "s" and rows[1][0] == "+44 20 7946 0000"
    assert rows[0][:4] == ["From", "Message", "Priority", "dejacheck status"]
    assert [row[2:4] for row in rows[1:]] == [["-1", "checked"], ["2", "not_found"], ["3", "unreadable"]]
    assert rows[1][rows[0].index("dejacheck verdict")] == "false"


@given(
    st.lists(
        st.text(st.sampled_from("=+-@\t <r>/1a\"'&"), min_size=1, max_size=8) | st.just("<r><t>a</r>"),
        min_size=1,
        max_size=4,
    )
)
def test_no_cell_becomes_a_formula(cells):
    [read] = openpyxl.load_workbook(io.BytesIO(sheet_bytes([cells], ".xlsx"))).active.rows
    assert [(cell.value, cell.data_type) for cell in read] == [(cell, "s") for cell in cells]
    [read] = csv.reader(io.StringIO(sheet_bytes([cells], ".csv").decode("utf-8-sig")))
    for cell, written in zip(cells, read, strict=True):
        assert written in (cell, f"'{cell}")
        assert not written.lstrip().startswith(("=", "+", "-", "@")) or written[1:].isdigit()


def test_tips_are_grouped_by_claim(sample):
    ferry = "The council has sold the town's only ferry to a casino"
    posts = [
        "Flood kills 40 in Porto",
        ferry,
        "Drinking hot water with lemon cures cancer",
        "Flood kills 40 in Lagos",
        ferry,
        "Is it true that the council sold our town's only ferry to a casino??",
        "Beber agua caliente con limón cura el cáncer",
        {"text": "Is this true?", "images": saved(scene(1))},
        {"text": "Is this true?", "images": saved(scene(2))},
        {"images": saved(scene(1).crop((40, 30, 600, 400)))},
    ]
    clusters = sample.cluster(posts).clusters
    assert [(each.rows, each.status == "checked") for each in clusters] == [
        ((1, 4, 5), False), ((2, 6), True), ((7, 9), False), ((0,), False), ((3,), False), ((8,), False),
    ]  # fmt: skip
    assert clusters[1].hit.id == "lemon-cancer-es"


def test_the_command_groups_tips_with_no_index(tmp_path):
    tips = "text\nOwls can read newspapers\nBats sing opera at night\nOWLS CAN READ NEWSPAPERS!\n"
    result = run("cluster", "-", "--json", "-o", tmp_path / "out.csv", stdin=tips)
    assert [(each["ids"], each["status"]) for each in lines_of(result.stdout)] == [
        (["2", "4"], "not_found"),
        (["3"], "not_found"),
    ]
    assert [
        row["dejacheck group"]
        for row in csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    ] == ["1", "2", "1"]
    assert not (tmp_path / "default-index").exists()
