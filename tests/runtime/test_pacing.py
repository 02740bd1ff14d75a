import asyncio
import time

import pytest

from apivow.runtime.pacing import Watchdog

pytestmark = pytest.mark.anyio


async def test_a_watchdog_counts_from_its_last_restart():
    loop, expired = asyncio.get_running_loop(), asyncio.Future()
    watchdog = Watchdog(0.02, lambda: expired.set_result(loop.time()))
    watchdog.restart()
    loop.call_soon(watchdog.restart)
    restarted = loop.time()
    time.sleep(0.03)  # noqa: ASYNC251
    assert await expired >= restarted + 0.05


async def test_a_cancelled_watchdog_is_silent_until_it_is_restarted():
    expired = asyncio.Event()
    watchdog = Watchdog(0, expired.set)
    watchdog.restart()
    watchdog.cancel()
    await asyncio.sleep(0.01)
    assert not expired.is_set()
    watchdog.restart()
    await expired.wait()
