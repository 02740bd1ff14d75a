import json
from contextlib import suppress
from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated import errors
from generated.pages.api import account as api
from generated.scopes import DEFAULT_SCOPES
from handlers.core.access.keys import KeyRequest, Keys
from handlers.core.accounts.approvals import Approvals
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.accounts.sign_ins import SignIns
from handlers.core.callers import Caller
from handlers.core.oauth.server import OAuth
from handlers.surfaces.pages.cookies import Notice, leave_notice, take_notice
from handlers.surfaces.pages.views import choices, new_nonce, reader, render, sender


@dataclass
class AccountHandlers(api.AccountApi[Caller]):
    approvals: Approvals
    passkeys: Passkeys
    sign_ins: SignIns
    oauth: OAuth
    keys: Keys

    @override
    async def show_account(self, request: api.ShowAccountRequest, context: Context[Caller]) -> str:
        user = reader(context)
        return render(
            "account",
            user,
            notice=take_notice(context),
            waiting=await self.approvals.waiting(user),
            passkeys=await self.passkeys.of(user),
            sign_ins=await self.sign_ins.of(user),
            connections=await self.oauth.connections(user.subject),
            keys_by_id={key.id: key for key in await self.keys.of(user)},
            choices=choices(user.scopes, DEFAULT_SCOPES),
        )

    @override
    async def make_key(self, request: api.MakeKeyRequest, context: Context[Caller]) -> str:
        form = request.body
        user = sender(context, form.csrf)
        asked = KeyRequest(name=form.name, scopes=form.scope or [])
        submitted = json.dumps([form.nonce or new_nonce(), form.name, form.scope])
        if token := await self.keys.create_once(user, asked, submitted):
            return render("key", user, token=token)
        message = "No second key was made, and the first is not shown again. If you lost it, "
        message += "revoke it in your account and make another."
        return render("message", user, heading="This key was already made", message=message)

    @override
    async def ask_to_drop_key(
        self, request: api.AskToDropKeyRequest, context: Context[Caller]
    ) -> api.AskToDropKeyResult:
        user = reader(context)
        keys = await self.keys.of(user)
        for key in keys:
            if key.id == request.id:
                made = [other for other in keys if other.made_by == key.id]
                return render("revoke_key", user, key=key, made=made)
        return api.AskToDropKey303(location=_back(context, Notice.KEY_REVOKED))

    @override
    async def drop_key(
        self, request: api.DropKeyRequest, context: Context[Caller]
    ) -> api.DropKey303:
        user = sender(context, request.body.csrf)
        with suppress(errors.NotFound):
            await self.keys.revoke(user, request.id, keeps_its_keys=request.body.keep_keys)
        return api.DropKey303(location=_back(context, Notice.KEY_REVOKED))

    @override
    async def ask_to_drop_all_keys(
        self, request: api.AskToDropAllKeysRequest, context: Context[Caller]
    ) -> api.AskToDropAllKeysResult:
        user = reader(context)
        if keys := await self.keys.of(user):
            return render("revoke_keys", user, keys=keys)
        return api.AskToDropAllKeys303(location=_back(context, Notice.KEYS_REVOKED))

    @override
    async def drop_all_keys(
        self, request: api.DropAllKeysRequest, context: Context[Caller]
    ) -> api.DropAllKeys303:
        await self.keys.revoke_all(sender(context, request.body.csrf))
        return api.DropAllKeys303(location=_back(context, Notice.KEYS_REVOKED))

    @override
    async def sign_out_browser(
        self, request: api.SignOutBrowserRequest, context: Context[Caller]
    ) -> api.SignOutBrowser303:
        await self.sign_ins.end_other(sender(context, request.body.csrf), request.id)
        return api.SignOutBrowser303(location=_back(context, Notice.BROWSER_SIGNED_OUT))

    @override
    async def sign_out_other_browsers(
        self, request: api.SignOutOtherBrowsersRequest, context: Context[Caller]
    ) -> api.SignOutOtherBrowsers303:
        await self.sign_ins.end_others(sender(context, request.body.csrf))
        return api.SignOutOtherBrowsers303(location=_back(context, Notice.OTHERS_SIGNED_OUT))

    @override
    async def disconnect_app(
        self, request: api.DisconnectAppRequest, context: Context[Caller]
    ) -> api.DisconnectApp303:
        await self.oauth.disconnect(sender(context, request.body.csrf), request.id)
        return api.DisconnectApp303(location=_back(context, Notice.APP_DISCONNECTED))


def _back(context: Context[Caller], notice: Notice) -> str:
    leave_notice(context, notice)
    return "/account"
