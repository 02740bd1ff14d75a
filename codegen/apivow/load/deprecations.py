"""Deprecations as they are written, and the one that is in force."""

from datetime import date

from apivow.contract.diagnostics import Report
from apivow.contract.model import Deprecation, Notice
from apivow.contract.nodes import Node


def read_deprecation(node: Node, report: Report) -> Deprecation | None:
    try:
        days = {key: date.fromisoformat(node[key]) for key in ("since", "sunset") if key in node}
    except ValueError as error:
        report.error("date", node.position, f"This is not a date: {error}.", "Write YYYY-MM-DD.")
        return None
    if not days:
        return None
    return Deprecation(
        since=days["since"],
        sunset=days.get("sunset"),
        link=node.get("link"),
        position=node.position,
    )


def notice_in_force(own: Notice | None, is_marked: bool, inherited: Notice | None) -> Notice | None:
    """Where an operation and its major are both deprecated, the earlier dates hold."""
    if not (own and inherited):
        return own or inherited or (Notice() if is_marked else None)
    return Notice(
        since=min(filter(None, (own.since, inherited.since))),
        sunset=min(filter(None, (own.sunset, inherited.sunset)), default=None),
        link=own.link or inherited.link,
    )
