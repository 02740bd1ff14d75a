import threading
from contextlib import suppress

import click

from apivow.contract.diagnostics import CannotRun


def issuer(audience: str, port: int) -> None:
    try:
        from apivow.issuer import local_issuer
    except ModuleNotFoundError as error:
        raise CannotRun(str(error)) from None
    with local_issuer(audience, port) as local, suppress(KeyboardInterrupt):
        click.echo(f"The issuer is {local.url}. POST claims to /token for a token.", err=True)
        threading.Event().wait()
