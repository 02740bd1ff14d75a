"""What the public may know of a major. Every document is written from this."""

from collections.abc import Iterable
from typing import Any

from apivow.contract.extensions import KNOWN_VALUES, REGISTRY_KEYS, registry_enums
from apivow.contract.failures import failure_codes, failure_status, refusals_of
from apivow.contract.model import Notice, Operation
from apivow.contract.nodes import Node, drop_empty
from apivow.ir.api import Api


class Publication:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.major = major = api.major
        self.contract = api.contract
        self.operations = major.public_operations
        self.webhooks = public(major.webhooks)

    def errors_of(self, operation: Operation) -> dict[int, list[str]]:
        """The statuses that a caller should expect, each with its registered codes."""
        codes: dict[int, set[str]] = {}
        carried = failure_codes(self.contract.registries, operation)
        for failure in refusals_of(operation):
            names = codes.setdefault(failure_status(failure, operation), set())
            if code := carried.get(failure):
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
            }
            for vocabulary, codes in self.api.public_registries.errors.items()
        }

    def scopes(self) -> dict[str, dict[str, Any]]:
        return {
            name: drop_empty(
                description=scope.description,
                sensitive=scope.sensitive,
                default=scope.default,
                retired=scope.retired,
            )
            for name, scope in (self.api.public_registries.scopes or {}).items()
        }

    def majors(self) -> dict[str, dict[str, Any]]:
        return {
            name: drop_empty(
                status=major.status,
                prefix=major.prefix,
                aliases=list(major.aliases),
                deprecation=notice_fields(major.notice),
            )
            for name, major in self.contract.majors.items()
            if major is self.major or not (major.is_surface or self.major.is_surface)
        }

    def servers(self) -> list[Any]:
        """The document's own servers while they lead to the prefix, or else its first origin."""
        first = next(iter(self.major.servers), None)
        if first and first.path.rstrip("/") == self.major.prefix:
            return list(self.major.document["servers"])
        return [{"url": (first.origin if first else "") + self.major.prefix or "/"}]

    def fold_registry(self, schema: Node) -> None:
        """Leaves a registry's values in place of its name.

        Codes grow, so their list is open. So is one that leaves out a private scope.
        """
        for name, keyword, _ in registry_enums(schema):
            private = self.api.private_entries.get(name, ())
            if keyword == "enum" and (name != "scopes" or private):
                keyword, schema[KNOWN_VALUES] = KNOWN_VALUES, schema.pop("enum")
                schema.setdefault("type", "string")
            if keyword == KNOWN_VALUES:
                schema[keyword] = [value for value in schema[keyword] if value not in private]
        for key in REGISTRY_KEYS:
            schema.pop(key, None)


def public(operations: Iterable[Operation]) -> list[Operation]:
    return [operation for operation in operations if operation.is_public]


def notice_fields(notice: Notice | None) -> dict[str, str]:
    fields = (
        drop_empty(since=notice.since, sunset=notice.sunset, link=notice.link) if notice else {}
    )
    return {key: str(value) for key, value in fields.items()}
