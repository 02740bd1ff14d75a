"""URLs that an operation's path allows, and that the router gives to another."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, product
from urllib.parse import quote, unquote

from apivow.common.path_tree import PathTree, segment_pattern
from apivow.common.paths import VARIABLE, full_path, precedence, template_of, without_fragment
from apivow.compat.claims import ANY_METHOD, Claim
from apivow.compat.diff.shadowing import listed_texts
from apivow.compat.findings import Finding, Witness
from apivow.compat.lint import rules
from apivow.compat.lint.prover import Prover, meant_kinds
from apivow.compat.rules import Rule
from apivow.compat.schemas.text import readings_of
from apivow.contract.model import Major, Operation
from apivow.contract.multi_segment import Template, lost_urls
from apivow.solver.logic import All, Found

_MOST_SPELLINGS = 500


@dataclass(eq=False)
class _Route:
    path: str
    operation: Operation | Claim

    @cached_property
    def segments(self) -> list[str]:
        return self.path.split("/")


class _Routes:
    """The first at each path, among those with one number of segments."""

    def __init__(self) -> None:
        self.routes: list[_Route] = []
        self._paths: set[str] = set()
        self._indexes: defaultdict[tuple[int, str | None], list[int]] = defaultdict(list)
        """By a segment's position and its text, which is None if it has a variable."""

    def add(self, route: _Route) -> None:
        if route.path not in self._paths:
            for at, segment in enumerate(route.segments):
                self._indexes[at, None if "{" in segment else segment].append(len(self.routes))
            self._paths.add(route.path)
            self.routes.append(route)

    def rivals_of(self, route: _Route) -> Iterator[_Route]:
        """Only those that agree with its rarest plain segment need be looked at."""
        agreeing = (
            (self._indexes[at, segment], self._indexes[at, None])
            for at, segment in enumerate(route.segments)
            if "{" not in segment
        )
        everything = range(len(self.routes)), ()
        fewest = min([everything, *agreeing], key=lambda groups: sum(map(len, groups)))
        for index in sorted(chain(*fewest)):
            rival = self.routes[index]
            if rival.path != route.path and all(map(_may_meet, route.segments, rival.segments)):
                yield rival


def shadowed_routes(
    major: Major, majors: Sequence[Major], claims: Sequence[Claim], prover: Prover
) -> Iterator[Finding]:
    tree = PathTree[_Route]()
    by_length: defaultdict[int, _Routes] = defaultdict(_Routes)
    own = []
    for served in majors:
        for operation in sorted(served.operations, key=lambda op: precedence(op.path)):
            for prefix in served.prefixes:
                route = _Route(full_path(prefix, template_of(operation.path)), operation)
                tree.add(route.path, route, operation.multi_segment)
                by_length[len(route.segments)].add(route)
                if served is major and prefix == major.prefix and not operation.retired:
                    own.append((route, operation))
    for claim in claims:
        tree.add(claim.path, route := _Route(claim.path, claim), claim.multi_segment)
        by_length[len(route.segments)].add(route)
    for route, operation in own:
        requests = _Requests(route, operation, major, prover, tree)
        yield from requests.duplicate()
        for rival in by_length[len(route.segments)].rivals_of(route) if "{" in route.path else ():
            yield from islice(requests.taken_by(rival), 1)
        for rivals in by_length.values() if operation.multi_segment else ():
            for rival in rivals.routes:
                yield from islice(requests.taken_from_a_span(rival), 1)


def _may_meet(one: str, other: str) -> bool:
    return one == other or "{" in one or "{" in other


