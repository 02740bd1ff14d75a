"""Templates, and what every page's handler needs."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from secrets import compare_digest, token_urlsafe

import jinja2

from apivow.runtime import Context
from generated import errors
from generated.scopes import DESCRIPTIONS, SENSITIVE_SCOPES
from handlers.core import clock, text
from handlers.core.accounts.sign_ins import SignedInUser
from handlers.core.callers import Caller


def _when(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(milliseconds / clock.SECOND, UTC):%d %b %Y, %H:%M} UTC"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["when"] = _when
_TEMPLATES.filters["visible"] = text.escaped


@dataclass(frozen=True)
class Choice:
    scope: str
    description: str
    is_sensitive: bool
    is_ticked: bool
    is_held: bool


def render(
    template: str, user: SignedInUser | None = None, *, notice: str | None = None, **values: object
) -> str:
    page = _TEMPLATES.get_template(f"{template}.html.jinja")
    return page.render(user=user, notice=notice, nonce=new_nonce(), **values)


def new_nonce() -> str:
    return token_urlsafe(32)


def choices(
    offered: Iterable[str], ticked: Iterable[str], held: Container[str] = ()
) -> list[Choice]:
    """In the registry's order, the sensitive ones last and never ticked."""
    offered, ticked = set(offered), set(ticked) - SENSITIVE_SCOPES
    found = (
        Choice(scope, description, scope in SENSITIVE_SCOPES, scope in ticked, scope in held)
        for scope, description in DESCRIPTIONS.items()
        if scope in offered
    )
    return sorted(found, key=lambda choice: choice.is_sensitive)


def reader(context: Context[Caller]) -> SignedInUser:
    user = context.principal
    assert isinstance(user, SignedInUser)
    return user


def sender(context: Context[Caller], csrf: str) -> SignedInUser:
    """The user, if the request came from a page that they were shown."""
    user = reader(context)
    if not compare_digest(csrf.encode(), user.csrf.encode()):
        raise errors.Forbidden("This page is out of date. Reload it, and try again.")
    return user
