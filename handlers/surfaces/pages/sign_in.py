import re
from dataclasses import dataclass

import falcon
from typing_extensions import override

from apivow.runtime import Context
from generated import errors
from generated.pages import models
from generated.pages.api import sign_in as api
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.accounts.sign_ins import Browser, SignIns
from handlers.core.callers import Caller
from handlers.surfaces.pages import cookies, user_agents
from handlers.surfaces.pages.cookies import Notice, leave_notice, take_notice
from handlers.surfaces.pages.views import render, sender
from handlers.surfaces.site import Site, address_of

_OWN_PAGE = re.compile(r"/(account|oauth/authorize)([/?][!-~]*)?")


@dataclass
class SignInHandlers(api.SignInApi[Caller]):
    sign_ins: SignIns
    passkeys: Passkeys
    site: Site

    @override
    async def show_sign_in(self, request: api.ShowSignInRequest, context: Context[Caller]) -> str:
        if not request.code:
            return render("sign_in", notice=take_notice(context), next="/account")
        try:
            name = await self.sign_ins.name_on_link(request.code)
        except errors.Forbidden:
            if not await self._is_signed_in(context):
                raise
            leave_notice(context, Notice.LINK_IS_SPENT)
            raise falcon.HTTPSeeOther("/account") from None
        return render("link", code=request.code, name=name)

    @override
    async def sign_in_by_link(
        self, request: api.SignInByLinkRequest, context: Context[Caller]
    ) -> api.SignInByLink303:
        form = request.body
        target = form.next if _OWN_PAGE.fullmatch(form.next) else "/account"
        # For the page that says the link is wrong.
        context.http_request.context.next = target
        code = form.code.strip().rpartition("=")[2]
        secret = await self.sign_ins.start_by_link(code, self._browser(context), form.nonce)
        await self._replace_cookie(context, secret)
        user = await self.sign_ins.authenticate(secret, is_secure=self._is_secure(context))
        if user and await self.passkeys.of(user):
            leave_notice(context, Notice.RECOVERED)
        return api.SignInByLink303(location=target)

    @override
    async def challenge_sign_in(
        self, request: api.ChallengeSignInRequest, context: Context[Caller]
    ) -> models.WebAuthn:
        http = context.http_request
        return await self.passkeys.challenge_sign_in(self.site.place(http).origin, address_of(http))

    @override
    async def sign_in_by_passkey(
        self, request: api.SignInByPasskeyRequest, context: Context[Caller]
    ) -> models.Done:
        origin = self.site.place(context.http_request).origin
        user_id = await self.passkeys.identify(origin, request.body.credential)
        secret = await self.sign_ins.start(user_id, self._browser(context))
        await self._replace_cookie(context, secret)
        return models.Done()

    @override
    async def sign_out(
        self, request: api.SignOutRequest, context: Context[Caller]
    ) -> api.SignOut303:
        sender(context, request.body.csrf)
        await self._replace_cookie(context, "")
        leave_notice(context, Notice.SIGNED_OUT)
        return api.SignOut303(location="/account/sign-in")

    async def _replace_cookie(self, context: Context[Caller], secret: str) -> None:
        for earlier in cookies.sign_ins(context).values():
            if earlier != secret:
                await self.sign_ins.end(earlier)
        cookies.set_sign_in(context, secret, is_secure=self._is_secure(context))

    async def _is_signed_in(self, context: Context[Caller]) -> bool:
        for is_secure, secret in cookies.sign_ins(context).items():
            if await self.sign_ins.authenticate(secret, is_secure=is_secure):
                return True
        return False

    def _browser(self, context: Context[Caller]) -> Browser:
        description = user_agents.describe(context.http_request.user_agent or "")
        return Browser(description, self._is_secure(context))

    def _is_secure(self, context: Context[Caller]) -> bool:
        return self.site.place(context.http_request).origin.startswith("https:")
