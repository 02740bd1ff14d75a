"""What the public may know of a major. Every document is written from this."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from apivow.contract.failures import FAILURE_STATUSES, failure_codes, refusals_of
from apivow.contract.model import Contract, Deprecation, Major, Operation
from apivow.contract.nodes import Node
from apivow.ir.error_bodies import ErrorBodies


class Publication:
    def __init__(self, major: Major, contract: Contract, error_bodies: ErrorBodies) -> None:
        self.major = major
        self.contract = contract
        self.error_bodies = error_bodies
        self.operations = public(major.operations)
        self.webhooks = public(major.webhooks)
        self._failure_codes = failure_codes(contract.registries)
        self.private_codes, self.private_scopes = _private_names(contract)
        self.private_codes -= {code.name for code in self._failure_codes.values()}

    def errors_of(self, operation: Operation) -> dict[int, list[str]]:
        """The statuses that a caller should expect, each with its registered codes."""
        codes: dict[int, set[str]] = {}
        for failure in refusals_of(operation):
            names = codes.setdefault(FAILURE_STATUSES[failure], set())
            if code := self._failure_codes.get(failure):
                names.add(code.name)
        for name in operation.errors:
            status = self.contract.registries.http_errors[name].status or 500
            codes.setdefault(status, set()).add(name)
        return {status: sorted(names) for status, names in sorted(codes.items())}

    def errors(self) -> dict[str, dict[str, dict[str, Any]]]:
        return {
            vocabulary: {
                name: drop_empty(
                    status=code.status,
                    retry=code.retry,
                    description=code.description,
                    retired=code.retired,
                )
                for name, code in codes.items()
                if vocabulary != "http" or name not in self.private_codes
            }
            for vocabulary, codes in self.contract.registries.errors.items()
        }

    def scopes(self) -> dict[str, dict[str, Any]]:
        return {
            name: drop_empty(
                description=scope.description,
                sensitive=scope.sensitive,
                default=scope.default,
                retired=scope.retired,
            )
            for name, scope in (self.contract.registries.scopes or {}).items()
            if name not in self.private_scopes
        }

    def majors(self) -> dict[str, dict[str, Any]]:
        return {
            name: drop_empty(
                status=major.status,
                prefix=major.prefix,
                aliases=list(major.aliases),
                deprecation=notice(major.deprecation),
            )
            for name, major in self.contract.majors.items()
            if major is self.major or not (major.is_surface or self.major.is_surface)
        }

    def servers(self) -> list[Any]:
        """The document's own servers while they lead to the prefix, or else its first origin."""
        servers: list[Any] = self.major.document.get("servers", [])
        url = urlsplit(server_url(servers[0]) if servers else "")
        if servers and url.path.rstrip("/") == self.major.prefix:
            return servers
        return [{"url": url._replace(path=self.major.prefix).geturl() or "/"}]

    def fold_registry(self, schema: Node) -> None:
        """Leaves a registry's values in place of its name. Codes grow, so their list is open."""
        closed, name = schema.pop("x-enum-from", None), schema.pop("x-extensible-enum-from", None)
        if closed and closed != "scopes":
            name, schema["x-extensible-enum"] = closed, schema.pop("enum")
            schema.setdefault("type", "string")
        if name:
            private = {"http": self.private_codes, "scopes": self.private_scopes}.get(name, ())
            values = schema["x-extensible-enum"]
            schema["x-extensible-enum"] = [each for each in values if each not in private]


def public(operations: Iterable[Operation]) -> list[Operation]:
    return [each for each in operations if each.visibility == "public"]


def with_callbacks(major: Major) -> Iterator[tuple[Operation, bool]]:
    """Every operation of any kind, and whether it is published."""
    for operation in (*major.operations, *major.webhooks):
        yield operation, (is_public := operation.visibility == "public")
        for callback in operation.callbacks:
            yield callback, is_public and callback.visibility == "public"


def notice(deprecation: Deprecation | None) -> dict[str, str]:
    if not deprecation:
        return {}
    sunset = deprecation.sunset and deprecation.sunset.isoformat()
    return drop_empty(since=deprecation.since.isoformat(), sunset=sunset, link=deprecation.link)


def server_url(server: Any) -> str:
    url: str = server["url"]
    for name, variable in server.get("variables", {}).items():
        url = url.replace(f"{{{name}}}", variable["default"])
    return url


def drop_empty(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def _private_names(contract: Contract) -> tuple[set[str], set[str]]:
    """The codes and the scopes that only unpublished operations name."""
    codes: dict[bool, set[str]] = {True: set(), False: set()}
    scopes: dict[bool, set[str]] = {True: set(), False: set()}
    for major in contract.majors.values():
        for operation, is_public in with_callbacks(major):
            codes[is_public].update(operation.errors)
            scopes[is_public].update(operation.scopes)
        if protocol := major.protocol:
            messages = (*protocol.inbound.values(), *protocol.outbound.values())
            scopes[True].update(scope for message in messages for scope in message.scopes)
    return codes[False] - codes[True], scopes[False] - scopes[True]
