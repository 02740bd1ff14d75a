import asyncio
import threading

import pytest

from apivow.runtime.threads import ThreadPool


@pytest.mark.anyio
async def test_a_cancelled_call_waits_for_its_thread_and_its_failure_is_logged(caplog):
    may_go_on = threading.Event()

    def commit():
        may_go_on.wait(60)
        raise KeyError("not committed")

    task = asyncio.create_task(ThreadPool(1).run(None, commit))
    for _ in range(3):
        await asyncio.sleep(0)
        task.cancel()
    assert not task.done()
    may_go_on.set()
    await asyncio.wait([task])

    assert task.cancelled()
    assert "not committed" in caplog.text
