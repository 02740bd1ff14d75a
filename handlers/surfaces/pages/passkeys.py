from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.pages import models
from generated.pages.api import passkeys as api
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.callers import Caller
from handlers.surfaces.pages.cookies import Notice, leave_notice
from handlers.surfaces.pages.views import reader, render, sender
from handlers.surfaces.site import Site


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
    async def ask_to_remove_passkey(
        self, request: api.AskToRemovePasskeyRequest, context: Context[Caller]
    ) -> api.AskToRemovePasskeyResult:
        user = reader(context)
        user.require_recent()
        passkeys = await self.passkeys.of(user)
        for passkey in passkeys:
            if passkey.id == request.id:
                is_last = len(passkeys) == 1
                return render("remove_passkey", user, passkey=passkey, is_last=is_last)
        leave_notice(context, Notice.PASSKEY_REMOVED)
        return api.AskToRemovePasskey303(location="/account")

    @override
    async def remove_passkey(
        self, request: api.RemovePasskeyRequest, context: Context[Caller]
    ) -> api.RemovePasskey303:
        await self.passkeys.remove(sender(context, request.body.csrf), request.id)
        leave_notice(context, Notice.PASSKEY_REMOVED)
        return api.RemovePasskey303(location="/account")
