"""Every URL that a project's server answers over HTTP.

A socket's path is not among them: it takes only upgrade requests, which no operation gets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from apivow.common.paths import full_path, wire_form
from apivow.contract.model import Contract
from apivow.contract.nodes import Position
from apivow.ir.document_paths import unclaimed_documents

ANY_METHOD = "*"


@dataclass(frozen=True)
class Claim:
    method: str
    path: str
    """With its prefix."""
    label: str
    """What answers there."""
    position: Position
    major: str | None = None
    prefix: str | None = None
    """The prefix or alias under which an operation answers. None for anything else."""
    multi_segment: tuple[str, ...] = ()

    def route(self) -> tuple[str, str]:
        return self.method, wire_form(self.path)


def claims_of(contract: Contract) -> Iterator[Claim]:
    """Of two with the same route, the server takes the first."""
    if mcp := contract.mcp:
        yield from (Claim(ANY_METHOD, path, "the MCP endpoint", mcp.position) for path in mcp.paths)
    majors = contract.majors.values()
    for major in sorted(majors, key=lambda major: major.name != contract.implemented):
        for operation, prefix in product(major.operations, major.prefixes):
            path, at = full_path(prefix, operation.path), operation.position
            yield Claim(
                operation.method,
                path,
                operation.label,
                at,
                major.name,
                prefix,
                operation.multi_segment,
            )
        for (path, file), prefix in product(unclaimed_documents(major).items(), major.prefixes):
            yield Claim("GET", prefix + path, f"the served {file}", major.position, major.name)
