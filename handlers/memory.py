from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import memory as api
from handlers.core.callers import Caller
from handlers.core.memory import Memory


@dataclass
class MemoryHandlers(api.MemoryApi[Caller]):
    memory: Memory

    @override
    async def search_memory(
        self, request: api.SearchMemoryRequest, context: Context[Caller]
    ) -> models.FactList:
        facts = await self.memory.search(
            context.principal, request.q, request.namespace, request.limit, request.offset
        )
        return models.FactList(facts=facts)

    @override
    async def remember(
        self, request: api.RememberRequest, context: Context[Caller]
    ) -> models.FactList:
        return models.FactList(facts=[await self.memory.remember(context.principal, request.body)])

    @override
    async def forget(self, request: api.ForgetRequest, context: Context[Caller]) -> models.Done:
        await self.memory.forget(context.principal, request.fact_id)
        return models.Done()
