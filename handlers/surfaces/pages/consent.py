from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.pages.api import consent as api
from handlers.core.callers import Caller
from handlers.core.oauth import redirects
from handlers.core.oauth.server import OAuth
from handlers.surfaces.pages.cookies import Notice, leave_notice, take_notice
from handlers.surfaces.pages.failures import target_of
from handlers.surfaces.pages.views import choices, reader, render, sender
from handlers.surfaces.site import Site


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
        notice = take_notice(context)
        ticked = () if notice is Notice.NOTHING_TICKED else asked.scopes
        return render(
            "consent",
            reader(context),
            app=asked.app,
            notice=notice,
            destination=redirects.destination(asked.redirect_uri),
            is_on_the_web=redirects.is_web(asked.redirect_uri),
            choices=choices(asked.scopes, ticked, asked.held),
            is_connected=bool(asked.held),
            not_asked_for=choices(asked.held.difference(asked.scopes), ()),
        )

    @override
    async def consent(
        self, request: api.ConsentRequest, context: Context[Caller]
    ) -> api.Consent303:
        form, place = request.body, self.site.place(context.http_request)
        user = sender(context, form.csrf)
        if form.decision == "allow" and not form.scope:
            leave_notice(context, Notice.NOTHING_TICKED)
            return api.Consent303(location=target_of(context.http_request))
        allowed = form.scope or () if form.decision == "allow" else ()
        return api.Consent303(location=await self.oauth.answer(place, vars(request), user, allowed))
