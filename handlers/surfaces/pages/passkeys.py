from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.pages import models
from generated.pages.api import passkeys as api
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.callers import Caller
from handlers.core.site import Site
from handlers.surfaces.pages.views import sender


@dataclass
class PasskeysHandlers(api.PasskeysApi[Caller]):
    passkeys: Passkeys
    site: Site

    @override
    async def challenge_new_passkey(
        self, request: api.ChallengeNewPasskeyRequest, context: Context[Caller]
    ) -> models.WebAuthn:
        origin = self.site.place(context.http_request).origin
        return await self.passkeys.challenge_new(origin, sender(context, request.body.csrf))

    @override
    async def add_passkey(
        self, request: api.AddPasskeyRequest, context: Context[Caller]
    ) -> models.Done:
        origin = self.site.place(context.http_request).origin
        await self.passkeys.add(origin, sender(context, request.body.csrf), request.body.credential)
        return models.Done()

    @override
    async def remove_passkey(
        self, request: api.RemovePasskeyRequest, context: Context[Caller]
    ) -> api.RemovePasskey303:
        await self.passkeys.remove(sender(context, request.body.csrf), request.id)
        return api.RemovePasskey303(location="/account")
