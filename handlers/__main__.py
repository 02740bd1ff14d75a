"""The operator's commands: `python -m handlers`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from apivow.runtime import ApiError, new_webhook_secret
from generated import errors
from generated.scopes import DEFAULT_SCOPES, Scope
from handlers.config import BadSetting, Config
from handlers.core.access.templates import Templates
from handlers.core.access.tokens import create_owner
from handlers.core.accounts.sign_ins import create_link_code
from handlers.core.metering.limits import Limits
from handlers.core.text import plain_name
from handlers.core.wallet import wallets
from handlers.storage.database import Database

T = TypeVar("T")


def _scopes(text: str) -> set[str]:
    scopes = set(text.replace(",", " ").split())
    if unknown := scopes - set(Scope):
        raise ValueError(f"{', '.join(sorted(unknown))} is not among: {', '.join(Scope)}.")
    return scopes


def _name(text: str) -> str:
    if not (text.strip() and plain_name(text) == text and len(text) <= 128):
        raise ValueError("A name is 1 to 128 printable characters.")
    return text


def _run(work: Callable[[Database], Awaitable[T]]) -> T:
    async def connected() -> T:
        database = Database(Config.from_environment(), errors.Unavailable)
        try:
            await database.migrate()
            return await work(database)
        finally:
            await database.close()

    try:
        return asyncio.run(connected())
    except (ApiError, BadSetting) as error:
        raise click.ClickException(str(error)) from None


def _templates(database: Database) -> Templates:
    return Templates(database, Limits(Config.from_environment()))


@click.group()
def main() -> None:
    """Administer the database that COMPANION_DATABASE_URL names."""


@main.command()
@click.option("--user", type=_name, required=True, metavar="NAME", help="Created if new.")
@click.option("--scopes", type=_scopes, metavar="A,B", help="In place of the default scopes.")
@click.option("--signed", is_flag=True, help="Print a second line: the secret for its world state.")
def key(user: str, scopes: set[str] | None, signed: bool) -> None:
    """Print a new token for a user. It can manage the user's keys."""
    granted = DEFAULT_SCOPES if scopes is None else scopes
    signing_secret = new_webhook_secret() if signed else None
    click.echo(_run(lambda database: create_owner(database, user, granted, signing_secret)))
    if signing_secret:
        click.echo(signing_secret)


@main.command("sign-in")
@click.option("--user", type=_name, required=True, metavar="NAME", help="Created if new.")
@click.option("--port", default=8000, show_default=True, help="If COMPANION_PUBLIC_URL is unset.")
def sign_in(user: str, port: int) -> None:
    """Print a link that signs a user in, and out elsewhere. It works once, within 15 minutes."""
    code = _run(lambda database: create_link_code(database, user))
    origin = Config.from_environment().public_url or f"http://localhost:{port}"
    click.echo(f"{origin}/account/sign-in?code={code}")


@main.command()
@click.option("--name", type=_name, required=True, metavar="NAME")
@click.option("--persona", default="", help="Who the companion is, as the model is told it.")
@click.option("--scopes", type=_scopes, default="", metavar="A,B", help="Beside the default ones.")
@click.option("--genui", is_flag=True, help="Grant ui.render, for Instant UI.")
@click.option("--data", is_flag=True, help="Grant data.activity.")
def agent(name: str, persona: str, scopes: set[str], genui: bool, data: bool) -> None:
    """Create an agent template, or replace it. Taking a scope away revokes its tokens."""
    flags = {Scope.UI_RENDER: genui, Scope.DATA_ACTIVITY: data}
    granted = scopes | {scope for scope, is_set in flags.items() if is_set}
    _run(lambda database: _templates(database).save(name, persona, granted))


@main.command()
@click.option("--agent", "name", type=_name, required=True, metavar="NAME")
def secret(name: str) -> None:
    """Print a new secret key for a template. The earlier one and its tokens stop working."""
    click.echo(_run(lambda database: _templates(database).replace_secret(name)))


@main.command()
@click.option("--user", type=_name, required=True, metavar="NAME", help="An existing user.")
@click.option("--amount", type=int, required=True, metavar="N", help="In minor units, as cents.")
def credit(user: str, amount: int) -> None:
    """Deposit into a user's wallet, and print its new balance. Each run deposits again."""
    click.echo(_run(lambda database: wallets.credit(database, user, amount)))


if __name__ == "__main__":
    main()
