"""`x-deprecation`, wherever it stands."""

from contextlib import suppress
from datetime import date

from apivow.contract.extensions import DEPRECATION
from apivow.contract.model import Deprecation, Notice
from apivow.contract.nodes import Node, Schema


def parse_deprecation(node: Node) -> Deprecation:
    return Deprecation(
        since=date.fromisoformat(node["since"]),
        sunset=date.fromisoformat(node["sunset"]) if "sunset" in node else None,
        link=node.get("link"),
        position=node.position,
    )


def deprecation_of(*holders: Schema) -> Deprecation | None:
    """That of the last schema or parameter to have one. The loader tells of any malformed."""
    for holder in reversed(holders):
        if isinstance(holder, Node) and DEPRECATION in holder:
            with suppress(KeyError, TypeError, ValueError):
                return parse_deprecation(holder.child(DEPRECATION))
    return None


def notice_of(*holders: Schema) -> Notice | None:
    """What callers are told of a field, which may be marked with no dates."""
    if dated := deprecation_of(*holders):
        return Notice(since=dated.since, sunset=dated.sunset, link=dated.link)
    is_marked = any(isinstance(holder, Node) and holder.get("deprecated") for holder in holders)
    return Notice() if is_marked else None
