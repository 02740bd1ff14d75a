from dataclasses import dataclass
from urllib.parse import urlsplit

from typing_extensions import override

from apivow.runtime import Context
from generated.pages.api import consent as api
from handlers.core.callers import Caller
from handlers.core.oauth.server import OAuth
from handlers.core.site import Site
from handlers.surfaces.pages.views import choices, reader, render, sender


@dataclass
class ConsentHandlers(api.ConsentApi[Caller]):
    oauth: OAuth
    site: Site

    @override
    async def authorize(
        self, request: api.AuthorizeRequest, context: Context[Caller]
    ) -> api.AuthorizeResult:
        user_id = context.principal.subject if context.principals else None
        asked = await self.oauth.ask(self.site.place(context.http_request), vars(request), user_id)
        if isinstance(asked, str):
            return api.Authorize303(location=asked)
        return render(
            "consent",
            reader(context),
            app=asked.app,
            host=urlsplit(asked.redirect_uri).netloc,
            choices=choices(asked.scopes, asked.scopes),
        )

    @override
    async def consent(
        self, request: api.ConsentRequest, context: Context[Caller]
    ) -> api.Consent303:
        form, place = request.body, self.site.place(context.http_request)
        user_id = sender(context, form.csrf).subject
        allowed = form.scope or () if form.decision == "allow" else ()
        return api.Consent303(
            location=await self.oauth.answer(place, vars(request), user_id, allowed)
        )
