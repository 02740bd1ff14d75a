from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated import errors
from generated.scopes import DEFAULT_SCOPES
from generated.v1 import models
from generated.v1.api import keys as api
from handlers.core.tokens import Caller, Tokens


@dataclass
class KeysHandlers(api.KeysApi[Caller]):
    tokens: Tokens

    @override
    async def list_keys(
        self, request: api.ListKeysRequest, context: Context[Caller]
    ) -> models.KeyList:
        return models.KeyList(keys=await self.tokens.keys_of(_owner(context).subject))

    @override
    async def create_key(
        self, request: api.CreateKeyRequest, context: Context[Caller]
    ) -> models.NewKey:
        owner, body = _owner(context), request.body
        scopes = owner.scopes & DEFAULT_SCOPES if body.scopes is None else body.scopes
        context.require(*scopes)
        modalities = owner.modalities if body.modalities is None else body.modalities
        return await self.tokens.mint(owner.subject, "key", body.name, scopes, modalities)

    @override
    async def revoke_key(
        self, request: api.RevokeKeyRequest, context: Context[Caller]
    ) -> models.Done:
        await self.tokens.revoke(_owner(context).subject, request.key_id)
        return models.Done()


def _owner(context: Context[Caller]) -> Caller:
    if context.principal.kind != "owner":
        raise errors.Forbidden("An app's token cannot manage keys.")
    return context.principal
