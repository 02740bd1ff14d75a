from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import memory as api
from handlers.core.callers import Caller
from handlers.core.memory.facts import Fact, Memory


@dataclass
class MemoryHandlers(api.MemoryApi[Caller]):
    memory: Memory

    @override
    async def search_memory(
        self, request: api.SearchMemoryRequest, context: Context[Caller]
    ) -> models.FactList:
        facts = await self.memory.search(
            context.principal,
            request.q,
            request.namespace,
            request.kind,
            request.limit,
            request.offset,
        )
        return models.FactList(facts=[*map(_fact, facts)])

    @override
    async def remember(
        self, request: api.RememberRequest, context: Context[Caller]
    ) -> models.FactList:
        body = request.body
        fact = await self.memory.remember(context.principal, body.text, body.namespace, body.kind)
        return models.FactList(facts=[_fact(fact)])

    @override
    async def forget(self, request: api.ForgetRequest, context: Context[Caller]) -> models.Done:
        await self.memory.forget(context.principal, request.fact_id)
        return models.Done()


def _fact(fact: Fact) -> models.Fact:
    return models.Fact(
        id=fact.id,
        text=fact.text,
        namespace=fact.namespace,
        kind=fact.kind,
        created_at=fact.created_at,
    )
