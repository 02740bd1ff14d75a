"""Passkeys. Each use needs the user verified, and a challenge that was made for that use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias
from urllib.parse import urlsplit

import webauthn
from webauthn import helpers
from webauthn.helpers import base64url_to_bytes, bytes_to_base64url, structs

from generated import errors
from handlers.core import clock
from handlers.core.access import tickets
from handlers.core.accounts import sign_ins
from handlers.core.accounts.sign_ins import SignedInUser
from handlers.core.ids import new_id
from handlers.core.metering.limits import Limits
from handlers.storage.database import Database, Row
from handlers.storage.tables import passkeys

Json: TypeAlias = dict[str, Any]

_CHALLENGE_LIFETIME = 5 * clock.MINUTE
_LONGEST_ID = 1023
_VERIFIED = structs.UserVerificationRequirement.REQUIRED


@dataclass
class Passkeys:
    database: Database
    limits: Limits

    async def of(self, user: SignedInUser) -> Sequence[Row]:
        query = passkeys.select().where(passkeys.c.user_id == user.subject)
        async with self.database.read() as tx:
            return await tx.all(query.order_by(passkeys.c.id))

    async def challenge_new(self, origin: str, user: SignedInUser) -> Json:
        user.require_recent()
        options = webauthn.generate_registration_options(
            rp_id=_relying_party(origin),
            rp_name="Companion",
            user_id=user.subject.encode(),
            user_name=user.name,
            challenge=await self._challenge(user, "add"),
            timeout=_CHALLENGE_LIFETIME,
            exclude_credentials=await self._descriptors(user),
            authenticator_selection=structs.AuthenticatorSelectionCriteria(
                resident_key=structs.ResidentKeyRequirement.REQUIRED, user_verification=_VERIFIED
            ),
        )
        return helpers.options_to_json_dict(options)

    async def add(self, origin: str, user: SignedInUser, sent: Json) -> None:
        with _verifying():
            credential = helpers.parse_registration_credential_json(sent)
        challenge = await self._spend(credential.response.client_data_json, _for(user, "add"))
        with _verifying():
            verified = webauthn.verify_registration_response(
                credential=credential, **_expected(origin, challenge)
            )
        if len(verified.credential_id) > _LONGEST_ID:
            raise errors.StepUpFailed
        async with self.database.write() as tx:
            await sign_ins.hold(tx, user)
            insert = tx.insert(passkeys).values(
                id=new_id("passkey"),
                user_id=user.subject,
                credential_id=bytes_to_base64url(verified.credential_id),
                public_key=bytes_to_base64url(verified.credential_public_key),
                sign_count=verified.sign_count,
                created_at=clock.now(),
            )
            if not await tx.first(insert.on_conflict_do_nothing().returning(passkeys.c.id)):
                raise errors.StepUpFailed("This passkey is already registered.")

    async def remove(self, user: SignedInUser, passkey_id: str) -> None:
        user.require_recent()
        delete = passkeys.delete().where(passkeys.c.user_id == user.subject)
        async with self.database.write() as tx:
            await sign_ins.hold(tx, user)
            await tx.run(delete.where(passkeys.c.id == passkey_id))

    async def challenge_sign_in(self, origin: str, address: str) -> Json:
        async with self.database.write() as tx:
            await self.limits.sign_ins.spend(tx, address)
            challenge = await tickets.issue(tx, "sign in", _CHALLENGE_LIFETIME)
        return _request_options(origin, base64url_to_bytes(challenge), [])

    async def identify(self, origin: str, sent: Json) -> str:
        """The id of the user who is signing in."""
        return await self._signer(origin, sent, "sign in")

    async def challenge_step_up(self, origin: str, user: SignedInUser, action: str) -> Json:
        if not (own := await self._descriptors(user)):
            raise errors.StepUpRequired("Add a passkey to your account first.")
        return _request_options(origin, await self._challenge(user, action), own)

    async def step_up(self, origin: str, user: SignedInUser, action: str, sent: Json) -> None:
        if await self._signer(origin, sent, _for(user, action)) != user.subject:
            raise errors.StepUpFailed

    async def _signer(self, origin: str, sent: Json, purpose: str) -> str:
        with _verifying():
            credential = helpers.parse_authentication_credential_json(sent)
        challenge = await self._spend(credential.response.client_data_json, purpose)
        is_it = passkeys.c.credential_id == bytes_to_base64url(credential.raw_id)
        async with self.database.write() as tx:
            row = await tx.first(passkeys.select().where(is_it).with_for_update())
            if row is None or credential.response.user_handle not in (None, row.user_id.encode()):
                raise errors.StepUpFailed("This passkey is not registered here.")
            with _verifying():
                verified = webauthn.verify_authentication_response(
                    credential=credential,
                    credential_public_key=base64url_to_bytes(row.public_key),
                    credential_current_sign_count=row.sign_count,
                    **_expected(origin, challenge),
                )
            await tx.run(passkeys.update().where(is_it).values(sign_count=verified.new_sign_count))
        return str(row.user_id)

    async def _challenge(self, user: SignedInUser, action: str) -> bytes:
        async with self.database.write() as tx:
            await self.limits.writes.spend(tx, user.subject)
            challenge = await tickets.issue(tx, _for(user, action), _CHALLENGE_LIFETIME)
        return base64url_to_bytes(challenge)

    async def _spend(self, client_data: bytes, purpose: str) -> bytes:
        with _verifying():
            challenge = helpers.parse_client_data_json(client_data).challenge
        if not await tickets.spend(self.database, bytes_to_base64url(challenge), purpose):
            raise errors.StepUpFailed("That attempt has expired or was already used. Try again.")
        return challenge

    async def _descriptors(self, user: SignedInUser) -> list[structs.PublicKeyCredentialDescriptor]:
        ids = (base64url_to_bytes(row.credential_id) for row in await self.of(user))
        return [structs.PublicKeyCredentialDescriptor(key_id) for key_id in ids]


def _for(user: SignedInUser, action: str) -> str:
    return f"{user.client} {action}"


def _relying_party(origin: str) -> str:
    return urlsplit(origin).hostname or ""


def _request_options(
    origin: str, challenge: bytes, allowed: list[structs.PublicKeyCredentialDescriptor]
) -> Json:
    options = webauthn.generate_authentication_options(
        rp_id=_relying_party(origin),
        challenge=challenge,
        timeout=_CHALLENGE_LIFETIME,
        allow_credentials=allowed,
        user_verification=_VERIFIED,
    )
    return helpers.options_to_json_dict(options)


def _expected(origin: str, challenge: bytes) -> Json:
    return {
        "expected_challenge": challenge,
        "expected_origin": origin,
        "expected_rp_id": _relying_party(origin),
        "require_user_verification": True,
    }


@contextmanager
def _verifying() -> Iterator[None]:
    try:
        yield
    # On malformed bytes the library lets the errors of its many parsers through.
    except Exception as error:
        raise errors.StepUpFailed("The passkey could not be verified. Try again.") from error
