"""The cluster's store: `jobs/<id>/<sha256>` in a bucket of MinIO or any S3."""

import asyncio
import io
import shutil
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, TypeVar
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.commonconfig import CopySource
from minio.credentials.providers import Provider, StaticProvider
from minio.error import MinioException, S3Error

from paperlathe.errors import InputError, Unavailable
from paperlathe.formats import digest_of, digest_of_file
from paperlathe.names import DIGEST, SLOT, TOKEN, checked_job, checked_name
from paperlathe.runtime.store import no_such_blob
from paperlathe.runtime.store.role import role_credentials
from paperlathe.settings import Settings

T = TypeVar("T")
THREADS = 16
CONNECT_SECONDS = 20.0
PENDING = "pending/"
REFUSALS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "AccessDenied")


class S3Store:
    def __init__(self, client: Minio, bucket: str, threads: ThreadPoolExecutor) -> None:
        self._client, self._bucket, self._threads = client, bucket, threads

    async def put(self, job: str, data: bytes) -> str:
        digest = digest_of(data)
        name = _name(job, digest)
        await self._run(
            lambda: self._client.put_object(self._bucket, name, io.BytesIO(data), len(data))
        )
        return digest

    async def put_file(self, job: str, path: Path) -> str:
        with path.open("rb") as source:
            return await self.put_stream(job, source)

    async def put_stream(self, job: str, source: BinaryIO) -> str:
        def upload() -> str:
            source.seek(0)
            digest, size = digest_of_file(source), source.seek(0, io.SEEK_END)
            source.seek(0)
            self._client.put_object(self._bucket, _name(job, digest), source, size)
            return digest

        return await self._run(upload)

    async def get(self, job: str, digest: str) -> bytes:
        buffer = io.BytesIO()
        await self._run(lambda: self._download(job, digest, buffer), blob=(job, digest))
        return buffer.getvalue()

    async def get_file(self, job: str, digest: str, path: Path) -> None:
        def save() -> None:
            try:
                with path.open("wb") as target:
                    self._download(job, digest, target)
            except BaseException:
                path.unlink(missing_ok=True)
                raise

        await self._run(save, blob=(job, digest))

    async def digests(self, job: str) -> list[str]:
        return list(filter(DIGEST.fullmatch, await self._listed(job)))

    async def replace(self, job: str, slot: str, source: BinaryIO) -> None:
        name, size = _name(job, slot), source.seek(0, io.SEEK_END)
        source.seek(0)
        await self._run(lambda: self._client.put_object(self._bucket, name, source, size))

    async def remove(self, job: str, slot: str) -> None:
        await self._run(lambda: self._client.remove_object(self._bucket, _name(job, slot)))

    async def slots(self, job: str) -> list[str]:
        return list(filter(SLOT.fullmatch, await self._listed(job)))

    async def copy(self, source_job: str, target_job: str, digest: str) -> None:
        source = CopySource(self._bucket, _name(source_job, digest))
        await self._run(
            lambda: self._client.copy_object(self._bucket, _name(target_job, digest), source),
            blob=(source_job, digest),
        )

    async def purge(self, job: str) -> None:
        def remove() -> None:
            for name in self._names(job):
                self._client.remove_object(self._bucket, name)

        await self._run(remove)

    async def mark_pending(self, job: str) -> None:
        name = PENDING + checked_job(job)
        await self._run(lambda: self._client.put_object(self._bucket, name, io.BytesIO(), 0))

    async def clear_pending(self, job: str) -> None:
        name = PENDING + checked_job(job)
        await self._run(lambda: self._client.remove_object(self._bucket, name))

    async def pending(self, before: datetime) -> list[str]:
        marks = await self._run(lambda: list(self._client.list_objects(self._bucket, PENDING)))
        old = (mark for mark in marks if mark.last_modified and mark.last_modified < before)
        jobs = ((mark.object_name or "").removeprefix(PENDING) for mark in old)
        return [job for job in jobs if TOKEN.fullmatch(job)]

    async def check(self) -> None:
        if not await self._run(lambda: self._client.bucket_exists(self._bucket)):
            raise Unavailable(f"The bucket {self._bucket} is gone. Restore it, or restart.")

    async def declare(self) -> None:
        def create() -> None:
            try:
                if not self._client.bucket_exists(self._bucket):
                    self._client.make_bucket(self._bucket)
            except S3Error as error:
                if error.code in REFUSALS:
                    raise InputError(
                        f"The store refused access to the bucket {self._bucket} ({error.code}). "
                        "Correct PAPERLATHE_S3_ACCESS_KEY and PAPERLATHE_S3_SECRET_KEY, or the "
                        "role's permissions."
                    ) from None
                if error.code != "BucketAlreadyOwnedByYou":
                    raise

        await self._run(create)

    async def _listed(self, job: str) -> list[str]:
        names = await self._run(lambda: self._names(job))
        return sorted(name.rpartition("/")[2] for name in names)

    def _names(self, job: str) -> list[str]:
        found = self._client.list_objects(self._bucket, f"jobs/{checked_job(job)}/")
        return [item.object_name for item in found if item.object_name]

    def _download(self, job: str, digest: str, target: BinaryIO) -> None:
        response = self._client.get_object(self._bucket, _name(job, digest))
        try:
            shutil.copyfileobj(response, target)
        finally:
            response.close()
            response.release_conn()

    async def _run(self, work: Callable[[], T], blob: tuple[str, str] | None = None) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            cause = error.code if isinstance(error, S3Error) else type(error).__name__
            if blob and cause == "NoSuchKey":
                raise no_such_blob(*blob) from None
            raise Unavailable(
                f"The store did not answer ({cause}). Check the server at PAPERLATHE_S3_URL."
            ) from error


