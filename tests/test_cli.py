import re
import shlex

import pytest
from support import ROOT, SMALL_MODEL, lines_of, run, write_jsonl
from typer.main import get_command

from dejacheck.cli.main import app

OWLS = {
    "id": "owls",
    "claim": "Owls can read newspapers",
    "rating": "False",
    "publisher": "North Desk",
    "lang": "en",
}


def test_the_readme_example_prints_what_the_readme_shows():
    readme = (ROOT / "README.md").read_text("utf-8")
    arguments = shlex.split(re.search(r"bin/dejacheck (search --demo .*)", readme)[1])
    shown = re.search(r"```text\n(.*?)```", readme, re.DOTALL)[1]

    def without_scores(text):
        return re.sub(r"[01]\.\d\d\b", "", text).strip()

    assert without_scores(run(*arguments).stdout) == without_scores(shown)


def test_the_verification_example_prints_what_the_manual_shows():
    command, shown = re.findall(
        r"```\w+\n(.*?)```", (ROOT / "docs/verification.md").read_text("utf-8"), re.DOTALL
    )[:2]
    assert run(*shlex.split(command)[1:]).stdout.startswith(shown.strip())


def test_links_between_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                page.name,
                anchor,
            )


def test_every_command_and_option_is_documented():
    manual = (ROOT / "docs/commands.md").read_text("utf-8")
    for name, command in get_command(app).commands.items():
        assert f"dejacheck {name}" in manual
        assert [
            flag for option in command.params for flag in option.opts if flag[0] == "-" and flag not in manual
        ] == []


def test_bad_records_are_reported_and_the_rest_kept(tmp_path):
    source = write_jsonl(
        tmp_path / "checks.jsonl", [OWLS, {"id": "empty"}, {"claim": "a", "date": "03/04/2021"}]
    )
    result = run("index", source, "--model", SMALL_MODEL)
    assert result.returncode == 1 and result.stdout == ""
    assert f"{source}:2: " in result.stderr and f"{source}:3: date" in result.stderr
    assert lines_of(run("export").stdout) == [OWLS]
    assert lines_of(run("info", "--json").stdout)[0]["factchecks"] == 1
    assert run("remove", "owls", "unknown").returncode == 1
    assert run("export").stdout == ""


def test_export_feeds_index(sample):
    exported = run("export", "--index", sample.location).stdout
    assert run("index", "-", "--model", SMALL_MODEL, stdin=exported).returncode == 0
    assert run("export").stdout == exported and len(lines_of(exported)) == 61


def test_a_batch_answers_every_line_in_order(sample, tmp_path):
    posts = [
        {"id": "a", "text": "5G networks cause COVID-19"},
        {"id": "b", "text": ["?"]},
        {"id": 3, "text": "🙏"},
    ]
    result = run(
        "search",
        "--batch",
        write_jsonl(tmp_path / "posts.jsonl", posts),
        "--json",
        "--index",
        sample.location,
    )
    answers = lines_of(result.stdout)
    assert [(each["id"], each["status"]) for each in answers] == [
        ("a", "checked"),
        ("b", "unreadable"),
        ("3", "unreadable"),
    ]
    assert set(answers[0]) == {"id", "status", "warnings", "hits"}
    assert {"claim", "rating", "url", "score", "match", "stance", "why"} <= set(answers[0]["hits"][0])
    assert result.returncode == 1 and "posts.jsonl:2" in result.stderr


def test_stdin_is_a_post_and_finding_nothing_is_no_error(sample):
    result = run("search", "--index", sample.location, stdin="The library opens late on Thursdays")
    assert (result.returncode, result.stdout) == (0, "No fact-check found.\n")


def test_a_record_cannot_command_the_terminal(small_index):
    small_index.add(
        {
            **OWLS,
            "claim": "Owls can read [bold]newspapers[/] \x1b[2J",
            "url": "https://a.example/\x1b]0;x\x07",
        }
    )
    output = run("search", OWLS["claim"], "--index", small_index.location).stdout
    assert "[bold]newspapers[/]" in output and "\x1b" not in output and "\x07" not in output


def test_posts_can_be_stored_confirmed_found_and_erased(tmp_path):
    run("index", write_jsonl(tmp_path / "checks.jsonl", [OWLS]), "--model", SMALL_MODEL)
    run(
        "index",
        "--posts",
        write_jsonl(tmp_path / "posts.jsonl", [{"id": "p", "text": "Owls can read newspapers!"}]),
    )
    assert run("confirm", "p", "owls").returncode == 0
    assert lines_of(run("export", "--posts").stdout)[0]["factchecks"] == ["owls"]
    assert "id p" in run("search", "--posts", OWLS["claim"]).stdout
    assert run("remove", "--posts", "p").returncode == 0
    assert run("export", "--posts").stdout == ""


@pytest.mark.parametrize(
    "arguments",
    [
        ["index", "missing.jsonl"],
        ["export"],
        ["search", "a", "--since", "soon"],
        ["remove", "a", "--demo"],
        ["eval", "nowhere"],
    ],
)
def test_a_mistake_gets_one_line_and_status_2(arguments):
    result = run(*arguments)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1) and result.stderr.startswith("Error: ")


def test_the_manuals_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/commands.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert (tmp_path / "my-index/dejacheck.json").exists()
