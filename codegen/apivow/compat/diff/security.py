"""Whoever was admitted must still be."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from apivow.compat import rules
from apivow.compat.diff.by_key import KeyDiff
from apivow.compat.findings import Finding
from apivow.contract.model import Major, Operation, Requirement, SecurityScheme, Socket


class Security:
    def __init__(self, old: Major, new: Major) -> None:
        self._old = {name: _wire(scheme) for name, scheme in old.schemes.items()}
        self._new = {name: _wire(scheme) for name, scheme in new.schemes.items()}
        self._document = new.document
        self._schemes = old.schemes, new.schemes
        self._keys = KeyDiff(old.document, new.document)

    def compare(
        self, old: Operation | Socket, new: Operation | Socket, label: str, *, is_served: bool
    ) -> Iterator[Finding]:
        olds = {name for option in _usable(old.security, self._old) for name in option}
        news = {name for option in _usable(new.security, self._new) for name in option}
        for was, now in product(sorted(olds), sorted(news)):
            if self._is_same(was, now):
                found = self._scheme_changes(self._schemes[0][was], self._schemes[1][now])
                yield from (replace(finding, operations=(label,)) for finding in found)
        yield from self._requirement_changes(old, new, label, is_served=is_served)

    def _scheme_changes(self, old: SecurityScheme, new: SecurityScheme) -> Iterator[Finding]:
        """A bearer token looks the same on the wire, wherever a client must get it."""
        subject, at = f"securitySchemes/{new.name}", new.position
        if old.name != new.name:
            yield Finding(rules.DETAIL_CHANGED, subject, f"was named `{old.name}`", at)
        if (was := old.node["type"]) != (now := new.node["type"]):
            change = f"changed its type from `{was}` to `{now}`"
            yield Finding(rules.SCHEME_CHANGED, subject, change, new.node.at("type"))
        else:
            yield from self._keys.compare("securityScheme", old.node, new.node, f"{subject} ", at)

    def _requirement_changes(
        self, old: Operation | Socket, new: Operation | Socket, label: str, *, is_served: bool
    ) -> Iterator[Finding]:
        before, after = _usable(old.security, self._old), _usable(new.security, self._new)
        lost = any(not any(self._meets(was, now) for now in after) for was in before)
        gained = any(not any(self._meets(now, was, back=True) for was in before) for now in after)
        if not (lost or gained):
            return
        is_own = "security" in old.node or "security" in new.node
        position = (new.node if is_own else self._document).at("security")
        was, now = _described(old.security), _described(new.security)
        change = f"needed {was}, and now needs {now}"
        if was == now:
            change = f"needs {now}, whose definition changed{self._move(before)}"
        breaks = lost if is_served else gained
        rule = rules.SECURITY_TIGHTENED if breaks else rules.SECURITY_RELAXED
        yield Finding(rule, label if is_own else "security", change, position, (label,))

    def _move(self, alternatives: Sequence[Requirement]) -> str:
        """How the first of their schemes that travels otherwise has changed."""
        for name in (name for option in alternatives for name in option):
            if self._new.get(name, self._old[name]) != self._old[name]:
                was, now = (_definition(schemes[name]) for schemes in self._schemes)
                return f" from `{was}` to `{now}`"
        return ""

    def _meets(self, held: Requirement, asked: Requirement, *, back: bool = False) -> bool:
        return all(
            any(
                self._is_same(*((wanted, name) if back else (name, wanted))) and {*needs} <= {*has}
                for name, has in held.items()
            )
            for wanted, needs in asked.items()
        )

    def _is_same(self, old: str, new: str) -> bool:
        """Two schemes that look the same on the wire may still take different tokens."""
        is_renamed = old not in self._new and new not in self._old
        return (old == new or is_renamed) and self._old[old] == self._new[new]


def _wire(scheme: SecurityScheme) -> tuple[str, str, str]:
    key = scheme.key.lower() if scheme.location == "header" else scheme.key
    return scheme.kind, scheme.location, key


def _definition(scheme: SecurityScheme) -> str:
    keys = (key for key in ("type", "scheme", "in", "name") if key in scheme.node)
    return ", ".join(f"{key}: {scheme.node[key]}" for key in keys)


def _usable(
    alternatives: Sequence[Requirement], schemes: Mapping[str, object]
) -> list[Requirement]:
    """An alternative that names an undefined scheme admits nobody."""
    return [option for option in alternatives or [{}] if option.keys() <= schemes.keys()]


def _described(alternatives: Sequence[Requirement]) -> str:
    def scheme(name: str, scopes: tuple[str, ...]) -> str:
        return f"`{name}`" + (f" ({', '.join(sorted(scopes))})" if scopes else "")

    options = (" and ".join(scheme(*item) for item in sorted(one.items())) for one in alternatives)
    return " or ".join(sorted(text or "no credentials" for text in options)) or "no credentials"
