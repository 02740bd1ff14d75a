from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context, new_webhook_secret
from generated.v1 import models
from generated.v1.api import keys as api
from handlers.core.access.keys import Key, KeyRequest, Keys
from handlers.core.callers import Caller


@dataclass
class KeysHandlers(api.KeysApi[Caller]):
    keys: Keys

    @override
    async def list_keys(
        self, request: api.ListKeysRequest, context: Context[Caller]
    ) -> models.KeyList:
        return models.KeyList(keys=[_served(key) for key in await self.keys.of(context.principal)])

    @override
    async def create_key(
        self, request: api.CreateKeyRequest, context: Context[Caller]
    ) -> models.NewKey:
        body = request.body
        asked = KeyRequest(
            name=body.name,
            scopes=body.scopes,
            modalities=body.modalities,
            app=body.app,
            seconds=body.expires_in_sec,
            signing_secret=new_webhook_secret() if body.signed else None,
        )
        token, key = await self.keys.create(context.principal, asked)
        context.http_response.cache_control = ["no-store"]
        return models.NewKey(token=token, signing_secret=asked.signing_secret, key=_served(key))

    @override
    async def revoke_key(
        self, request: api.RevokeKeyRequest, context: Context[Caller]
    ) -> models.Done:
        await self.keys.revoke(
            context.principal, request.key_id, keeps_its_keys=bool(request.keep_keys)
        )
        return models.Done()


def _served(key: Key) -> models.Key:
    return models.Key(
        id=key.id,
        name=key.name,
        app=key.app,
        scopes=key.scopes,
        modalities=key.modalities,
        suffix=key.suffix,
        made_by=key.made_by,
        signed=key.is_signed,
        created_at=key.created_at,
        expires_at=key.expires_at,
    )
