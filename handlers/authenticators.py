"""Who is calling, under each of the spec's security schemes."""

from falcon.asgi import Request

from apivow.runtime import Call, Hook, hook
from generated.app import Authenticators
from handlers.core.access.templates import Templates
from handlers.core.access.tokens import Tokens
from handlers.core.accounts.sign_ins import SignIns
from handlers.core.callers import Caller
from handlers.surfaces.resources import audience_at


def authenticators(
    tokens: Tokens, templates: Templates, sign_ins: SignIns
) -> Authenticators[Caller]:
    async def token(credential: str, request: Request) -> Caller | None:
        return await tokens.authenticate(credential, audience_at(request.path))

    async def secret_key(credential: str, _request: Request) -> Caller | None:
        return await templates.authenticate(credential)

    async def secure_browser(credential: str, _request: Request) -> Caller | None:
        return await sign_ins.authenticate(credential, is_secure=True)

    async def browser(credential: str, _request: Request) -> Caller | None:
        return await sign_ins.authenticate(credential, is_secure=False)

    return Authenticators(
        token=token,
        secret_key=secret_key,
        secure_browser=secure_browser,
        browser=browser,
        anthropic_key=token,
        gemini_key=token,
        gemini_query_key=token,
    )


def token_still_good(tokens: Tokens) -> Hook[None]:
    @hook
    async def confirm(call: Call[Caller]) -> None:
        if caller := call.principals.get("token"):
            await tokens.confirm(caller)

    return confirm