class _Requests:
    """The URLs of one route."""

    def __init__(
        self,
        route: _Route,
        operation: Operation,
        major: Major,
        prover: Prover,
        tree: PathTree[_Route],
    ) -> None:
        self._route, self._major, self._prover, self._tree = route, major, prover, tree
        self._operation = operation
        self._parameters = {p.name: p for p in operation.parameters if p.location == "path"}

    def duplicate(self) -> Iterator[Finding]:
        operation = self._route.operation
        found = self._tree.find(VARIABLE.sub("\0", self._route.path))
        twins = (r for r in (found[0] if found else ()) if r.operation.route() == operation.route())
        if (first := next(twins, self._route)).operation is not operation:
            url = "/".join(self._spellings(segment)[0] for segment in self._route.segments)
            query = without_fragment(operation.path).removeprefix(template_of(operation.path))
            change = f"never gets a {operation.method}, as `{first.operation.path}` takes them all"
            yield self._finding(rules.ROUTE_UNREACHABLE, change, url + query, first.operation.label)

    def taken_by(self, rival: _Route) -> Iterator[Finding]:
        route = self._route
        options = map(self._shared_texts, route.segments, rival.segments)
        for segments in islice(product(*options), _MOST_SPELLINGS):
            self._prover.budget.spend()
            winners, _ = self._tree.find("/".join(segments)) or ([route], [])
            if route in winners or rival not in winners:
                continue
            values = {
                name: text
                for own, other, segment in zip(
                    route.segments, rival.segments, segments, strict=True
                )
                if VARIABLE.sub("{}", own) != VARIABLE.sub("{}", other)
                for name, text in _captures(own, segment).items()
            }
            yield self._loss("/".join(segments), values, rival, winners)

    def taken_from_a_span(self, rival: _Route) -> Iterator[Finding]:
        spans = self._operation.multi_segment
        listed = [text for name in spans for text in self._listed(name)]
        own, other = (Template(r.path, r.operation.multi_segment) for r in (self._route, rival))
        for url, values in lost_urls(own, other, listed):
            self._prover.budget.spend()
            winners, _ = self._tree.find(url) or ([], [])
            spanned = {name: values[name] for name in spans}
            if rival in winners and all(self._accepts(*value) for value in spanned.items()):
                yield self._loss(url, spanned, rival, winners)

    def _loss(
        self, url: str, values: dict[str, str], rival: _Route, winners: list[_Route]
    ) -> Finding:
        methods = (self._operation.method, ANY_METHOD)
        served = (route.operation.label for route in winners if route.operation.method in methods)
        fate = next(served, f"{rival.operation.path}, which answers 405")
        rule, change = rules.ROUTE_RESERVES_VALUE, "loses some of its URLs to another path"
        for name, text in values.items():
            if text in self._listed(name):
                rule = rules.ROUTE_UNREACHABLE
                change = f"lists `{text}` for `{name}`, which goes to `{rival.operation.path}`"
        return self._finding(rule, change, url, fate)

    def _finding(self, rule: Rule, change: str, url: str, fate: str) -> Finding:
        operation = self._operation
        witness = Witness(f"{operation.method} {url}", "", "URL", caption=f"goes to {fate}")
        at = operation.path_item.position
        return Finding(rule, operation.path, change, at, (operation.label,), witness)

    def _shared_texts(self, own: str, other: str) -> list[str]:
        """Spellings of a segment that both paths match, and that this one's parameters accept."""
        spellings = self._spellings(own)
        if VARIABLE.sub("{}", own) == VARIABLE.sub("{}", other):
            return spellings[:1]
        texts = [*spellings, VARIABLE.sub(lambda _: spellings[0], other), VARIABLE.sub("1", other)]
        return [
            text
            for text in dict.fromkeys(texts)
            if all(segment_pattern(unquote(path)).fullmatch(unquote(text)) for path in (own, other))
            and all(self._accepts(*capture) for capture in _captures(own, text).items())
        ]

    def _spellings(self, segment: str) -> list[str]:
        pieces = [
            [quote(text, ":@") for text in self._listed(piece) or [self._sample(piece)]]
            if at % 2
            else [piece]
            for at, piece in enumerate(VARIABLE.split(segment))
        ]
        return ["".join(chosen) for chosen in islice(product(*pieces), _MOST_SPELLINGS)]

    def _listed(self, name: str) -> list[str]:
        parameter = self._parameters.get(name)
        return [*listed_texts(parameter.schema, self._major.schemas)] if parameter else []

    def _sample(self, name: str) -> str:
        if parameter := self._parameters.get(name):
            parts = self._prover.conjunction(parameter.schema, name, parameter.position)
            outcome = self._prover.find(All(parts), *meant_kinds(parts))
            if isinstance(outcome, Found) and outcome.value != "":
                value = outcome.value
                return value if isinstance(value, str) else json.dumps(value)
        return "1"

    def _accepts(self, name: str, text: str) -> bool:
        if not (parameter := self._parameters.get(name)):
            return True
        parts = self._prover.conjunction(parameter.schema, name, parameter.position)
        readings = readings_of(text)
        return any(self._prover.confirms(value, parts) for value in (*readings, [text]))


def _captures(segment: str, text: str) -> dict[str, str]:
    found = segment_pattern(unquote(segment)).fullmatch(unquote(text))
    return dict(zip(VARIABLE.findall(segment), found.groups(), strict=True)) if found else {}
