"""The operator's commands: `python -m handlers`."""

import asyncio

import click

from generated.scopes import DEFAULT_SCOPES, Scope
from handlers.app import database, tokens
from handlers.core.tokens import MODALITIES


@click.group()
def main() -> None:
    """Administer the Companion's database."""


@main.command()
@click.option("--user", required=True)
@click.option("--scopes", default=",".join(sorted(DEFAULT_SCOPES)), help="Separated by commas.")
def key(user: str, scopes: str) -> None:
    """Print a new token for a user."""
    if unknown := set(scopes.split(",")) - set(Scope):
        raise click.BadParameter(f"No such scope: {', '.join(sorted(unknown))}.")

    async def mint() -> str:
        await database.process_startup()
        made = await tokens.mint(user, "owner", "command line", scopes.split(","), MODALITIES)
        await database.process_shutdown()
        return made.token

    click.echo(asyncio.run(mint()))


main()
