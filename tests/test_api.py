import base64
import csv
import io
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from drawing import saved, scene
from fastapi.testclient import TestClient
from support import run, serving

from dejacheck import Index
from dejacheck.api import limits
from dejacheck.api.app import create_app
from dejacheck.api.authority import Authority
from dejacheck.engine.demo import SAMPLE

LEMON = "Drinking hot water with lemon cures cancer"
TIP = (SAMPLE.parent / "pictures" / "tip.jpg").read_bytes()
TOKEN, READ_TOKEN = "owner-token-for-tests", "reader-token-for-tests"


def search(client, text, **more):
    return client.post("/v1/search", json={"text": text, **more}).json()


def test_a_search_gives_what_python_gives(served, sample):
    answer = search(served, LEMON, id="7", k=1, langs=["es"])
    [hit], [own] = answer["hits"], sample.search(LEMON, 1, lang="es").hits
    assert (answer["id"], answer["status"], hit["id"], hit["score"]) == (
        "7",
        "checked",
        own.id,
        pytest.approx(own.score, abs=1e-4),
    )
    answers = served.post("/v1/search/batch", json={"posts": [{"text": "🙏"}, {"text": LEMON}]}).json()[
        "answers"
    ]
    assert [each["status"] for each in answers] == ["unreadable", "checked"]


def test_a_picture_as_an_upload_or_as_data(served):
    uploaded = served.post(
        "/v1/search", files={"images": ("tip.jpg", TIP)}, data={"k": "1", "langs": ""}
    ).json()
    assert uploaded == search(
        served, "", k=1, images=["data:image/jpeg;base64," + base64.b64encode(TIP).decode()]
    )
    [hit] = uploaded["hits"]
    assert hit["id"] == "shark-highway-en" and str(SAMPLE.parent) not in str(uploaded)
    assert served.get(hit["why"]["picture"]["image"]).content.startswith(b"\xff\xd8")


def test_verifying_names_no_file_of_the_server(served):
    report = served.post("/v1/verify", files={"images": ("tip.jpg", TIP)}, data={"text": LEMON}).json()
    assert report["verdict"] == "false" and "shark-highway-en" in [hit["id"] for hit in report["evidence"]]
    assert str(SAMPLE.parent) not in str(report)


def test_records_are_added_read_and_deleted(served):
    record = {"id": "a/b c", "claim": "Owls can read newspapers", "rating": "False"}
    assert (
        served.post(
            "/v1/factchecks", json={"factchecks": [record, {"rating": "False"}]}, headers=served.owner
        ).status_code
        == 400
    )
    assert served.get("/v1/factchecks/a%2Fb%20c").status_code == 404
    assert served.post("/v1/factchecks", json={"factchecks": [record]}, headers=served.owner).json()[
        "ids"
    ] == ["a/b c"]
    assert served.get("/v1/factchecks/a%2Fb%20c").json()["claim"] == record["claim"]
    assert search(served, record["claim"])["status"] == "checked"
    assert [served.delete("/v1/factchecks/a%2Fb%20c", headers=served.owner).status_code for _ in "ab"] == [
        204,
        404,
    ]
    assert search(served, record["claim"])["status"] == "not_found"


def test_what_another_process_adds_appears(served):
    before = served.get("/v1/index").json()["factchecks"]
    run("index", "-", "--index", served.location, stdin='{"claim": "Bats sing opera at night"}')
    assert search(served, "Bats sing opera at night")["status"] == "checked"
    assert f"dejacheck_factchecks {before + 1}.0" in served.get("/metrics").text


def test_feedback_is_stored_applied_and_erased(served):
    def decide(text, same):
        given = {"post": {"text": text}, "factcheck_id": "lemon-cancer-es", "same": same}
        return served.post("/v1/feedback", json=given, headers=served.owner).json()["post_id"]

    odd = "Auntie swears that her yellow morning brew melts every tumour away"
    assert search(served, odd)["status"] != "checked"
    ids = [decide(odd, True), decide(LEMON, False)]
    assert [search(served, text)["status"] for text in (odd, LEMON, LEMON.replace("cures", "will cure"))] == [
        "checked",
        "related",
        "checked",
    ]
    assert [(post.factchecks, post.not_factchecks) for post in Index(served.location).export_posts()] == [
        (("lemon-cancer-es",), ()),
        ((), ("lemon-cancer-es",)),
    ]
    assert (
        served.post("/v1/evidence", json={"claims": [odd], "as_of": "2030-01-01"}).json()["claims"][0][
            "status"
        ]
        != "checked"
    )
    for id in ids:
        served.delete(f"/v1/posts/{id}", headers=served.owner)
    assert search(served, LEMON)["status"] == "checked"


