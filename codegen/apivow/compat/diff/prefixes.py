"""The prefix and aliases under which a project serves a major."""

from collections.abc import Iterator

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.model import Major


def prefix_changes(old: Major, new: Major, *, is_prefix_in_paths: bool) -> Iterator[Finding]:
    at = new.position
    before = (new.prefix,) if is_prefix_in_paths else old.prefixes
    for prefix in (prefix for prefix in before if prefix not in new.prefixes):
        yield Finding(rules.PREFIX_REMOVED, prefix or "/", f"no longer serves {new.name}", at)
    for prefix in (prefix for prefix in new.prefixes if prefix not in before):
        yield Finding(rules.PREFIX_ADDED, prefix or "/", f"now serves {new.name}", at)
    if new.prefix in old.aliases:
        change = f"is now the prefix of {new.name}, and no longer an alias"
        yield Finding(rules.DETAIL_CHANGED, new.prefix or "/", change, at)


def moves_prefix_into_paths(old: Major, new: Major, *, is_served: bool) -> bool:
    """Or out of them, so that the URLs are what they were."""
    others = () if is_served else (server.path.rstrip("/") for server in new.servers)
    if old.prefix in (*new.prefixes, *others) or old.aliases:
        return False
    urls = {operation.route(new.prefix) for operation in new.operations}
    return any(operation.route(old.prefix) in urls for operation in old.operations) and all(
        (old.prefix + operation.path).startswith(f"{new.prefix}/") for operation in old.operations
    )
