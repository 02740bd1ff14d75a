"""The wiring: `apivow serve` serves `app`. Nothing is opened until the server starts."""

from dataclasses import replace
from functools import partial

from authlib.oauth2.rfc6749 import OAuth2Error

from apivow.runtime import App, development_url
from generated import errors
from generated.anthropic import routes as anthropic
from generated.app import SETTINGS, Handlers, create_app
from generated.discovery import routes as discovery
from generated.gemini import routes as gemini
from generated.oauth import routes as oauth
from generated.openai import routes as openai
from generated.pages import routes as pages
from generated.platform import routes as platform
from generated.v1.models import AguiRun
from handlers.agui import AguiHandlers
from handlers.authenticators import authenticators, token_still_good
from handlers.calls import CallsHandlers
from handlers.config import Config
from handlers.confirmations import ConfirmationsHandlers
from handlers.core.accounts.approvals import Approvals
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.accounts.sign_ins import SignIns
from handlers.core.callers import Caller
from handlers.core.confirmations import Confirmations
from handlers.core.consolidation import Consolidation
from handlers.core.events import Events
from handlers.core.friends import Friends
from handlers.core.gateway import Gateway
from handlers.core.keys import Keys
from handlers.core.knowledge import Knowledge
from handlers.core.limits import Limits
from handlers.core.memory import Memory
from handlers.core.model import Model
from handlers.core.notes import Notes
from handlers.core.oauth.clients import Clients
from handlers.core.oauth.server import OAuth
from handlers.core.retention import prune
from handlers.core.sessions import Sessions
from handlers.core.skills import Skills
from handlers.core.tasks import Tasks
from handlers.core.templates import Templates
from handlers.core.tokens import Tokens
from handlers.core.turns.admission import Turns
from handlers.core.turns.agent import Agent
from handlers.core.ui.trees import Renderer
from handlers.core.visitor_notes import VisitorNotes
from handlers.core.voice.calls import Calls
from handlers.core.voice.provider import Provider
from handlers.core.voice.speech import Speech
from handlers.core.wallets import Wallets
from handlers.core.world import World
from handlers.events import EventsHandlers
from handlers.friends import FriendsHandlers
from handlers.inbox import InboxHandlers
from handlers.keys import KeysHandlers
from handlers.knowledge import KnowledgeHandlers
from handlers.lifecycle import Chore, Lifecycle
from handlers.mapping import agui_input
from handlers.mapping.ui import tree_schema
from handlers.memory import MemoryHandlers
from handlers.playground.routes import add_playground
from handlers.quota_headers import QuotaHeaders
from handlers.service import RELEASE, ServiceHandlers
from handlers.sessions import SessionsHandlers
from handlers.socket import SocketHandlers
from handlers.speech import SpeechHandlers
from handlers.storage.database import Database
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
from handlers.surfaces.site import Site
from handlers.turns import TurnsHandlers
from handlers.visitors import VisitorsHandlers
from handlers.wallet import WalletHandlers
from handlers.world import BinaryMode, WorldHandlers


class Companion:
    """All the behaviour, for any transport to call."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.database = database = Database(config, errors.Unavailable)
        self.limits = limits = Limits(config)
        model, tasks = Model(config), Tasks()
        self.tokens = Tokens(database)
        self.keys = Keys(database, limits)
        self.templates = Templates(database, limits)
        self.events = Events(database, tasks)
        self.memory = Memory(database, limits)
        self.knowledge = Knowledge(database, limits)
        self.visitor_notes = VisitorNotes(database)
        self.friends = Friends(database, limits)
        self.notes = Notes(database)
        self.wallets = Wallets(database, limits)
        self.actions = [self.notes.action, self.wallets.action]
        self.skills = Skills(config.skills, self.actions)
        self.confirmations = Confirmations(database, tasks, self.actions)
        self.consolidation = Consolidation(database, model, limits, tasks)
        self.sessions = Sessions(database, limits, self.consolidation)
        agent = Agent(database, model, limits, tasks, self.actions, Renderer(tree_schema))
        self.turns = Turns(database, limits, agent)
        self.world = World(database, limits, self.turns)
        provider = Provider()
        self.speech = Speech(config, database, limits, provider)
        self.calls = Calls(config, database, limits, provider)
        self.gateway = Gateway(config, database, limits, self.tokens)
        self.site = Site(config.public_url)
        self.clients = Clients(database, limits)
        self.oauth = OAuth(database, limits)
        self.sign_ins = SignIns(database)
        self.passkeys = Passkeys(database, limits)
        self.approvals = Approvals(database, self.confirmations, self.passkeys)
        self.unset = {
            "model": model.unset(),
            "voice": self.calls.unset(),
            "speech": config.unset("speech_url", "tts_model", "stt_model"),
            "skills": config.unset("skills"),
            **{
                f"gateway.{provider}": config.unset(f"gateway_{provider}_url")
                for provider in ("openai", "anthropic", "gemini")
                if provider not in config.gateways
            },
        }
        """For each optional part, the names of the settings that it lacks."""
        chores: list[Chore] = [
            (5, self.turns.recover),
            (5, self.confirmations.recover),
            (5, self.calls.recover),
            (15, self.consolidation.catch_up),
            (60, self.skills.refresh),
            (300, partial(prune, database)),
        ]
        self.lifecycle = Lifecycle(
            database, model, tasks, chores, [self.calls.stop, provider.close, self.gateway.close]
        )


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
            inbox=InboxHandlers(companion.notes),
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
    app.trim_body(AguiRun, agui_input.recent)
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