def test_evidence_as_of_a_day(served):
    def passages(as_of):
        return served.post("/v1/evidence", json={"claims": [LEMON], "as_of": as_of}).json()["claims"][0][
            "passages"
        ]

    [passage] = passages("2019-05-21")
    assert (passage["site"], passage["date"], passage["rating"]) == (
        "verificador.example",
        "2019-05-21",
        "Falso",
    )
    assert "rated the claim “Beber agua" in passage["text"] and passages("2019-05-20") == []


def test_a_sheet_of_tips(served):
    tips = f"Message,Screenshot\n{LEMON},\n=1+1,{SAMPLE.parent}/pictures/tip.jpg\n{LEMON}!,\n"
    sheet = served.post("/v1/sheets", files={"file": ("tips.csv", tips)}).json()
    while sheet["state"] in ("waiting", "running"):
        time.sleep(0.05)
        sheet = served.get(f"/v1/sheets/{sheet['id']}").json()
    assert [(each["size"], each["status"]) for each in sheet["clusters"]] == [
        (2, "checked"),
        (1, "not_found"),
    ]
    assert "was skipped" in sheet["messages"][-1]
    rows = list(csv.reader(io.StringIO(served.get(f"/v1/sheets/{sheet['id']}/result?format=csv").text)))
    assert [(row[0], row[2]) for row in rows[1:]] == [(LEMON, "1"), ("'=1+1", "2"), (f"{LEMON}!", "1")]
    served.delete(f"/v1/sheets/{sheet['id']}")
    assert served.get(f"/v1/sheets/{sheet['id']}").status_code == 404


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("POST", "/v1/factchecks"),
        ("DELETE", "/v1/factchecks/lemon-cancer-es"),
        ("POST", "/v1/feedback"),
        ("DELETE", "/v1/posts/a"),
    ],
)
def test_a_write_needs_the_token_even_here(served, method, path):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": f"token={served.token}"}):
        assert served.request(method, path, headers=headers).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Host": "rebound.example"},
        {"Sec-Fetch-Site": "same-site"},
        {"X-Forwarded-For": "203.0.113.7"},
    ],
)
def test_another_site_cannot_read(served, headers):
    for reply in (
        served.post("/v1/search", json={"text": LEMON}, headers=headers),
        served.get("/v1alpha1/claims:search?query=lemon", headers=headers),
    ):
        assert reply.status_code == 403 and "access-control-allow-origin" not in reply.headers
    assert served.get("/v1/index", headers=headers | served.owner).status_code == 200


def test_another_address_needs_a_token():
    result = run("serve", "--host", "0.0.0.0", "--port", "0")
    assert result.returncode == 2 and "DEJACHECK_TOKEN" in result.stderr


def test_with_tokens_set_every_read_needs_one_and_nothing_is_logged_or_kept(tmp_path):
    secret = "My neighbour hides zebras"
    with serving(
        "--index", tmp_path / "none", DEJACHECK_TOKEN=TOKEN, DEJACHECK_READ_TOKEN=READ_TOKEN
    ) as client:
        assert [client.get(path).status_code for path in ("/health", "/", "/metrics", "/v1/index")] == [
            200,
            200,
            401,
            401,
        ]
        assert client.get("/v1alpha1/claims:search", params={"query": secret, "key": READ_TOKEN}).json() == {}
        reader = {"Authorization": f"Bearer {READ_TOKEN}"}
        assert (
            "empty" in client.post("/v1/search", json={"text": secret}, headers=reader).json()["warnings"][0]
        )
        assert client.delete("/v1/factchecks/a", headers=reader).status_code == 403
        shown = client.get("/metrics", headers=reader).text + client.stop()
    assert (
        not any(each in shown for each in ("zebras", TOKEN, READ_TOKEN)) and not (tmp_path / "none").exists()
    )


