"""Gives each route its handlers. `apivow serve` serves `app`."""

from dataclasses import replace
from functools import partial

from authlib.oauth2.rfc6749 import OAuth2Error

from apivow.runtime import App, development_url
from generated.anthropic import routes as anthropic
from generated.app import SETTINGS, Handlers, create_app
from generated.discovery import routes as discovery
from generated.gemini import routes as gemini
from generated.oauth import routes as oauth
from generated.openai import routes as openai
from generated.pages import routes as pages
from generated.platform import routes as platform
from handlers.agui import AguiHandlers
from handlers.authenticators import authenticators, token_still_good
from handlers.calls import CallsHandlers
from handlers.companion import Companion
from handlers.config import Config
from handlers.confirmations import ConfirmationsHandlers
from handlers.core.callers import Caller
from handlers.events import EventsHandlers
from handlers.friends import FriendsHandlers
from handlers.inbox import InboxHandlers
from handlers.keys import KeysHandlers
from handlers.knowledge import KnowledgeHandlers
from handlers.memory import MemoryHandlers
from handlers.playground.routes import add_playground
from handlers.quota_headers import QuotaHeaders
from handlers.service import RELEASE, ServiceHandlers
from handlers.sessions import SessionsHandlers
from handlers.socket import SocketHandlers
from handlers.speech import SpeechHandlers
from handlers.surfaces.anthropic.gateway import AnthropicHandlers
from handlers.surfaces.discovery.metadata import MetadataHandlers
from handlers.surfaces.gemini.gateway import GeminiHandlers
from handlers.surfaces.oauth.clients import ClientsHandlers
from handlers.surfaces.oauth.form import OAuthForm, answer_refusal
from handlers.surfaces.oauth.tokens import TokensHandlers
from handlers.surfaces.openai.gateway import OpenAiHandlers
from handlers.surfaces.pages.account import AccountHandlers
from handlers.surfaces.pages.approvals import ApprovalsHandlers
from handlers.surfaces.pages.assets import AssetsHandlers
from handlers.surfaces.pages.consent import ConsentHandlers
from handlers.surfaces.pages.guard import PageGuard
from handlers.surfaces.pages.passkeys import PasskeysHandlers
from handlers.surfaces.pages.sign_in import SignInHandlers
from handlers.surfaces.platform.sessions import SessionsHandlers as PlatformHandlers
from handlers.turns import TurnsHandlers
from handlers.visitors import VisitorsHandlers
from handlers.wallet import WalletHandlers
from handlers.world import BinaryMode, WorldHandlers


def serve(companion: Companion) -> App:
    app = create_app(
        Handlers(
            agui=AguiHandlers(
                companion.sessions, companion.turns, companion.world, companion.confirmations
            ),
            calls=CallsHandlers(companion.calls),
            confirmations=ConfirmationsHandlers(companion.confirmations),
            events=EventsHandlers(companion.events),
            friends=FriendsHandlers(companion.friends),
            inbox=InboxHandlers(companion.inboxes),
            keys=KeysHandlers(companion.keys),
            knowledge=KnowledgeHandlers(companion.knowledge),
            memory=MemoryHandlers(companion.memory),
            service=ServiceHandlers(companion.database, companion.unset),
            sessions=SessionsHandlers(companion.sessions),
            speech=SpeechHandlers(companion.speech),
            turns=TurnsHandlers(companion.turns),
            visitors=VisitorsHandlers(companion.visitor_notes),
            wallet=WalletHandlers(companion.wallets),
            world=WorldHandlers(companion.world),
        ),
        authenticators(companion.tokens, companion.templates, companion.sign_ins),
        platform=platform.Handlers(sessions=PlatformHandlers(companion.templates)),
        socket=partial(
            SocketHandlers,
            tokens=companion.tokens,
            sessions=companion.sessions,
            events=companion.events,
            turns=companion.turns,
            world=companion.world,
            calls=companion.calls,
            friends=companion.friends,
        ),
        discovery=discovery.Handlers(metadata=MetadataHandlers(companion.site)),
        oauth=oauth.Handlers(
            clients=ClientsHandlers(companion.clients),
            tokens=TokensHandlers(companion.oauth, companion.site),
        ),
        openai=openai.Handlers(gateway=OpenAiHandlers(companion.gateway)),
        anthropic=anthropic.Handlers(gateway=AnthropicHandlers(companion.gateway)),
        gemini=gemini.Handlers(gateway=GeminiHandlers(companion.gateway)),
        pages=_pages(companion),
        middleware=[
            companion.lifecycle,
            companion.skills,
            QuotaHeaders(),
            BinaryMode(),
            OAuthForm(),
            PageGuard(companion.site),
        ],
        settings=replace(
            SETTINGS,
            mcp_modern=companion.config.mcp_modern,
            public_origin=companion.config.public_url,
        ),
        release=RELEASE,
    )
    # On a socket, the authenticator itself runs again for each message.
    app.add_hook(token_still_good(companion.tokens), skip_sockets=True)
    app.add_error_handler(OAuth2Error, answer_refusal)
    if url := development_url():
        add_playground(app, url)
    return app


def _pages(companion: Companion) -> pages.Handlers[Caller]:
    site, oauth, passkeys = companion.site, companion.oauth, companion.passkeys
    return pages.Handlers(
        account=AccountHandlers(
            companion.approvals, passkeys, companion.sign_ins, oauth, companion.keys
        ),
        approvals=ApprovalsHandlers(companion.approvals, site),
        assets=AssetsHandlers(),
        consent=ConsentHandlers(oauth, site),
        passkeys=PasskeysHandlers(passkeys, site),
        sign_in=SignInHandlers(companion.sign_ins, passkeys, site),
    )


app = serve(Companion(Config.from_environment()))
