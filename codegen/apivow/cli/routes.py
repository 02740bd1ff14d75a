import json
from pathlib import Path
from typing import Any

import click

from apivow.cli.output import printable
from apivow.common.paths import full_path
from apivow.contract.model import Contract, Major
from apivow.emit.server.socket import shares_handlers
from apivow.load import load_project
from apivow.load.files import Folder
from apivow.project.pairing import adaptations, service_of


@click.command()
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
def routes(format_: str) -> None:
    """List each method and full path as served."""
    rows = _rows(load_project(Folder(Path())).contract)
    if format_ == "json":
        click.echo(json.dumps(rows, indent=2))
        return
    table = [[key.upper() for key in row] for row in rows[:1]]
    table += [[printable(_cell(value)) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def _rows(contract: Contract) -> list[dict[str, Any]]:
    adapted = adaptations(contract)
    rows = [
        {
            "method": operation.method,
            "path": full_path(prefix, operation.path),
            "operation": operation.id,
            "major": major.name,
            "served": service_of(major, operation, adapted),
            "scopes": list(operation.scopes),
        }
        for major in contract.majors.values()
        for prefix in major.prefixes
        for operation in major.operations
    ]
    rows += [
        {
            "method": "WEBSOCKET",
            "path": prefix + major.socket.path,
            "operation": "socket",
            "major": major.name,
            "served": _socket_service(major, contract),
            "scopes": list(major.socket.scopes),
        }
        for major in contract.majors.values()
        if major.socket
        for prefix in major.prefixes
    ]
    if mcp := contract.mcp:
        shared = {"operation": "mcp", "major": "mcp", "served": "direct", "scopes": []}
        rows += [{"method": "POST", "path": path, **shared} for path in mcp.paths]
    return rows


def _socket_service(major: Major, contract: Contract) -> str:
    if major.status == "retired":
        return "retired"
    return "bridged" if shares_handlers(major, contract) else "direct"


def _cell(value: str | list[str]) -> str:
    return value if isinstance(value, str) else " ".join(value)
