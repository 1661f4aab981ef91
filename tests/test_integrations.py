import asyncio
import datetime
import os
import threading

import pytest
import uvicorn
from drawing import saved, scene
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError
from mcp import Client, StdioServerParameters
from support import COMMAND, made_up_checks

from dejacheck.api import google
from dejacheck.api.app import create_app
from dejacheck.api.authority import Authority
from dejacheck.engine.demo import SAMPLE
from dejacheck.engine.loki import LokiRetriever
from dejacheck.sources.access import Access

LEMON = "Drinking hot water with lemon cures cancer"


def claims_at(url, key="any key"):
    return build(
        "factchecktools", "v1alpha1", developerKey=key, client_options={"api_endpoint": url}
    ).claims()


def all_pages(claims, **parameters):
    request, pages = claims.search(**parameters), []
    while request:
        pages.append(reply := request.execute())
        request = claims.search_next(request, reply)
    return [[claim["text"] for claim in page.get("claims", [])] for page in pages]


def test_googles_client_finds_a_claim(served):
    claims = claims_at(served.url)
    [claim] = claims.search(query=LEMON, languageCode="es-MX", fields="claims", prettyPrint=False).execute()[
        "claims"
    ]
    [review] = claim["claimReview"]
    assert review["publisher"] == {"name": "Verificador de Ejemplo", "site": "verificador.example"}
    assert (review["reviewDate"], review["textualRating"], review["languageCode"]) == (
        "2019-05-21T00:00:00Z",
        "Falso",
        "es",
    )
    assert (
        claims.search(query=LEMON, languageCode="pl").execute()
        == claims.search(query=LEMON, maxAgeDays=30).execute()
        == {}
    )
    assert claims.search(query=f"{LEMON}. " * 80).execute()["claims"] == [claim]


def test_googles_client_pages(served):
    today = datetime.date.today()
    records = [
        {
            "claim": check["claim"] + " and zeppelins",
            "url": f"https://www.paged.example/{at}",
            "date": str(today - datetime.timedelta(10 * at)),
        }
        for at, check in enumerate(made_up_checks(45))
    ]
    served.post("/v1/factchecks", json={"factchecks": records}, headers=served.owner).raise_for_status()
    claims, texts = claims_at(served.url), [record["claim"] for record in records]
    assert all_pages(claims, reviewPublisherSiteFilter="paged.example", pageSize=20) == [
        texts[:20],
        texts[20:40],
        texts[40:],
    ]
    assert all_pages(claims, reviewPublisherSiteFilter="paged.example", maxAgeDays=25, offset=1) == [
        texts[1:3]
    ]
    pages = all_pages(claims, query="zeppelins")
    assert [len(page) for page in pages] == [10, 10, 10, 10, 5] and sorted(
        text for page in pages for text in page
    ) == sorted(texts)


@pytest.mark.parametrize(
    "parameters", [{}, {"query": "a", "pageSize": -1}, {"query": "a", "pageToken": "nonsense"}]
)
def test_googles_client_gets_googles_errors(served, parameters):
    with pytest.raises(HttpError) as raised:
        claims_at(served.url).search(**parameters).execute()
    assert raised.value.status_code == 400 and b'"INVALID_ARGUMENT"' in raised.value.content


def test_googles_client_searches_by_picture(sample, site, other_site, monkeypatch):
    monkeypatch.setattr(google, "PUBLIC", Access(named=site.url))  # So that it stands for a public host.
    site.routes |= {
        "/tip.jpg": (SAMPLE.parent / "pictures" / "tip.jpg").read_bytes(),
        "/other.png": saved(scene(1)),
        "/text": "no picture",
        "/hop": (302, {"Location": f"{other_site.url}/inner.png"}, ""),
    }
    config = uvicorn.Config(create_app(sample, Authority("a-token-for-the-tests")), port=0, log_level="error")
    server, listener = uvicorn.Server(config), config.bind_socket()
    listener.listen()
    (thread := threading.Thread(target=server.run, args=([listener],))).start()
    try:
        claims = claims_at(f"http://127.0.0.1:{listener.getsockname()[1]}", "a-token-for-the-tests")
        assert (
            "shark"
            in claims.imageSearch(imageUri=f"{site.url}/tip.jpg").execute()["results"][0]["claim"]["text"]
        )
        assert claims.search(query=f"{LEMON}. " * 80).execute()["claims"]
        with pytest.raises(HttpError, match="needs a token"):
            claims_at(f"http://127.0.0.1:{listener.getsockname()[1]}").search(
                query=f"{LEMON}. " * 80
            ).execute()
        assert claims.imageSearch(imageUri=f"{site.url}/other.png").execute() == {}
        for path, reason in (("/text", "not a JPEG"), ("/hop", "private network")):
            with pytest.raises(HttpError, match=reason):
                claims.imageSearch(imageUri=site.url + path).execute()
        assert other_site.requests == []
    finally:
        server.should_exit = True
        thread.join()


def test_the_loki_retriever(sample):
    found = LokiRetriever(sample).retrieve_evidence(
        claim_queries_dict={LEMON: ["Does lemon cure cancer?"], "Owls knit": []}
    )
    assert (
        [set(each) for each in found[LEMON]] == [{"text", "url"}]
        and "“Falso”" in found[LEMON][0]["text"]
        and found["Owls knit"] == []
    )
    assert LokiRetriever(sample, as_of="2018-01-01").retrieve_evidence(claim_query_dict={LEMON: []}) == {
        LEMON: []
    }


def test_mcp_with_the_official_client(sample):
    async def talk():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp", "--index", sample.location], env=dict(os.environ)
        )
        async with Client(server) as client:
            return (
                {tool.name for tool in (await client.list_tools()).tools},
                await client.call_tool("search", {"text": LEMON}),
                await client.call_tool("evidence", {"claims": [LEMON], "as_of": "2018-01-01"}),
                await client.call_tool("search", {"images": [str(SAMPLE.parent / "pictures" / "tip.jpg")]}),
                await client.call_tool("verify", {"text": LEMON}),
            )

    tools, found, hidden, refused, verified = asyncio.run(talk())
    assert verified.structured_content["verdict"] == "false"
    assert tools >= {"search", "evidence"} and found.structured_content["hits"][0]["id"] == "lemon-cancer-es"
    assert hidden.structured_content["claims"][0]["passages"] == []
    assert refused.is_error and "never a path" in refused.content[0].text


def test_as_of_hides_a_later_correction(small_index):
    small_index.add(
        {
            "claim": "Owls can read newspapers",
            "rating": "False",
            "date": "2019-01-01",
            "updated": "2023-01-01",
        }
    )
    assert [
        len(small_index.evidence("Owls can read newspapers", as_of=day)[0].passages)
        for day in ("2020-01-01", "2023-01-01", None)
    ] == [0, 1, 1]