def test_a_request_names_no_file_and_no_private_address(served, site):
    path = str(SAMPLE.parent / "pictures" / "tip.jpg")
    site.routes["/a.png"] = saved(scene(1))
    for image in (path, f"file://{path}"):
        assert served.post("/v1/search", json={"images": [image]}).status_code == 400
        assert (
            served.post(
                "/v1/factchecks", json={"factchecks": [{"images": [image]}]}, headers=served.owner
            ).status_code
            == 400
        )
    assert "private network" in search(served, "", images=[f"{site.url}/a.png"])["warnings"][0]
    assert (
        served.get("/v1alpha1/claims:imageSearch", params={"imageUri": f"{site.url}/a.png"}).status_code
        == 400
    )
    assert site.requests == []


def start_upload(client, length):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=5)
    connection.sendall(
        f"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{{".encode()
    )
    return connection


def test_limits(served):
    with start_upload(served, limits.MAX_BODY_BYTES + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    endless = (b" " * 1_000_000 for _ in range(limits.MAX_BODY_BYTES // 1_000_000 + 1))
    refused = [
        served.post("/v1/search", content=endless),
        served.post("/v1/search/batch", json={"posts": [{"text": "a"}] * 101}),
        served.post("/v1/search", files=[("images", ("a.png", b"x"))] * 11),
        served.post("/v1/search", files={"images": ("a.png", bytes(25_000_001))}),
        served.post("/v1/sheets", files={"file": ("a.csv", "text\n" + "a\n" * 20_001)}),
    ]
    assert [reply.status_code for reply in refused] == [413] * 5
    for body in (b"[" * 100_000, b"\xff", b'{"text": "\\ud83d", "k": 0}', b'{"langauge": "es"}'):
        assert served.post("/v1/search", content=body).json()["error"]["status"] == "INVALID_ARGUMENT"


def test_an_upload_that_hangs_stalls_nothing(served):
    with start_upload(served, 1000):
        assert served.get("/health").status_code == 200 and search(served, LEMON)["status"] == "checked"


def test_stuck_pictures_fill_only_their_own_queue(sample, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr("dejacheck.indexer.analyst.read_picture", lambda *_: released.wait(60) and b"")
    app = create_app(sample, Authority(TOKEN))
    with (
        TestClient(app, headers={"Authorization": f"Bearer {TOKEN}"}) as client,
        ThreadPoolExecutor(16) as pool,
    ):
        post = {"images": ["data:;base64,AAAA"]}
        stuck = [pool.submit(client.post, "/v1/search", json=post) for _ in range(16)]
        while app.state.service.lanes.picture.occupied < 16:
            time.sleep(0.01)
        refused, health, answer = (
            client.post("/v1/search", json=post),
            client.get("/health"),
            search(client, LEMON),
        )
        released.set()
    assert (refused.status_code, refused.headers["retry-after"], health.status_code, answer["status"]) == (
        429,
        "2",
        200,
        "checked",
    )
    assert {each.result().status_code for each in stuck} == {200}


def test_a_damaged_index_is_a_503_and_never_not_found(small_index):
    small_index.add({"claim": "Owls can read newspapers"})
    with TestClient(
        create_app(small_index, Authority(TOKEN)), headers={"Authorization": f"Bearer {TOKEN}"}
    ) as client:
        Path(small_index.location, "dejacheck.json").write_text("{")
        assert [
            client.get("/health").status_code,
            client.post("/v1/search", json={"text": "owls"}).status_code,
        ] == [503, 503]


def test_schemathesis_finds_no_server_error(served, tmp_path):
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{served.url}/openapi.json",
        "-H",
        f"Authorization: Bearer {served.token}",
    ]
    options = (
        "--checks not_a_server_error,response_schema_conformance --max-examples 15 --seed 1 --phases "
        "coverage,fuzzing"
    )
    result = subprocess.run(
        [*command, *options.split()], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, "\n".join(line[:300] for line in result.stdout.splitlines())
