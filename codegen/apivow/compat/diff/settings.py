"""The `[tool.apivow]` table, as clients feel it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from apivow.common import settings as server
from apivow.compat import rules
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.findings import Finding
from apivow.contract.nodes import Node, Position
from apivow.contract.settings import Settings

_AT = Position("pyproject.toml")


def setting_changes(old: Settings, new: Settings, *, is_promised: bool) -> Iterator[Finding]:
    """Settings bind only once some major is released."""
    was, now = _in_force(old), _in_force(new)
    nothing = Node({}, _AT)
    found = [*KeyDiff(nothing, nothing).compare("settings", was, now, "", _AT)]
    named = {*was["cors_origins"]} - {*now["cors_origins"], "*"}
    if named and "*" in now["cors_origins"] and was["cors_credentials"] and now["cors_credentials"]:
        change = (
            f"no longer names {', '.join(sorted(named))}, and only a named origin sends cookies"
        )
        found = [finding for finding in found if finding.subject != "cors_origins"]
        found.append(Finding(rules.ACCESS_WITHDRAWN, "cors_origins", change, _AT))
    for finding in found:
        if finding.fails and not is_promised:
            change = f"{finding.change}, and was not gated: no major is released"
            finding = replace(finding, rule=rules.NOT_GATED, change=change, is_undecided=False)
        yield finding


def _in_force(settings: Settings) -> dict[str, Any]:
    values = asdict(server.Settings()) | dict(settings.runtime)
    return {name: [*value] if isinstance(value, tuple) else value for name, value in values.items()}
