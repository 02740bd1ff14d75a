import re
from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.pages import models
from generated.pages.api import sign_in as api
from handlers.core import clock
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.accounts.sign_ins import LIFETIME, SignIns
from handlers.core.callers import Caller
from handlers.core.site import Site, address_of
from handlers.surfaces.pages.views import render, sender

_COOKIE = "companion_sign_in"
_OWN_PAGE = re.compile(r"/(account|oauth/authorize)([/?][!-~]*)?")


@dataclass
class SignInHandlers(api.SignInApi[Caller]):
    sign_ins: SignIns
    passkeys: Passkeys
    site: Site

    @override
    async def show_sign_in(self, request: api.ShowSignInRequest, context: Context[Caller]) -> str:
        if not request.code:
            return render("sign_in", reason=None, next="/account")
        name = await self.sign_ins.name_on_link(request.code)
        return render("link", code=request.code, name=name)

    @override
    async def sign_in_by_link(
        self, request: api.SignInByLinkRequest, context: Context[Caller]
    ) -> api.SignInByLink303:
        code, target = request.body.code.strip().rpartition("=")[2], request.body.next
        await self._replace_cookie(context, await self.sign_ins.start_by_link(code))
        return api.SignInByLink303(location=target if _OWN_PAGE.fullmatch(target) else "/account")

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
        await self._replace_cookie(context, await self.sign_ins.start(user_id))
        return models.Done()

    @override
    async def sign_out(
        self, request: api.SignOutRequest, context: Context[Caller]
    ) -> api.SignOut303:
        sender(context, request.body.csrf)
        await self._replace_cookie(context, "")
        return api.SignOut303(location="/account/sign-in")

    async def _replace_cookie(self, context: Context[Caller], secret: str) -> None:
        if earlier := context.http_request.cookies.get(_COOKIE):
            await self.sign_ins.end(earlier)
        context.http_response.set_cookie(
            _COOKIE,
            secret,
            max_age=LIFETIME // clock.SECOND if secret else 0,
            path="/",
            secure=self.site.place(context.http_request).origin.startswith("https:"),
            http_only=True,
            same_site="Lax",
        )
