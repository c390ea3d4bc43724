"""Every credentials endpoint here is a loopback server of the test's own."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import urllib3
from minio.credentials import AssumeRoleProvider

from paperlathe.errors import InputError, Unavailable
from paperlathe.runtime.job import new_job_id
from paperlathe.runtime.store.role import role_credentials
from paperlathe.runtime.store.s3 import open_s3_store
from paperlathe.settings import Settings
from tests.support.web_server import WebServer


@pytest.mark.parametrize(("seconds", "is_renewed"), [(3600, False), (1, True)])
async def test_without_keys_the_store_uses_the_role(minio_server, monkeypatch, seconds, is_renewed):
    keys = minio_server.settings
    temporary = AssumeRoleProvider(
        sts_endpoint=minio_server.url,
        access_key=keys["s3_access_key"],
        secret_key=keys["s3_secret_key"],
    ).retrieve()
    answer = {
        "AccessKeyId": temporary.access_key,
        "SecretAccessKey": temporary.secret_key,
        "Token": temporary.session_token,
        "Expiration": f"{datetime.now(UTC) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}",
    }
    with WebServer({"/role": json.dumps(answer).encode()}) as endpoint:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{endpoint.url}/role")
        async with open_s3_store(Settings(s3_url=minio_server.url, s3_bucket="role")) as store:
            job = new_job_id()
            assert await store.get(job, await store.put(job, b"kept")) == b"kept"
    assert (len(endpoint.requests) > 1) == is_renewed


@pytest.mark.parametrize("answer", [(403, {}, b""), b"<html>", b"{}"])
async def test_a_role_that_gives_nothing_is_named(minio_server, monkeypatch, answer):
    with WebServer({"/role": answer}) as endpoint:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", f"{endpoint.url}/role")
        with pytest.raises(Unavailable, match="role gave no credentials"):
            async with open_s3_store(Settings(s3_url=minio_server.url, patience=0)):
                pass


@pytest.mark.parametrize("keys", [{}, {"s3_access_key": "only-one"}])
async def test_missing_keys_are_refused_where_there_is_no_role(keys):
    with WebServer() as store, pytest.raises(InputError, match="S3_SECRET_KEY"):
        async with open_s3_store(Settings(s3_url=store.url, **keys)):
            pass
    assert not store.requests


def test_the_metadata_service_is_chosen_only_for_a_store_on_aws(monkeypatch):
    """Choosing makes no request."""
    http = urllib3.PoolManager()
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    assert role_credentials("s3.amazonaws.com", http) is None
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    assert role_credentials("minio", http) is None
    assert role_credentials("s3.amazonaws.com", http) is not None
