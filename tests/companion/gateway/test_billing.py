import asyncio
from types import SimpleNamespace

import pytest

from generated import errors
from handlers.config import Config
from handlers.core import users
from handlers.core.metering.billing import one_turn
from handlers.core.metering.limits import Limits
from handlers.storage.database import Database


def test_a_client_that_leaves_does_not_interrupt_the_count(settings):
    config = Config(**settings, turns_per_day=1)
    database, limits = Database(config, errors.Unavailable), Limits(config)
    spend_turn = limits.spend_turn

    async def work():
        await database.migrate()
        async with database.write() as tx:
            caller = SimpleNamespace(subject=await users.ensure(tx, "leaver"))

        async def call():
            async with one_turn(database, limits, caller):
                pytest.fail("The provider was asked.")

        async def leave_and_spend(tx, user_id):
            calling.cancel()
            await asyncio.sleep(0)
            await spend_turn(tx, user_id)

        limits.spend_turn = leave_and_spend
        calling = asyncio.create_task(call())
        await asyncio.wait([calling])

        assert calling.cancelled()
        with pytest.raises(errors.RateLimited):
            async with database.write() as tx:
                await spend_turn(tx, caller.subject)
        await database.close()

    asyncio.run(work())
