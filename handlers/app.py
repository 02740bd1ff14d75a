"""The wiring: `apivow serve` serves `app`."""

from generated.app import Authenticators, Handlers, create_app
from handlers.core.tokens import Tokens
from handlers.keys import KeysHandlers
from handlers.service import RELEASE, ServiceHandlers
from handlers.sessions import SessionsHandlers
from handlers.storage.database import Database

database = Database()
tokens = Tokens(database)
app = create_app(
    Handlers(
        keys=KeysHandlers(tokens),
        service=ServiceHandlers(database),
        sessions=SessionsHandlers(database),
    ),
    Authenticators(token=tokens.authenticate),
    middleware=[database],
    release=RELEASE,
)
