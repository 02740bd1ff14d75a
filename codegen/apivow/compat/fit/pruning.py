"""Cuts a plan down to the rules that lead to a change."""

from collections import defaultdict
from collections.abc import Iterable

from apivow.common.graphs import closure
from apivow.ir.conversions import (
    ByType,
    EachItem,
    EachValue,
    Properties,
    RenamedValues,
    Rule,
    Whole,
    parts_of,
    reachable,
)


class Pruning:
    def __init__(self, roots: Iterable[Rule]) -> None:
        rules = reachable(roots)
        holders: defaultdict[Rule, list[Rule]] = defaultdict(list)
        for rule in rules:
            for part in parts_of(rule):
                holders[part].append(rule)
        self._changing = set(closure(filter(_changes_by_itself, rules), holders.__getitem__))
        for rule in rules:
            if isinstance(rule, Properties):
                rule.inner = {k: kept for k, part in rule.inner.items() if (kept := self.of(part))}

    def of(self, rule: Rule | None) -> Rule | None:
        if rule not in self._changing:
            return None
        match rule:
            case EachItem(rest, prefix):
                return EachItem(self.of(rest), tuple(map(self.of, prefix)))
            case EachValue(inner):
                return EachValue(self.of(inner) or inner)
            case ByType(rules):
                return ByType(tuple(filter(None, map(self.of, rules))))
            case _:
                return rule


def _changes_by_itself(rule: Rule) -> bool:
    if isinstance(rule, Properties):
        names = rule.renamed or rule.withheld or rule.reserved or rule.added
        return bool(names) or rule.needs_converter
    return isinstance(rule, RenamedValues | Whole)
