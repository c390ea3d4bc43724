import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe import Client
from paperlathe.api import Throttled, Unauthorized
from paperlathe.errors import InputError, Unavailable
from paperlathe.settings import Settings
from paperlathe_gateway.guard import RateLimit, owners_of
from paperlathe_gateway.server import listen
from tests.gateway import staging

TOKENS = "ann:token-of-ann, bob:token-of-bob"
BOB = {"Authorization": "Bearer token-of-bob"}


def operations(gateway, job):
    for path, methods in gateway.http.get("/openapi.json").json()["paths"].items():
        for method in methods:
            yield (
                method,
                path.format(id=job, path="a.py", block="b1", requirement="R1", step="run-a"),
            )


def test_every_route_needs_a_token_and_hides_others_jobs(open_gateway):
    gateway = open_gateway("token-of-ann", tokens=TOKENS)
    job = staging.planned(gateway)
    staging.finish(gateway, job, {"repo/a.py": b"x"})
    before = gateway.state(job)
    walked = list(operations(gateway, job))
    assert len(walked) >= 17
    for method, path in walked:
        for header in ("Bearer wrong", "Basic token-of-ann", "Bearer"):
            refused = gateway.http.request(method, path, headers={"Authorization": header})
            assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
        if job in path:
            hidden = gateway.http.request(method, path, headers=BOB)
            absent = gateway.http.request(method, path.replace(job, "none"), headers=BOB)
            assert hidden.status_code == 404
            assert hidden.text.replace(job, "none") == absent.text
            assert method != "get" or gateway.http.get(path).status_code == 200
    assert gateway.http.get("/v1/jobs", headers=BOB).json()["jobs"] == []
    assert gateway.state(job) == before


def test_owners_share_neither_idempotency_keys_nor_limits(open_gateway):
    gateway = open_gateway("token-of-ann", tokens=TOKENS, requests_per_minute=1, max_running_jobs=1)
    first = gateway.client.submit(text="x", idempotency_key="k")
    with pytest.raises(Throttled, match="PAPERLATHE_REQUESTS_PER_MINUTE") as refusal:
        gateway.client.models()
    assert 1 <= refusal.value.retry_after <= 60
    with Client(gateway.url, "token-of-bob") as bob:
        assert bob.submit(text="x", idempotency_key="k").id != first.id
    with Client(gateway.url) as nobody:
        nobody.check()
        with pytest.raises(Unauthorized, match="PAPERLATHE_TOKEN"):
            nobody.models()


def test_the_rate_limit_refills_to_a_minutes_worth():
    now = 0.0
    rate = RateLimit(2, lambda: now)
    for now in (0.0, 0.0, 30.0, 1000.0, 1000.0):  # noqa: B007
        rate.take("ann")
    with pytest.raises(Throttled) as refusal:
        rate.take("ann")
    assert refusal.value.retry_after == 30


def test_without_tokens_only_its_own_host_and_origin_are_served(gateway):
    def status(**headers):
        return gateway.http.get("/v1/jobs", headers=headers).status_code

    assert status(Origin=gateway.url) == status(Host="localhost:1") == status(Host="[::1]:1") == 200
    for host in ("site.example", "localhost.example", "127.0.0.1.example:80", ""):
        assert status(Host=host) == 403
    for origin in ("http://site.example", "null", "http://127.0.0.1:1"):
        assert status(Origin=origin) == 403


def test_with_tokens_any_host_is_served(open_gateway):
    gateway = open_gateway("token-of-ann", tokens=TOKENS)
    assert gateway.http.get("/v1/jobs", headers={"Host": "lathe.example"}).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_without_tokens_only_loopback_is_bound(host):
    with pytest.raises(InputError, match="PAPERLATHE_TOKENS"):
        listen(Settings(), host, 0)


@pytest.mark.parametrize(
    "tokens", ["hunter2", "ann:", " ", "ann:hunter2,bob:hunter2", "a:hunter2 b"]
)
def test_a_malformed_token_list_is_refused_and_not_shown(tokens):
    with pytest.raises(InputError, match="owner:token") as refusal:
        owners_of(Settings(tokens=tokens))
    assert "hunter2" not in str(refusal.value)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text(st.sampled_from("ab:, \n"), min_size=1))
def test_no_token_list_leaves_the_gateway_open(tokens):
    try:
        owners = owners_of(Settings(tokens=tokens))
    except InputError:
        return
    assert owners


@pytest.mark.parametrize(("fault", "status"), [(Unavailable, 503), (RuntimeError, 500)])
def test_a_fault_is_a_problem_with_no_key_in_it(open_gateway, monkeypatch, fault, status):
    gateway = open_gateway(api_key="sk-very-secret")

    async def broken(*arguments):
        raise fault("Down, with sk-very-secret.")

    monkeypatch.setattr(gateway.backends.log, "jobs", broken)
    response = gateway.http.get("/v1/jobs")
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert "sk-very-secret" not in response.text
