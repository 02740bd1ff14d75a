"""Clients register themselves, so nothing that they say of themselves is trusted."""

import secrets
from dataclasses import asdict, dataclass

from authlib.oauth2.rfc6749 import ClientMixin, OAuth2Error
from sqlalchemy import select
from typing_extensions import override

from generated.errors import OauthCode
from generated.scopes import DEFAULT_SCOPES, DESCRIPTIONS
from handlers.core import clock
from handlers.core.ids import digest, new_id
from handlers.core.metering.limits import Limits
from handlers.core.oauth import redirects
from handlers.core.text import plain_name
from handlers.storage.database import Database, Transaction
from handlers.storage.tables import clients

GRANT_TYPES = ["authorization_code", "refresh_token"]
MOST_UNUSED = 10_000
_UNUSED_LIFETIME = 7 * clock.DAY


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """What a client says of itself, under RFC 7591's names."""

    redirect_uris: list[str]
    token_endpoint_auth_method: str
    grant_types: list[str]
    response_types: list[str]
    client_name: str | None = None
    scope: str | None = None


@dataclass(frozen=True, kw_only=True)
class Registration(Metadata):
    """What was accepted of it. It is stored as JSON, so a new field needs a default."""

    client_id: str
    client_id_issued_at: int

    @property
    def name(self) -> str:
        return self.client_name or redirects.destination(self.redirect_uris[0])


@dataclass
class Client(ClientMixin):
    registration: Registration
    secret_digest: str | None
    was_given_a_wrong_secret: bool = False

    @override
    def get_client_id(self) -> str:
        return self.registration.client_id

    @override
    def get_default_redirect_uri(self) -> str | None:
        first, *others = self.registration.redirect_uris
        return None if others else first

    @override
    def get_allowed_scope(self, scope: str | None) -> str:
        """Any may be asked for: it is the user who chooses."""
        return scope or self.registration.scope or " ".join(DEFAULT_SCOPES)

    @override
    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return redirects.is_among(redirect_uri, self.registration.redirect_uris)

    @override
    def check_client_secret(self, client_secret: str) -> bool:
        is_right = secrets.compare_digest(digest(client_secret), self.secret_digest or "")
        self.was_given_a_wrong_secret |= not is_right
        return is_right

    @override
    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.secret_digest is None)

    @override
    def check_response_type(self, response_type: str) -> bool:
        return response_type in self.registration.response_types

    @override
    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in self.registration.grant_types


@dataclass
class Clients:
    database: Database
    limits: Limits

    async def register(self, asked: Metadata, address: str) -> tuple[Registration, str | None]:
        """The registration, and the secret of a client that has one."""
        client = _accepted(asked)
        is_public = asked.token_endpoint_auth_method == "none"
        secret = None if is_public else f"pchy_cs_{secrets.token_urlsafe(32)}"
        unused = select(clients.c.id).where(clients.c.expires_at.is_not(None))
        surplus = unused.order_by(clients.c.expires_at.desc()).offset(MOST_UNUSED - 1)
        async with self.database.write() as tx:
            await self.limits.registrations.spend(tx, address)
            is_unused = clients.c.expires_at.is_not(None)
            await tx.run(clients.delete().where(clients.c.id.in_(surplus), is_unused))
            await tx.run(
                clients.insert()
                .values(id=client.client_id, registration=asdict(client))
                .values(secret_digest=secret and digest(secret))
                .values(expires_at=clock.now() + _UNUSED_LIFETIME)
            )
        return client, secret


async def find(tx: Transaction, client_id: str) -> Client | None:
    row = await tx.first(clients.select().where(clients.c.id == client_id))
    if row is None:
        return None
    return Client(Registration(**row.registration), row.secret_digest)


async def keep(tx: Transaction, client_id: str) -> None:
    await tx.run(clients.update().where(clients.c.id == client_id).values(expires_at=None))


def _accepted(asked: Metadata) -> Registration:
    if not all(map(redirects.is_allowed, asked.redirect_uris)):
        raise OAuth2Error(redirects.RULE, error=OauthCode.INVALID_REDIRECT_URI)
    if "authorization_code" not in asked.grant_types or "code" not in asked.response_types:
        reason = "A client must use the authorization_code grant and the code response."
        raise OAuth2Error(reason, error=OauthCode.INVALID_CLIENT_METADATA)
    scopes = (scope for scope in (asked.scope or "").split() if scope in DESCRIPTIONS)
    return Registration(
        client_id=new_id("client"),
        client_id_issued_at=clock.now() // clock.SECOND,
        client_name=plain_name(asked.client_name or "").strip() or None,
        redirect_uris=asked.redirect_uris,
        token_endpoint_auth_method=asked.token_endpoint_auth_method,
        grant_types=[grant for grant in GRANT_TYPES if grant in asked.grant_types],
        response_types=["code"],
        scope=" ".join(scopes) or None,
    )
