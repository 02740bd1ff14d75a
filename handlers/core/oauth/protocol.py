"""Authlib, held to OAuth 2.1.

Its hooks are synchronous. They run in a greenlet, where `await_` reaches the request's transaction.
"""

from collections.abc import Collection, Mapping
from typing import Any

from authlib.oauth2 import rfc6749, rfc7009, rfc7636, rfc9207
from authlib.oauth2.rfc6749 import InvalidGrantError, OAuth2Error
from authlib.oauth2.rfc6749.requests import BasicOAuth2Payload
from sqlalchemy.util import await_
from typing_extensions import override

from generated.errors import OauthCode
from generated.scopes import DESCRIPTIONS
from handlers.core.access import audiences
from handlers.core.access.audiences import Audience
from handlers.core.ids import digest
from handlers.core.oauth import clients, grants
from handlers.core.oauth.clients import Client
from handlers.core.oauth.grants import Grant
from handlers.core.oauth.place import Place
from handlers.storage.database import Transaction

AUTH_METHODS = ["client_secret_basic", "client_secret_post", "none"]


class Request(rfc6749.OAuth2Request[Client, str]):
    """Its user is a user's id."""

    def __init__(self, place: Place, sent: Mapping[str, Any], authorization: str | None) -> None:
        headers = {"Authorization": authorization} if authorization else {}
        super().__init__("POST", place.origin, headers=headers)
        self.payload = BasicOAuth2Payload({name: value for name, value in sent.items() if value})
        self.place = place

    @property
    @override
    def form(self) -> Mapping[str, str]:
        return self.payload.data

    def audiences(self, allowed: Collection[Audience]) -> frozenset[Audience]:
        """Those that `resource` names, or else all that are allowed."""
        resources = filter(None, self.payload.data.get("resource", ()))
        named = [self.place.audiences_of(resource) for resource in resources]
        if not all(audience and audience.issubset(allowed) for audience in named):
            reason = "The resource is not one of this server's, or was not granted."
            raise OAuth2Error(reason, error=OauthCode.INVALID_TARGET)
        return frozenset[Audience]().union(*named) or frozenset(allowed)


class Server(rfc6749.AuthorizationServer[Client, str, str | dict[str, Any]]):
    """For one request. It answers with a body or a redirect's URL, and raises any other error."""

    def __init__(self, tx: Transaction, place: Place) -> None:
        super().__init__(scopes_supported=list(DESCRIPTIONS))
        self.tx = tx
        self.clients: dict[str, Client | None] = {}
        self.register_grant(_CodeGrant, [_Pkce()])
        self.register_grant(_RefreshGrant)
        self.register_endpoint(_Revocation(tx))
        self.register_extension(_Issuer(place.origin))
        self.register_token_generator("default", self._issue)

    @override
    def query_client(self, client_id: str) -> Client | None:
        if client_id not in self.clients:
            self.clients[client_id] = await_(clients.find(self.tx, client_id))
        return self.clients[client_id]

    @override
    def create_oauth2_request(self, request: Request) -> Request:
        return request

    @override
    def handle_error_response(self, request: Any, error: OAuth2Error) -> str | dict[str, Any]:
        if not error.redirect_uri:
            raise error
        return super().handle_error_response(request, error)

    @override
    def handle_response(self, status: int | None, body: Any, headers: Any) -> str | dict[str, Any]:
        return dict(headers).get("Location") or dict(body)

    @override
    def save_token(self, token: dict[str, Any], request: Any) -> None:
        """It was stored as it was made."""

    @override
    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""

    def _issue(
        self, *, request: Request, scope: str, include_refresh_token: bool, **_: Any
    ) -> dict[str, Any]:
        grant: Grant = request.authorization_code or request.refresh_token
        return await_(
            grants.issue(
                self.tx,
                grant,
                scope if scope.strip() else grant.get_scope(),
                request.audiences(grant.audiences),
                is_refreshable=include_refresh_token,
                spent=request.refresh_token and request.form["refresh_token"],
            )
        )


class _Pkce(rfc7636.CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012

    @override
    def is_code_challenge_required(self, request: Any) -> bool:
        return True


class _Issuer(rfc9207.IssuerParameter):
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer

    @override
    def get_issuer(self) -> str:
        return self._issuer


class _CodeGrant(rfc6749.AuthorizationCodeGrant[Client, str, Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    server: Server
    request: Request

    @override
    def validate_requested_scope(self) -> None:
        super().validate_requested_scope()
        self.request.audiences(audiences.EVERYWHERE)

    @override
    def save_authorization_code(self, code: str, request: Any) -> None:
        client_id = request.client.get_client_id()
        await_(clients.keep(self.server.tx, client_id))
        await_(grants.end_wider(self.server.tx, request.user, client_id, request.scope.split()))
        await_(
            grants.create(
                self.server.tx,
                code,
                user_id=request.user,
                client_id=client_id,
                scopes=request.scope.split(),
                audiences=sorted(request.audiences(audiences.EVERYWHERE)),
                redirect_uri=self.redirect_uri,
                code_challenge=request.form["code_challenge"],
            )
        )

    @override
    def query_authorization_code(self, code: str, client: Client) -> Grant | None:
        """A spent one is found too, so that a replay must pass every check before it revokes."""
        grant = await_(grants.by_code(self.server.tx, code))
        if grant is None or not grant.check_client(client):
            return None
        return grant if self.request.payload.redirect_uri in (None, grant.redirect_uri) else None

    @override
    def authenticate_user(self, authorization_code: Grant) -> str:
        if authorization_code.is_redeemed:
            await_(grants.end(self.server.tx, authorization_code))
            raise InvalidGrantError("The code was already used. Its tokens are now revoked.")
        return authorization_code.user_id

    @override
    def delete_authorization_code(self, authorization_code: Grant) -> None:
        """Issuing its tokens marked it as redeemed."""


class _RefreshGrant(rfc6749.RefreshTokenGrant[Client, str, Grant]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS
    INCLUDE_NEW_REFRESH_TOKEN = True
    server: Server

    @override
    def authenticate_refresh_token(self, refresh_token: str) -> Grant:
        grant = await_(grants.by_refresh_token(self.server.tx, refresh_token))
        if grant is None or not grant.check_client(self.request.client):
            raise InvalidGrantError("The refresh token is unknown, revoked or expired.")
        if grant.refresh_digest != digest(refresh_token):
            await_(grants.end(self.server.tx, grant))
            raise InvalidGrantError("The refresh token was already used. Its grant is now revoked.")
        return grant

    @override
    def authenticate_user(self, refresh_token: Grant) -> str:
        return refresh_token.user_id

    @override
    def revoke_old_credential(self, refresh_token: Grant) -> None:
        """Issuing the new one replaced it."""


class _Revocation(rfc7009.RevocationEndpoint[Client, str, Grant]):
    def __init__(self, tx: Transaction) -> None:
        super().__init__()
        self._tx = tx

    @override
    def query_token(self, token_string: str, token_type_hint: str) -> Grant | None:
        is_refresh = token_type_hint == "refresh_token"
        find = grants.by_refresh_token if is_refresh else grants.by_access_token
        return await_(find(self._tx, token_string))

    @override
    def revoke_token(self, token: Grant, request: Any) -> None:
        if request.refresh_token:
            await_(grants.end(self._tx, token))
        else:
            await_(grants.end_access_token(self._tx, request.form["token"]))
