from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import keys as api
from handlers.core.callers import Caller
from handlers.core.tokens import Tokens


@dataclass
class KeysHandlers(api.KeysApi[Caller]):
    tokens: Tokens

    @override
    async def list_keys(
        self, request: api.ListKeysRequest, context: Context[Caller]
    ) -> models.KeyList:
        return models.KeyList(keys=await self.tokens.list_keys(context.principal))

    @override
    async def create_key(
        self, request: api.CreateKeyRequest, context: Context[Caller]
    ) -> models.NewKey:
        return await self.tokens.create_key(context.principal, request.body)

    @override
    async def revoke_key(
        self, request: api.RevokeKeyRequest, context: Context[Caller]
    ) -> models.Done:
        await self.tokens.revoke(context.principal, request.key_id)
        return models.Done()
