"""What only the store on Elasticsearch has to get right."""

import hashlib
import json
import socket
import ssl
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import trustme
from clusters import VERSIONS, free_port, fresh_index, node
from fastapi.testclient import TestClient
from support import SMALL_MODEL, made_up_checks, run

from dejacheck import BusyError, Index, InputError, StoreError
from dejacheck.api.app import create_app
from dejacheck.api.authority import Authority
from dejacheck.store.elastic import leases
from dejacheck.store.elastic.address import Address
from dejacheck.store.elastic.cluster import Cluster

CHECKS = made_up_checks(400)
CLAIM = CHECKS[0]["claim"]


@pytest.fixture
def place(elasticsearch):
    with fresh_index(elasticsearch(), "?shards=2&replicas=0") as location:
        yield location


def call(method, url, **options):
    reply = httpx.request(method, url, trust_env=False, timeout=60, **options)
    assert reply.is_success, reply.text
    return reply.json()


def test_an_index_of_someone_elses_is_left_alone(place):
    url = place.partition("?")[0]
    call("PUT", f"{url}/_doc/state?refresh=true", json={"theirs": True})
    with pytest.raises(StoreError, match="did not make it"):
        Index(place, SMALL_MODEL).add(CHECKS[:1])
    assert (
        list(call("GET", f"{url}*/_settings")) == [url.rpartition("/")[2]]
        and call("GET", f"{url}/_count")["count"] == 1
    )


def test_a_look_alike_name_survives_a_reindex_that_keeps_the_shards(place):
    url = place.partition("?")[0]
    call("PUT", f"{url}-dejacheck-theirs")
    Index(place, SMALL_MODEL).add(CHECKS[:3])
    [before] = call("GET", f"{url}/_settings")
    Index(url).reindex()
    [(after, settings)] = call("GET", f"{url}/_settings").items()
    assert settings["settings"]["index"]["number_of_shards"] == "2" and after != before
    assert {name.rpartition("-")[2] for name in call("GET", f"{url}-*/_settings")} == {
        "theirs",
        "locks",
        after[-8:],
    }


def test_a_server_that_is_down_or_slow(monkeypatch):
    result = run(
        "search", CLAIM, "--json", "--index", f"http://someone:hunter2secret@127.0.0.1:{free_port()}/checks"
    )
    assert (
        (result.returncode, result.stdout) == (2, "")
        and "cannot be reached" in result.stderr
        and "hunter2" not in result.stderr
    )
    monkeypatch.setenv("DEJACHECK_ES_TIMEOUT", "0.2")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(StoreError, match="in time"):
        Index(f"http://127.0.0.1:{silent.getsockname()[1]}/checks")


@pytest.mark.parametrize(
    "location",
    [
        "http://a:secret@host:9200",
        "http://host/A,b*",
        "http://host/a?shard=2",
        "http://a:se/cret@host:9200/a",
    ],
)
def test_a_bad_address_is_not_repeated(location):
    with pytest.raises(InputError) as raised:
        Address.parse(location)
    assert "cret" not in str(raised.value)


def test_a_bulk_write_names_a_refused_document_and_waits_out_a_block(place):
    index = Index(place, SMALL_MODEL)
    index.add(CHECKS[:2])
    url = place.partition("?")[0]
    with pytest.raises(StoreError, match="refused"):
        Cluster(Address.parse(place)).bulk(
            index.existing().index.name, {"good": {"order": 1}, "bad": {"order": "words"}}
        )
    # As on a full disk: each document is turned away with 429.
    call("PUT", f"{url}/_settings", json={"blocks.read_only_allow_delete": True})
    threading.Timer(
        1.5, lambda: call("PUT", f"{url}/_settings", json={"blocks.read_only_allow_delete": None})
    ).start()
    assert index.add(CHECKS[2:6]).added == 4 and index.count() == 6


def test_a_dead_writers_lock_runs_out_and_a_late_write_is_not_acknowledged(place, monkeypatch):
    index = Index(place, SMALL_MODEL)
    index.add(CHECKS[:2])
    monkeypatch.setattr(leases, "LEASE_SECONDS", 3)
    with monkeypatch.context() as stalled:
        stalled.setattr(leases.Leases, "_keep", lambda *_: None)
        with index.writing() as generation:
            with pytest.raises(BusyError), Index(place).store.lock(0, "all"):
                pass
            with Index(place).store.lock(10, "all"), pytest.raises(StoreError, match="was lost"):
                generation.set_notes({"late": "yes"})


