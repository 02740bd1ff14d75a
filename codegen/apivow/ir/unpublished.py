"""The codes and scopes that would tell of internal and hidden operations."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from apivow.contract.extensions import registry_enums
from apivow.contract.failures import carried_codes
from apivow.contract.model import Contract, Major, Operation, Registries
from apivow.contract.nodes import Node, T

PrivateEntries: TypeAlias = Mapping[str, list[str]]
"""By registry, the entries that nothing public may list."""


def with_callbacks(major: Major) -> Iterator[tuple[Operation, bool]]:
    """Every operation of any kind, and whether it is published."""
    for operation in (*major.operations, *major.webhooks):
        yield operation, (is_public := operation.is_public)
        for callback in operation.callbacks:
            yield callback, is_public and callback.is_public


def public_registries(registries: Registries, private: PrivateEntries) -> Registries:
    def public(name: str, entries: Mapping[str, T]) -> dict[str, T]:
        return {key: entry for key, entry in entries.items() if key not in private.get(name, ())}

    return replace(
        registries,
        errors={name: public(name, codes) for name, codes in registries.errors.items()},
        scopes=registries.scopes and public("scopes", registries.scopes),
    )


def private_values(private: PrivateEntries, *schemas: Node) -> set[str]:
    """Those that the schemas list only because they name a registry."""
    registries = (enum.registry for schema in schemas for enum in registry_enums(schema))
    return {value for registry in registries for value in private.get(registry, ())}


def private_entries(contract: Contract) -> PrivateEntries:
    codes, scopes = private_names(contract)
    built_in = {code for _, code in carried_codes(contract)}
    return {"http": sorted(codes - built_in), "scopes": sorted(scopes)}


def private_names(contract: Contract) -> tuple[set[str], set[str]]:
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
