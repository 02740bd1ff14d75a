"""Every address at which an operation could be called must still lead to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from apivow.common.paths import VARIABLE
from apivow.compat import rules
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.findings import Finding
from apivow.contract.model import Operation
from apivow.contract.nodes import Node, Position

MAX_ADDRESSES = 10_000
"""Of one server, over all the values that its variables list."""
_SHOWN = 3
_ORIGIN = re.compile(r"[^/]*//[^/]*")


@dataclass
class Servers:
    """Those of the two documents. A path item or an operation may have others."""

    old: Sequence[Node]
    new: Sequence[Node]
    prefixes: tuple[str, str]
    """Where the old one ends a URL of the document, the new one stands for it."""
    has_sdks: bool
    """They call the first server, so the order matters."""
    keys: KeyDiff
    position: Position
    _are_called: bool = False

    def of_document(self) -> Iterator[Finding]:
        """Asked after the operations, which may all have servers of their own."""
        for finding in self._changes(self.old, self.new, "servers", self.position, *self.prefixes):
            if finding.fails and not (self._are_called or self.has_sdks):
                change = f"{finding.change}, and was not gated: no operation that stays uses them"
                finding = Finding(rules.NOT_GATED, finding.subject, change, finding.position)
            yield finding

    def of_operation(self, old: Operation, new: Operation, label: str) -> Iterator[Finding]:
        """Nothing where both sides take the document's."""
        olds, news = old.own_servers, new.own_servers
        self._are_called |= not (olds or news)
        if olds or news:
            is_own = old.node.get("servers") or new.node.get("servers")
            subject = f"{label if is_own else new.path} servers"
            at = (new.node if is_own else new.path_item).at("servers")
            prefixes = ("", "") if olds and self.has_sdks else self.prefixes
            yield from self._changes(olds or self.old, news or self.new, subject, at, *prefixes)

    def _changes(
        self,
        olds: Sequence[Node],
        news: Sequence[Node],
        subject: str,
        at: Position,
        old_prefix: str,
        new_prefix: str,
    ) -> Iterator[Finding]:
        by_url = {server["url"]: server for server in olds}
        for server in (server for server in news if server["url"] in by_url):
            yield from self.keys.compare("server", by_url[server["url"]], server, f"{subject}.", at)
        if any(prod(map(len, _choices(server))) > MAX_ADDRESSES for server in (*olds, *news)):
            if not self.keys.is_same("[server]", [*olds], [*news]):
                change = f"changed, and one has more than {MAX_ADDRESSES:,} addresses to compare"
                yield Finding(rules.NOT_JUDGED, subject, change, at, is_undecided=True)
            return

        def moved(url: str) -> str:
            return url.removesuffix(old_prefix) + new_prefix if url.endswith(old_prefix) else url

        before = {moved(url): url for url in _addresses(olds)}
        after = dict.fromkeys(_addresses(news))
        was, now = [*map(moved, _defaults(olds))], _defaults(news)
        # A variable that takes any text covers the values that were listed, but not a new default.
        patterns = [_pattern(url) for url in after if "{}" in url]
        lost = [
            written
            for url, written in before.items()
            if url not in after
            and written not in after
            and f"https:{url}" not in after  # `//host` leaves the scheme open.
            and not (_is_relative(url) and any(_path(other) == url for other in after))
            and (url in was or not any(pattern.fullmatch(url) for pattern in patterns))
        ]
        gained = [url for url in after if url not in before]
        if lost:
            change = f"lost {_listed(lost)}" + f", and gained {_listed(gained)}" * bool(gained)
            yield Finding(rules.SERVER_REMOVED, subject, change, at)
        elif gained:
            yield Finding(rules.SERVER_ADDED, subject, f"gained {_listed(gained)}", at)
        elif (self.has_sdks and was[0] != now[0]) or not {*was} <= {*now}:
            changed = now[:1] if was[0] != now[0] else sorted({*now} - {*was}) or now
            yield Finding(rules.SERVER_ADDED, subject, f"now default to {_listed(changed)}", at)


def _choices(server: Node) -> list[list[str]]:
    """For each variable of the URL, its default first. `{}` stands for any text."""
    choices = []
    for name in dict.fromkeys(VARIABLE.findall(server["url"])):
        variable = server.child("variables").child(name)
        values = [variable.get("default", "{}"), *(variable.get("enum") or ["{}"])]
        choices.append([*dict.fromkeys(map(str, values))])
    return choices


def _addresses(servers: Sequence[Node]) -> list[str]:
    urls = [_url(server, values) for server in servers for values in product(*_choices(server))]
    return urls or [""]


def _defaults(servers: Sequence[Node]) -> list[str]:
    return [_url(server, [values[0] for values in _choices(server)]) for server in servers] or [""]


def _url(server: Node, values: Sequence[str]) -> str:
    """In one spelling: no final slash, no default port, and the origin in lower case."""
    named = dict(zip(dict.fromkeys(VARIABLE.findall(server["url"])), values, strict=True))
    url = VARIABLE.sub(lambda found: named[found[1]], server["url"]).rstrip("/")
    origin = url.removesuffix(_path(url)).lower()
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", origin) + _path(url)


def _path(url: str) -> str:
    return url[origin.end() :] if (origin := _ORIGIN.match(url)) else url


def _is_relative(url: str) -> bool:
    """Such a URL names no host, so it has not moved when the document starts to name one."""
    return _path(url) == url


def _pattern(url: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, url.split("{}"))))


def _listed(urls: Sequence[str]) -> str:
    shown = ", ".join(f"`{url.replace('{}', '*') or '/'}`" for url in urls[:_SHOWN])
    return shown + f" and {len(urls) - _SHOWN:,} more" * (len(urls) > _SHOWN)