def _name(job: str, digest: str) -> str:
    return f"jobs/{checked_job(job)}/{checked_name(digest)}"


def _credentials(settings: Settings, host: str, http: urllib3.PoolManager) -> Provider:
    key, secret = settings.s3_access_key, settings.s3_secret_key
    if key and secret:
        return StaticProvider(key.get_secret_value(), secret.get_secret_value())
    if not (key or secret) and (role := role_credentials(host, http)):
        return role
    raise InputError(
        "The store needs credentials. Set both PAPERLATHE_S3_ACCESS_KEY and "
        "PAPERLATHE_S3_SECRET_KEY, or on AWS set neither and give this process a role."
    )


def _client(settings: Settings, http: urllib3.PoolManager) -> Minio:
    if not settings.s3_url:
        raise InputError("A cluster needs a store as well as NATS. Set PAPERLATHE_S3_URL.")
    try:
        url = urlsplit(settings.s3_url)
        if url.scheme not in ("http", "https") or url.path.strip("/"):
            raise ValueError
        return Minio(
            url.netloc,
            credentials=_credentials(settings, url.hostname or "", http),
            secure=url.scheme == "https",
            region=settings.s3_region,
            http_client=http,
        )
    except ValueError:
        raise InputError(
            "PAPERLATHE_S3_URL is not an endpoint. Write http://host:9000 or https://host."
        ) from None


@asynccontextmanager
async def open_s3_store(settings: Settings) -> AsyncIterator[S3Store]:
    # One retry replaces a stale connection. Outages are waited out by the caller, who can cancel.
    http = urllib3.PoolManager(
        maxsize=THREADS, timeout=urllib3.Timeout(connect=3, read=30), retries=urllib3.Retry(1)
    )
    # Its own threads, so that a store that hangs cannot take all of the default ones.
    threads = ThreadPoolExecutor(THREADS, "s3")
    try:
        store = S3Store(_client(settings, http), settings.s3_bucket, threads)
        deadline = time.monotonic() + min(CONNECT_SECONDS, settings.patience)
        while True:
            try:
                await store.declare()
                break
            except Unavailable:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.25)
        yield store
    finally:
        threads.shutdown(wait=False)
        http.clear()
