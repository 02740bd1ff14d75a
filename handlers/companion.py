"""Puts the parts of `core/` together. Nothing is opened until the server starts."""

from functools import partial

from generated import errors
from handlers.config import Config
from handlers.core.access.keys import Keys
from handlers.core.access.templates import Templates
from handlers.core.access.tokens import Tokens
from handlers.core.accounts.approvals import Approvals
from handlers.core.accounts.passkeys import Passkeys
from handlers.core.accounts.sign_ins import SignIns
from handlers.core.confirmations import Confirmations
from handlers.core.events import Events
from handlers.core.gateway import Gateway
from handlers.core.memory.consolidation import Consolidation
from handlers.core.memory.facts import Memory
from handlers.core.memory.knowledge import Knowledge
from handlers.core.memory.visitor_notes import VisitorNotes
from handlers.core.metering.limits import Limits
from handlers.core.model import Model
from handlers.core.oauth.clients import Clients
from handlers.core.oauth.server import OAuth
from handlers.core.retention import prune
from handlers.core.sessions import Sessions
from handlers.core.skills import Skills
from handlers.core.social.friends import Friends
from handlers.core.social.inboxes import Inboxes
from handlers.core.tasks import Tasks
from handlers.core.turns.admission import Turns
from handlers.core.turns.agent import Agent
from handlers.core.ui.trees import Renderer
from handlers.core.voice import endpoints
from handlers.core.voice.calls import Calls
from handlers.core.voice.speech import Speech
from handlers.core.wallet.wallets import Wallets
from handlers.core.world.ingestion import World
from handlers.lifecycle import Chore, Lifecycle
from handlers.mapping.ui import tree_schema
from handlers.storage.database import Database
from handlers.surfaces.site import Site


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
        self.inboxes = Inboxes(database)
        self.wallets = Wallets(database, limits)
        self.actions = [self.inboxes.action, self.wallets.action]
        self.skills = Skills(config.skills, self.actions)
        self.confirmations = Confirmations(database, tasks, self.actions)
        self.consolidation = Consolidation(database, model, limits, tasks)
        self.sessions = Sessions(database, limits, self.consolidation)
        agent = Agent(database, model, limits, tasks, self.actions, Renderer(tree_schema))
        self.turns = Turns(database, limits, agent)
        self.world = World(database, limits, self.turns)
        voice_client = endpoints.new_client()
        self.speech = Speech(config, database, limits, voice_client)
        self.calls = Calls(config, database, limits, voice_client)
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
        closers = [self.calls.stop, voice_client.close, self.gateway.close, model.close]
        self.lifecycle = Lifecycle(database, tasks, chores, closers)