def test_passwords_keys_and_certificates(tmp_path, monkeypatch):
    authority, config = trustme.CA(), tmp_path / "config"
    config.mkdir()
    certificate = authority.issue_cert("127.0.0.1")
    certificate.private_key_pem.write_to_path(config / "key.pem")
    certificate.cert_chain_pems[0].write_to_path(config / "cert.pem")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    salt = b"s" * 32
    hashed = hashlib.pbkdf2_hmac("sha512", b"p@ss/word", salt, 10_000, 32)
    (config / "users").write_text(
        f"desk:{{PBKDF2}}10000${b64encode(salt).decode()}${b64encode(hashed).decode()}\n"
    )
    (config / "users_roles").write_text("desk:desk\n")
    role = {
        "cluster": ["monitor"],
        "indices": [{"names": ["checks*"], "privileges": ["read", "write", "manage"]}],
    }
    (config / "roles.yml").write_text(f"desk: {json.dumps(role)}\n")
    tls = [
        f"xpack.security.http.ssl.{each}" for each in ("enabled=true", "key=key.pem", "certificate=cert.pem")
    ]
    login = {"auth": ("desk", "p@ss/word"), "verify": ssl.create_default_context(cafile=tmp_path / "ca.pem")}
    with node(VERSIONS[0], "xpack.security.enabled=true", *tls, ES_EXTRA_CONFIG=str(config)) as secured:
        secured.url = secured.url.replace("http:", "https:")
        location = f"{secured.wait(**login).url}/checks"
        with_password = location.replace("//", "//desk:p%40ss%2Fword@")
        with pytest.raises(StoreError, match="DEJACHECK_ES_CA"):
            Index(with_password)
        monkeypatch.setenv("DEJACHECK_ES_CA", str(tmp_path / "ca.pem"))
        for wrong, reason in (
            (location, "401"),
            (location.replace("//", "//desk:mistaken@"), "401"),
            (with_password.replace("checks", "other"), "403"),
        ):
            with pytest.raises(StoreError, match=reason) as raised:
                Index(wrong, SMALL_MODEL).add([])
            assert "mistaken" not in str(raised.value)
        result = run(
            "index", "-", "--index", with_password, "--model", SMALL_MODEL, stdin=json.dumps(CHECKS[0])
        )
        assert f"at {location} holds 1" in result.stderr
        Index(with_password).reindex()
        assert Index(with_password).search(CLAIM).status == "checked"
        # This build cannot issue API keys, so it can only be seen to refuse one, in place of the password.
        monkeypatch.setenv("DEJACHECK_ES_API_KEY", b64encode(b"id:unknown").decode())
        with pytest.raises(StoreError, match="cannot be used"):
            Index(with_password)


def test_an_api_key_is_sent(site, monkeypatch):
    seen = []
    site.routes["/checks/_mget"] = lambda request: (
        seen.append(request.headers["Authorization"]) or (401, {}, "{}")
    )
    monkeypatch.setenv("DEJACHECK_ES_API_KEY", "aWQ6a2V5")
    with pytest.raises(StoreError, match="401"):
        Index(f"{site.url}/checks")
    assert seen == ["ApiKey aWQ6a2V5"]


def test_a_lost_alias_never_costs_the_records(place):
    Index(place, SMALL_MODEL).add(CHECKS[:3])
    url = place.partition("?")[0]
    server, _, alias = url.rpartition("/")
    [name] = call("GET", f"{url}/_settings")
    call("DELETE", f"{server}/{name}/_alias/{alias}")
    with pytest.raises(StoreError, match="alias"):
        Index(place).add(CHECKS[:1])
    call("PUT", f"{server}/{name}/_alias/{alias}")
    assert Index(place).count() == 3


def test_a_node_is_killed_while_indexing_and_searching(monkeypatch):
    """The survivor is the master: of two that could both be, neither would have a majority alone."""
    port = free_port()
    shared = ["discovery.type=multi-node", f"discovery.seed_hosts=127.0.0.1:{port + 100}"]
    with (
        node(
            VERSIONS[0], *shared, "node.name=first", "cluster.initial_master_nodes=first", port=port
        ) as survivor,
        node(VERSIONS[0], *shared, "node.name=second", "node.roles=data") as doomed,
    ):
        survivor.wait(nodes=2)
        monkeypatch.setenv("DEJACHECK_ES_NODES", survivor.url)
        index, unprotected = (
            Index(f"{doomed.url}/{name}", SMALL_MODEL)
            for name in ("safe?shards=3&replicas=1", "lone?shards=4&replicas=0")
        )
        index.add(CHECKS[:20])
        unprotected.add(CHECKS[:40])
        call(
            "GET", f"{survivor.url}/_cluster/health?wait_for_status=green&wait_for_no_relocating_shards=true"
        )
        acknowledged, statuses, stop = [], [], threading.Event()

        def keep_searching():
            while not stop.is_set():
                statuses.append(index.search(CLAIM).status)

        with ThreadPoolExecutor() as pool:
            searching = pool.submit(keep_searching)
            try:
                for start in range(20, 400, 20):
                    if start == 100:
                        pool.submit(doomed.kill)
                    acknowledged += index.add(CHECKS[start : start + 20]).ids
            finally:
                stop.set()
            searching.result()
        assert doomed.process.poll() is not None and set(statuses) == {"checked"}
        assert [check.id for check in Index(f"{survivor.url}/safe").export()][20:] == acknowledged and len(
            acknowledged
        ) == 380

        # The index with no replica has lost shards.
        with TestClient(
            create_app(unprotected, Authority("a-token-for-the-tests")),
            headers={"Authorization": "Bearer a-token-for-the-tests"},
        ) as client:
            assert client.post("/v1/search", json={"text": CLAIM}).status_code == 503
        with pytest.raises(StoreError):
            list(unprotected.export())


def test_a_record_that_lost_a_part_survives_reindex_and_a_stale_writer_makes_no_index(place):
    index = Index(place, SMALL_MODEL)
    index.add({"id": "a", "claim": CLAIM, "body": "A witness saw zebras knitting socks."})
    url, old = place.partition("?")[0], index.existing()
    [part] = call("GET", f"{url}/_search?q=kind:passage")["hits"]["hits"]
    call("DELETE", f"{url}/_doc/{part['_id']}?refresh=true")
    index.reindex()
    assert "zebras" in index.search("zebras knitting socks").hits[0].why.passage
    with pytest.raises(StoreError):
        old.set_notes({"late": "yes"})
    assert old.index.name not in call("GET", f"{url}*/_settings")
