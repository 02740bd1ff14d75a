"""What a generated `conversions.py` is written in: how a value changes between two majors.

A rule is given a value twice. The typed form tells which member of a union it is, and is what a
converter reads. The JSON form is changed in place, so whatever no rule leads to is never visited.
"""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from apivow.runtime.errors import Invalid
from apivow.runtime.majors.conversion import plain
from apivow.runtime.majors.converters import Converter, Lacks
from apivow.runtime.majors.patches import patched
from apivow.runtime.steps import Keys, Rule
from apivow.runtime.values.lazy import attribute_names
from apivow.runtime.values.models import ABSENT, ApiModel

log = logging.getLogger("apivow")
_JSON_SCALARS = frozenset({str, int, float, bool})


@dataclass(frozen=True, eq=False)
class RenamedValues(Rule):
    names: Mapping[str, str]

    def takes(self, typed: Any) -> bool:
        return isinstance(typed, str)

    def apply(self, typed: Any, json: Any) -> Any:
        return self.names.get(json, json) if isinstance(json, str) else json


@dataclass(frozen=True, eq=False)
class EachItem(Rule):
    rest: Rule | None
    prefix: Sequence[Rule | None] = ()

    def takes(self, typed: Any) -> bool:
        return isinstance(typed, list | tuple)

    def apply(self, typed: Any, json: Any) -> Any:
        if not isinstance(json, list):
            return json
        if (
            isinstance(self.rest, Properties)
            and not self.prefix
            and self.rest.apply_to_all(typed, json)
        ):
            return json
        items: list[Any] = []
        try:
            rules = chain(self.prefix, repeat(self.rest))
            for value, item, rule in zip(typed, json, rules, strict=False):
                items.append(rule.apply(value, item) if rule else item)
        except Invalid as error:
            raise error.within(len(items)) from None
        return items

    def origin(self, path: Keys, typed: Any = None) -> Keys:
        if not (path and isinstance(index := path[0], int)):
            return path
        rule = self.prefix[index] if index < len(self.prefix) else self.rest
        item = typed[index] if isinstance(typed, list) and index < len(typed) else None
        return (index, *rule.origin(path[1:], item)) if rule else path

    def parts(self) -> Sequence[Rule]:
        return [rule for rule in (*self.prefix, self.rest) if rule]


@dataclass(frozen=True, eq=False)
class EachValue(Rule):
    rule: Rule

    def takes(self, typed: Any) -> bool:
        return isinstance(typed, dict)

    def apply(self, typed: Any, json: Any) -> Any:
        for key in json if isinstance(typed, dict) else ():
            _apply_at(key, self.rule, typed[key], json)
        return json

    def origin(self, path: Keys, typed: Any = None) -> Keys:
        item = typed.get(path[0]) if path and isinstance(typed, dict) else None
        return (*path[:1], *self.rule.origin(path[1:], item))

    def parts(self) -> Sequence[Rule]:
        return [self.rule]


@dataclass(frozen=True, eq=False)
class ByType(Rule):
    rules: Sequence[Rule]

    def apply(self, typed: Any, json: Any) -> Any:
        for rule in self.rules:
            if rule.takes(typed):
                return rule.apply(typed, json)
        return json

    def origin(self, path: Keys, typed: Any = None) -> Keys:
        origins = (
            rule.origin(path, typed) for rule in self.rules if typed is None or rule.takes(typed)
        )
        return next((other for other in origins if other != path), path)

    def parts(self) -> Sequence[Rule]:
        return self.rules


@dataclass(frozen=True, eq=False)
class Whole(Rule):
    converter: Converter
    keeps_null: bool = False

    def apply(self, typed: Any, json: Any) -> Any:
        return None if typed is None and self.keeps_null else plain(self.converter.function(typed))

    def origin(self, path: Keys, typed: Any = None) -> Keys:
        return ()

    def problems(self) -> Iterator[str]:
        return self.converter.problems()


@dataclass(frozen=True)
class Computed:
    """A property of the receiving major, and the converter that gives its value."""

    name: str | None
    """None where the converter only agrees to drop a property."""
    converter: Converter
    _: KW_ONLY
    required: bool = False
    nullable: bool = False
    drops: str | None = None

    def keeps(self, result: Any) -> bool:
        return result is not ABSENT and (result is not None or self.nullable)


