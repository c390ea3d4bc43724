from datetime import UTC, datetime, timedelta

import pytest

from paperlathe.document import Document
from paperlathe.errors import JobEnded
from paperlathe.events import Finished, Ingested
from paperlathe.runtime.erasure import CHILD_OWNER, erase, sweep
from paperlathe_researcher.conversion import conversion_job, convert


@pytest.mark.parametrize("ending", ["cancelled", "deleted"])
async def test_a_child_goes_when_its_result_comes_too_late(backends, job, ending):
    with pytest.raises(JobEnded):
        async with conversion_job(job, "step", "url") as child:
            read = await child.save(Document(title="Page", blocks=[]))
            await child.publish(Ingested(document=read))
            await convert(child, "page", b"text")
            assert await backends.log.jobs(CHILD_OWNER, None, 9)
            if ending == "deleted":
                await erase(backends, job.id)
            else:
                await job.publish(Finished(outcome="cancelled"))
            await job.live_state()
    assert (await child.state()).deleted
    assert await backends.store.digests(child.id) == []


async def test_a_page_is_swept_if_its_worker_dies_before_the_childs_first_event(
    backends, job, monkeypatch
):
    async def die(*_):
        raise KeyError

    with monkeypatch.context() as patch, pytest.raises(KeyError):
        patch.setattr(backends.log, "append", die)
        async with conversion_job(job, "step", "url") as child:
            await convert(child, "page", b"text")
    assert await backends.store.digests(child.id)
    await sweep(backends, datetime.now(UTC) + timedelta(hours=2))
    assert await backends.store.digests(child.id) == []
