"""Kills of workers and servers, and backends that cannot be used."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from paperlathe import events as ev
from paperlathe.errors import InputError, Unavailable
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.log.records import encode
from paperlathe.settings import Settings
from tests.runtime.helpers import (
    complete,
    handling,
    outcome,
    submit,
    submitted,
    until,
    worker_process,
)
from tests.support.servers import MinioServer, NatsCluster, NatsServer, free_port


def changed(settings, **values):
    return Settings(
        **{name: getattr(settings, name) for name in settings.model_fields_set} | values
    )


async def test_a_killed_workers_step_moves_on(settings):
    # In one home, that must not take `ack_wait`.
    settings = changed(settings, ack_wait=1 if settings.nats_url else 600)
    async with open_backends(settings) as backends:
        job = await submit(backends)

        async def started():
            return (await job.state()).warnings

        with worker_process("hang", settings):
            await until(started)
        async with handling(backends, complete):
            assert (await outcome(job)).outcome == "complete"


async def test_only_jobs_limits_what_a_process_takes(tmp_path):
    mine = set()
    async with open_backends(Settings(home=tmp_path), only_jobs=mine) as backends:
        other, own = await submit(backends), await submit(backends)
        async with handling(backends, complete):
            mine.add(own.id)
            await outcome(own)
        assert not (await other.state()).ended


async def test_an_unusable_home_names_the_remedy(tmp_path):
    for name in ("newer", "damaged"):
        (tmp_path / name).mkdir()
    with closing(sqlite3.connect(tmp_path / "newer/log.sqlite3")) as db:
        db.execute("PRAGMA user_version = 99")
    (tmp_path / "damaged/log.sqlite3").write_text("not a database" * 100)
    (tmp_path / "file").touch()
    for name, cause in (("newer", "Upgrade"), ("damaged", "not a database"), ("file", "exists")):
        with pytest.raises(InputError, match=f"{cause}.*PAPERLATHE_HOME"):
            async with open_backends(Settings(home=tmp_path / name)):
                pass


@pytest.mark.parametrize(
    ("values", "kind", "remedy"),
    [
        ({"s3_url": None}, InputError, "S3_URL"),
        ({"s3_url": "minio:9000"}, InputError, "S3_URL"),
        ({"s3_url": f"http://127.0.0.1:{free_port()}"}, Unavailable, "S3_URL"),
        ({"s3_secret_key": "wrong"}, InputError, "S3_SECRET_KEY"),
        ({"nats_url": "nats://127.0.0.1:port"}, InputError, "NATS_URL"),
        ({"nats_url": f"127.0.0.1:{free_port()}"}, Unavailable, "NATS_URL"),
    ],
)
async def test_an_unusable_cluster_names_the_setting(cluster_settings, values, kind, remedy):
    with pytest.raises(kind, match=f"PAPERLATHE_{remedy}"):
        async with open_backends(changed(cluster_settings, patience=0, **values)):
            pass


@pytest.mark.parametrize(
    ("flags", "login"),
    [(["--user", "u", "--pass", "p@ss"], "u:p%40ss"), (["--auth", "tok"], "tok")],
)
async def test_credentials_in_the_nats_url(cluster_settings, tmp_path, flags, login):
    with NatsServer(tmp_path / "nats", *flags) as nats:
        right, wrong = (nats.url.replace("://", f"://{login}{x}@") for x in ("", "x"))
        async with open_backends(changed(cluster_settings, nats_url=right)) as backends:
            assert (await (await submit(backends)).state()).exists
        with pytest.raises(InputError, match="refused the credentials"):
            async with open_backends(changed(cluster_settings, nats_url=wrong)):
                pass


async def test_a_handler_keeps_its_work_while_both_servers_are_killed(cluster_settings, tmp_path):
    runs, down = [], asyncio.Event()

    async def handler(event, job):
        runs.append(job.id)
        await down.wait()
        await job.publish(ev.Finished(outcome="complete", outputs=await job.put(b"paid for")))

    with NatsServer(tmp_path / "nats") as nats, MinioServer(tmp_path / "minio") as minio:
        settings = changed(cluster_settings, nats_url=nats.url, **minio.settings)
        async with open_backends(settings) as backends, handling(backends, handler):
            job = await submit(backends)
            await until(lambda: runs)
            nats.kill()
            minio.kill()
            down.set()
            for check in (backends.log.check, backends.store.check):
                with pytest.raises(Unavailable):
                    await check()
            for server in (minio, nats):
                await asyncio.to_thread(server.start)
            assert await job.get((await outcome(job)).outputs) == b"paid for"
            await outcome(following := await submit(backends))
            nats.kill()
    assert runs == [job.id, following.id]


async def test_a_worker_that_is_starting_waits_out_the_loss_of_nats(cluster_settings, tmp_path):
    with NatsServer(tmp_path / "nats") as nats:
        async with open_backends(changed(cluster_settings, nats_url=nats.url)) as backends:
            nats.kill()
            await until(lambda: not backends.log._stream.client.is_connected)
            restart = asyncio.create_task(asyncio.to_thread(nats.start))
            try:
                async with handling(backends, complete):
                    assert (await outcome(await submit(backends))).outcome == "complete"
            finally:
                await restart


async def test_three_nodes_survive_the_loss_of_their_leader(cluster_settings, tmp_path):
    with NatsCluster(tmp_path) as nats:
        settings = changed(cluster_settings, nats_url=nats.url, nats_replicas=3, ack_wait=2)
        async with open_backends(settings) as backends, handling(backends, complete):
            await outcome(first := await submit(backends))
            nats.leader(settings.nats_stream).kill()
            await outcome(second := await submit(backends))
            assert not (await first.publish(submitted())).won
            page = await backends.log.jobs("ann", None, 5)
    assert [entry.job for entry in page] == [second.id, first.id]


async def test_an_event_that_slips_behind_a_tombstone_revives_nothing(cluster_settings):
    async with open_backends(cluster_settings) as backends:
        log = backends.log
        await log.append("gone", ev.Deleted())
        assert await log.jobs(None, None, 5) == []
        subject = f"{cluster_settings.nats_stream}.gone.submitted.0"
        assert await log._stream.write_once(subject, encode(submitted()))
        assert await log.jobs(None, None, 5) == await log.unfinished("ann") == []
        assert not (await backends.state("gone")).exists
        await log.purge("gone")
        assert await log._stream.find(subject) is None