@dataclass(frozen=True, eq=False, kw_only=True)
class Properties(Rule):
    """The fields are those of `apivow.ir.conversions.Properties`."""

    model: type[ApiModel]
    renamed: Mapping[str, str] = field(default_factory=dict)
    inner: Callable[[], Mapping[str, Rule]] = dict
    """A function, since a schema may hold itself."""
    withheld: Sequence[str] = ()
    consumed: Sequence[str] = ()
    computed: Sequence[Computed] = ()
    lacks: Lacks | None = None
    reserved: Sequence[str] = ()
    added: Sequence[str] = ()
    is_request: bool = False
    is_partial: bool = False

    @cached_property
    def _attributes(self) -> Mapping[str, str]:
        return attribute_names(self.model)

    @cached_property
    def _inner(self) -> list[tuple[str, str, Rule]]:
        return [(name, self._attributes[name], rule) for name, rule in self.inner().items()]

    @cached_property
    def _removed(self) -> tuple[str, ...]:
        return (*self.withheld, *self.consumed)

    @cached_property
    def only_maps_properties(self) -> bool:
        """Whether it treats every value alike, whichever properties that has."""
        drops = any(computed.drops for computed in self._computed)
        return not (self.reserved or (self.is_partial and self.computed) or drops)

    @cached_property
    def _moves(self) -> list[tuple[Any, Any]]:
        """Where names have changed places, each goes by way of a key that is no name."""
        if self.renamed.keys().isdisjoint(self.renamed.values()):
            return list(self.renamed.items())
        aside = [(old, (old,)) for old in self.renamed]
        return [*aside, *(((old,), new) for old, new in self.renamed.items())]

    @cached_property
    def _computed(self) -> list[Computed]:
        """With the converters that agree to drop what the others do not read."""
        return [*self.computed, *filter(None, map(self._dropping, self._unread()))]

    def takes(self, typed: Any) -> bool:
        return isinstance(typed, self.model)

    def apply(self, typed: Any, json: Any) -> Any:
        # Outside a union, a handler may give another model that has the same attributes.
        if not isinstance(json, dict):
            return json
        if self.reserved:
            self._clear_reserved(json)
        results = self.computed and self._results(typed, json)
        for name, attribute, rule in self._inner:
            if name in json:
                _apply_at(name, rule, getattr(typed, attribute), json)
        self._move((json,))
        if results:
            json.update(results)
        return json

    def apply_to_all(self, typed: Sequence[Any], objects: list[Any]) -> bool:
        """A short cut for a list, where a call for each item would cost more than its work.

        Returns False, with nothing changed, if the items must be taken one by one.
        """
        if self._inner or not self.only_maps_properties or {*map(type, objects)} != {dict}:
            return False
        try:
            columns = [(own, [*map(own.converter.function, typed)]) for own in self.computed]
        except Invalid:
            return False
        self._move(objects)
        for computed, results in columns:
            for json, result in zip(objects, results, strict=True):
                if type(result) in _JSON_SCALARS:
                    json[computed.name] = result
                elif computed.keeps(result):
                    json[computed.name] = plain(result)
        return True

    def _move(self, objects: Sequence[dict[str, Any]]) -> None:
        for name in self._removed:
            for json in objects:
                json.pop(name, None)
        for old, new in self._moves:
            for json in objects:
                if old in json:
                    json[new] = json.pop(old)

    def _clear_reserved(self, json: dict[str, Any]) -> None:
        for name in (name for name in self.reserved if name in json):
            if self.is_request:
                raise Invalid("another version of the API uses this name", name)
            # To fail would let a caller of one major spoil the answers of another.
            log.warning("`%s` of a %s is left out: its name is taken.", name, self.model.__name__)
            del json[name]

    def _results(self, typed: ApiModel, json: dict[str, Any]) -> dict[str, Any]:
        results = {}
        for computed in self._computed:
            if self.is_partial:
                result = self._partial_result(computed, typed, json)
            elif not computed.drops or computed.drops in json:
                result = computed.converter.function(typed)
            else:
                continue
            if computed.name and computed.keeps(result):
                results[computed.name] = result if type(result) in _JSON_SCALARS else plain(result)
        return results

    def _partial_result(self, computed: Computed, typed: ApiModel, json: dict[str, Any]) -> Any:
        sent = [name for name in self._inputs(computed) if name in json]
        # Where its source does not tell what it reads, only running it does.
        may_read_others = not computed.drops and computed.converter.reads is None
        if not (sent or computed.required or may_read_others):
            return ABSENT
        if computed.drops:
            return computed.converter.function(typed)
        cause = None if computed.required or not sent else sent[0]
        function = computed.converter.function
        required, nullable = computed.required, computed.nullable
        return patched(function, typed, json, cause=cause, required=required, nullable=nullable)

    def _inputs(self, computed: Computed) -> Sequence[str]:
        """The properties that a converter reads, or else all that it may be there for."""
        if computed.drops:
            return [computed.drops]
        if (reads := computed.converter.reads) is None:
            return self.consumed
        return [name for name, attribute in self._attributes.items() if attribute in reads]

    def _unread(self) -> list[str]:
        used = {name for own in self.computed for name in (own.name, *self._inputs(own))}
        return [name for name in self.consumed if self.is_request and name not in used]

    def _dropping(self, name: str) -> Computed | None:
        neighbour = self.computed[0].converter
        module = sys.modules[neighbour.function.__module__]
        function: Any = getattr(module, f"drop_{self._attributes[name]}", None)
        converter = Converter(neighbour.file, "", lambda: function)
        return Computed(None, converter, drops=name) if function else None

    def origin(self, path: Keys, typed: Any = None) -> Keys:
        if not path:
            return path
        name = path[0]
        for computed in self.computed:
            if computed.name == name:
                inputs = self._inputs(computed)
                is_known = computed.converter.reads is not None or not inputs[1:]
                return (name,) if name in inputs else tuple(inputs[:is_known])
        if name in self.added:
            return ()
        name = next((old for old, new in self.renamed.items() if new == name), name)
        rule = self.inner().get(str(name))
        part = getattr(typed, self._attributes.get(str(name), ""), None)
        return (name, *(rule.origin(path[1:], part) if rule else path[1:]))

    def parts(self) -> Sequence[Rule]:
        return list(self.inner().values())

    def problems(self) -> Iterator[str]:
        attributes = list(self._attributes.values())
        found = [text for own in self.computed for text in own.converter.problems(attributes)]
        yield from found
        if self.lacks:
            computed = {own.name for own in self.computed}
            yield from self.lacks.problems([own for own in self.consumed if own not in computed])
        for name in () if found else self._unread():
            if not self._dropping(name):
                yield (
                    f"No converter in {self.computed[0].converter.file} reads `{name}`, so what "
                    "callers send there would be lost. Read it, or agree to that with "
                    f"`def drop_{self._attributes[name]}(source) -> None`."
                )


def _apply_at(key: Any, rule: Rule, typed: Any, json: Any) -> None:
    try:
        json[key] = rule.apply(typed, json[key])
    except Invalid as error:
        raise error.within(key) from None
