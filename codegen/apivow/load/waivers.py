"""The waivers of versions.yaml."""

from datetime import date

from apivow.contract.model import Waiver
from apivow.contract.nodes import Node


def read_waivers(versions: Node) -> tuple[Waiver, ...]:
    return tuple(
        Waiver(
            **entry.without("expires"),
            expires=date.fromisoformat(entry["expires"]) if "expires" in entry else None,
            position=entry.position,
        )
        for entry in versions.get("waivers", ())
    )
