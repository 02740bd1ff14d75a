import json
from pathlib import Path
from typing import Any

import click

from apivow.cli.output import printable
from apivow.common.paths import full_path
from apivow.compat import fits
from apivow.contract.model import Contract, Major, Operation
from apivow.ir.api import apis_of
from apivow.ir.bridges import Fit
from apivow.load import load_project
from apivow.load.files import Folder


def routes(format_: str) -> None:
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
    fit_of = fits(contract, apis_of(contract)).get
    rows = [
        {
            "method": operation.method,
            "path": full_path(prefix, operation.path),
            "operation": operation.id,
            "major": major.name,
            "served": _service(major, operation, fit_of(major.name)),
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
            "served": _service(major, None, fit_of(major.name)),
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


def _service(major: Major, operation: Operation | None, fit: Fit | None) -> str:
    """How an operation, or else the socket, is served."""
    if major.status == "retired" or (operation and operation.retired):
        return "retired"
    if not operation and fit and fit.converts_socket:
        return "converted"
    if not operation:
        return "bridged" if fit and fit.shares_socket else "direct"
    if not fit or operation.serves:
        return "direct"
    if operation.id in fit.converted:
        return "converted"
    return "adapted" if operation.id in fit.adapted else "bridged"


def _cell(value: str | list[str]) -> str:
    return value if isinstance(value, str) else " ".join(value)
