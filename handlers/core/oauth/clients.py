"""Clients register themselves, so nothing that they say of themselves is trusted."""

import re
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from authlib.oauth2.rfc6749 import ClientMixin, OAuth2Error
from sqlalchemy import select
from typing_extensions import override

from generated.errors import OauthCode
from generated.oauth import models
from generated.scopes import DEFAULT_SCOPES, DESCRIPTIONS
from handlers.core import clock
from handlers.core.ids import digest, new_id
from handlers.core.limits import Limits
from handlers.storage.database import Database, Transaction
from handlers.storage.tables import clients

GRANT_TYPES = ["authorization_code", "refresh_token"]
MOST_UNUSED = 10_000
_UNUSED_LIFETIME = 7 * clock.DAY
# Narrow enough that no browser reads another host in it than the consent page shows.
_REDIRECT = re.compile(
    r"(https://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])|http://(localhost|127\.0\.0\.1|\[::1\]))"
    r"(:[0-9]{1,5})?([/?][A-Za-z0-9._~:/?@!$&'()*+,;=%\[\]-]*)?"
)
_LOOPBACK_PORT = re.compile(r"^(http://(?:127\.0\.0\.1|\[::1\])):[0-9]{1,5}(?=[/?]|\Z)")


@dataclass
class Client(ClientMixin):
    registration: models.Client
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
        known = {_LOOPBACK_PORT.sub(r"\1", uri) for uri in self.registration.redirect_uris}
        return _LOOPBACK_PORT.sub(r"\1", redirect_uri) in known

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

    async def register(self, asked: models.Registration, address: str) -> models.Client:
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
                .values(id=client.client_id, registration=client.model_dump(mode="json"))
                .values(secret_digest=secret and digest(secret))
                .values(expires_at=clock.now() + _UNUSED_LIFETIME)
            )
        if secret:
            client.client_secret, client.client_secret_expires_at = secret, 0
        return client


async def find(tx: Transaction, client_id: str) -> Client | None:
    row = await tx.first(clients.select().where(clients.c.id == client_id))
    if row is None:
        return None
    return Client(models.Client.model_validate(row.registration), row.secret_digest)


async def keep(tx: Transaction, client_id: str) -> None:
    await tx.run(clients.update().where(clients.c.id == client_id).values(expires_at=None))


def name_of(client: models.Client) -> str:
    return client.client_name or urlsplit(client.redirect_uris[0]).netloc


def _accepted(asked: models.Registration) -> models.Client:
    if not all(map(_is_redirect, asked.redirect_uris)):
        reason = "A redirect URI is HTTPS, or HTTP on loopback, with no user name or fragment."
        raise OAuth2Error(reason, error=OauthCode.INVALID_REDIRECT_URI)
    if "authorization_code" not in asked.grant_types or "code" not in asked.response_types:
        reason = "A client must use the authorization_code grant and the code response."
        raise OAuth2Error(reason, error=OauthCode.INVALID_CLIENT_METADATA)
    # Invisible characters could reorder or hide the words around the name.
    name = "".join(char if char.isprintable() else " " for char in asked.client_name or "")
    scopes = (scope for scope in (asked.scope or "").split() if scope in DESCRIPTIONS)
    return models.Client(
        client_id=new_id("client"),
        client_id_issued_at=clock.now() // clock.SECOND,
        client_name=name.strip() or None,
        redirect_uris=asked.redirect_uris,
        token_endpoint_auth_method=asked.token_endpoint_auth_method,
        grant_types=[grant for grant in GRANT_TYPES if grant in asked.grant_types],
        response_types=["code"],
        scope=" ".join(scopes) or None,
    )


def _is_redirect(uri: str) -> bool:
    try:
        return bool(_REDIRECT.fullmatch(uri)) and urlsplit(uri).port != 0
    except ValueError:
        return False
