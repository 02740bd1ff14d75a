from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.pages.api import account as api
from generated.scopes import DEFAULT_SCOPES
from generated.v1.models import KeyRequest
from handlers.core.accounts.approvals import Approvals
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.callers import Caller
from handlers.core.oauth.server import OAuth
from handlers.core.tokens import Tokens
from handlers.surfaces.pages.views import choices, reader, render, sender


@dataclass
class AccountHandlers(api.AccountApi[Caller]):
    approvals: Approvals
    passkeys: Passkeys
    oauth: OAuth
    tokens: Tokens

    @override
    async def show_account(self, request: api.ShowAccountRequest, context: Context[Caller]) -> str:
        visitor = reader(context)
        return render(
            "account",
            visitor,
            waiting=await self.approvals.waiting(visitor),
            passkeys=await self.passkeys.of(visitor),
            connections=await self.oauth.connections(visitor.subject),
            keys=await self.tokens.list_keys(visitor),
            choices=choices(visitor.scopes, DEFAULT_SCOPES),
        )

    @override
    async def make_key(self, request: api.MakeKeyRequest, context: Context[Caller]) -> str:
        visitor = sender(context, request.body.csrf)
        asked = KeyRequest(name=request.body.name, scopes=request.body.scope or [])
        return render("key", visitor, made=await self.tokens.create_key(visitor, asked))

    @override
    async def drop_key(
        self, request: api.DropKeyRequest, context: Context[Caller]
    ) -> api.DropKey303:
        await self.tokens.revoke(sender(context, request.body.csrf), request.id)
        return api.DropKey303(location="/account")

    @override
    async def disconnect_app(
        self, request: api.DisconnectAppRequest, context: Context[Caller]
    ) -> api.DisconnectApp303:
        await self.oauth.disconnect(sender(context, request.body.csrf).subject, request.id)
        return api.DisconnectApp303(location="/account")
