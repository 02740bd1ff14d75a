"""Each OAuth request, in a transaction of its own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from authlib.oauth2.rfc6749 import InvalidRequestError, OAuth2Error
from sqlalchemy import select
from sqlalchemy.util import greenlet_spawn

from generated import errors
from handlers.core import clock
from handlers.core.accounts import sign_ins
from handlers.core.accounts.sign_ins import SignedInUser
from handlers.core.metering.limits import Limits
from handlers.core.oauth import grants
from handlers.core.oauth.clients import Registration
from handlers.core.oauth.place import Place
from handlers.core.oauth.protocol import Request, Server
from handlers.storage import tables
from handlers.storage.database import Database


@dataclass(frozen=True)
class Question:
    """What a user is asked to allow."""

    app: str
    redirect_uri: str
    scopes: list[str]
    held: set[str]
    """The scopes that the app has already."""


@dataclass(frozen=True)
class Connection:
    client_id: str
    app: str
    scopes: set[str]


@dataclass
class OAuth:
    database: Database
    limits: Limits

    async def ask(self, place: Place, sent: dict[str, Any], user_id: str | None) -> Question | str:
        """The question, or the URL that tells the client what is wrong with it."""
        request = Request(place, sent, None)
        async with self.database.read() as tx:
            grant = await greenlet_spawn(_consent_grant, Server(tx, place), request, user_id)
        if user_id is None:
            raise errors.MissingToken("An app asks to use your companion.")
        if isinstance(grant, str):
            return grant
        registration = grant.client.registration
        holdings = {found.client_id: found.scopes for found in await self.connections(user_id)}
        held = holdings.get(registration.client_id, set())
        return Question(registration.name, grant.redirect_uri, _scopes(grant), held)

    async def answer(
        self, place: Place, sent: dict[str, Any], user: SignedInUser, allowed: Iterable[str]
    ) -> str:
        """The URL that takes the code to the client. To allow nothing is to refuse."""
        user_id = user.subject

        def respond(server: Server) -> Any:
            grant = _consent_grant(server, Request(place, sent, None), user_id)
            if isinstance(grant, str):
                return grant
            scope = " ".join(sorted(set(allowed).intersection(_scopes(grant))))
            grant.request = request = Request(place, sent | {"scope": scope}, None)
            return server.create_authorization_response(request, user_id if scope else None, grant)

        async with self.database.write() as tx:
            await sign_ins.hold(tx, user)
            url = await greenlet_spawn(respond, Server(tx, place))
            # Grants are locked before the meter, as in an exchange, or the two could deadlock.
            await self.limits.writes.spend(tx, user_id)
        return str(url)

    async def exchange(self, request: Request, address: str) -> dict[str, Any]:
        """The token response of RFC 6749."""
        return dict(await self._as_client(request, address, Server.create_token_response))

    async def revoke(self, request: Request, address: str) -> None:
        await self._as_client(
            request, address, lambda s, r: s.create_endpoint_response("revocation", r)
        )

    async def connections(self, user_id: str) -> list[Connection]:
        query = select(tables.grants, tables.clients.c.registration).join(tables.clients)
        is_live = tables.grants.c.expires_at > clock.now()
        async with self.database.read() as tx:
            rows = await tx.all(query.where(tables.grants.c.user_id == user_id, is_live))
        found: dict[str, Connection] = {}
        for row in sorted(rows, key=lambda row: row.id):
            app = Registration(**row.registration).name
            connection = found.setdefault(row.client_id, Connection(row.client_id, app, set()))
            connection.scopes.update(row.scopes)
        return list(found.values())

    async def disconnect(self, user: SignedInUser, client_id: str) -> None:
        async with self.database.write() as tx:
            await sign_ins.hold(tx, user)
            await grants.end_all(tx, grants.between(user.subject, client_id))

    async def _as_client(
        self, request: Request, address: str, work: Callable[[Server, Request], Any]
    ) -> Any:
        """A refusal commits, since it may have revoked a grant or counted a wrong secret."""
        if request.headers and "client_secret" in request.form:
            raise InvalidRequestError("The client sent its secret in two ways.")
        async with self.database.write() as tx:
            server = Server(tx, request.place)
            try:
                answer = await greenlet_spawn(work, server, request)
            except OAuth2Error as refusal:
                answer = refusal
            for client in filter(None, server.clients.values()):
                guesser = f"{address} {client.get_client_id()}"
                if client.was_given_a_wrong_secret:
                    await self.limits.wrong_secrets.spend(tx, guesser)
                elif client.secret_digest:
                    await self.limits.wrong_secrets.require_room(tx, guesser)
            if request.user:
                await self.limits.writes.spend(tx, request.user)
        if isinstance(answer, OAuth2Error):
            raise answer
        return answer


def _consent_grant(server: Server, request: Request, user_id: str | None) -> Any:
    """Or the URL of an error. One that no registered URI can be told of is shown to the user."""
    try:
        return server.get_consent_grant(request, user_id)
    except OAuth2Error as error:
        if not error.redirect_uri:
            reason = f"The app's request is not valid. {error.get_error_description()}"
            raise errors.InvalidRequest(reason) from None
        return server.handle_error_response(request, error)


def _scopes(grant: Any) -> list[str]:
    return list(grant.request.scope.split() or grant.client.get_allowed_scope(None).split())
