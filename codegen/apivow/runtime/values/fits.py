"""How much of a JSON value a Python type would lose, worked out without building anything."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cache, cached_property
from itertools import chain, repeat
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel
from typing_extensions import TypeAliasType

from apivow.runtime.values.lazy import alias_value, completed, is_model, wire_names
from apivow.runtime.values.models import Absent, PrefixItems, UploadedFile
from apivow.runtime.values.scalars import ExactNumbers

MISFIT = math.inf
_UNTYPED = 2**-30
"""The loss of a value that is kept without its type. A value that is dropped counts as 1."""
_DOUBTFUL = 2**-20
"""That of a model that takes a value only if its `readOnly` keys are ignored."""
_Ranking: TypeAlias = list[tuple[float, int]]
"""The least loss and the index of each member that may fit, the most promising first."""
_CONTAINERS = frozenset({dict, list})
_SPELLINGS = {
    date: re.compile(r"\d{4}-\d\d-\d\d"),
    datetime: re.compile(r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[-+]\d\d:\d\d)"),
    UUID: re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"),
}


@dataclass(slots=True)
class Choices:
    """What has been worked out while one value is built, so that nothing is worked out twice."""

    accepts: Callable[[type, Any], bool] = lambda model, value: True
    """Whether a model's own schema accepts a value."""
    as_sent: Callable[[Any], Any] = lambda value: value
    """An object with the keys that have been taken out of it, such as a `readOnly` tag."""
    doubts: Callable[[type, Any], bool] | None = None
    """Whether a model accepts a value only if its `readOnly` keys are ignored."""
    by_name: bool = False
    """Whether a key may be a field's Python name, as in a program's own dict."""
    # Keyed by identity. Each entry holds its value, so that no id is used again.
    members: dict[tuple[int, int], tuple[int, float, Any]] = field(default_factory=dict)
    sizes: dict[int, tuple[int, Any]] = field(default_factory=dict)
    rankings: dict[tuple[Any, ...], _Ranking] = field(default_factory=dict)
    unweighed: list[tuple[float, dict[str, Any]]] = field(default_factory=list)
    """The objects that only one model could take, each with the loss of its own keys."""

    def may_have_dropped(self) -> bool:
        """Whether the chosen member of any union may have no room for some key."""
        return any(loss >= 1 for _, loss, _ in self.members.values()) or any(
            loss >= 1 or not _CONTAINERS.isdisjoint(map(type, value.values()))
            for loss, value in self.unweighed
        )

    def size(self, value: Any) -> int:
        if not isinstance(value, dict | list):
            return 1
        if id(value) not in self.sizes:
            inner = value.values() if isinstance(value, dict) else value
            self.sizes[id(value)] = (1 + sum(map(self.size, inner)), value)
        return self.sizes[id(value)][0]


def is_whole(number: float | Decimal) -> bool:
    """Without making an int, which is slow for a large exponent."""
    if isinstance(number, Decimal):
        return number == number.to_integral_value()
    return isinstance(number, int) or number.is_integer()


class Fit:
    """Of `Any`. Each subclass is for another kind of type."""

    plain: frozenset[type] = frozenset({str, int, float, bool, NoneType})
    """Values of these types are taken as they are."""

    def loss(self, value: Any, choices: Choices) -> float:
        return _UNTYPED

    def least_loss(self, value: Any) -> float:
        """A lower bound, which goes by nothing but the value's type and keys."""
        return 0

    def parts(self, value: Any) -> Iterable[Fit]:
        """The fit of each of a list's items, or of each of a dict's values."""
        return repeat(_ANY)

    @property
    def required(self) -> frozenset[str]:
        """The keys without which an object cannot fit."""
        return frozenset()

    def declares(self, key: str) -> bool:
        return False

    def chosen(self, value: Any, choices: Choices) -> Fit:
        """What it comes down to for this value, past any unions."""
        return self


_ANY = Fit()


class ScalarFit(Fit):
    def __init__(self, annotation: Any) -> None:
        self.type = annotation
        self.plain = frozenset({annotation})

    def loss(self, value: Any, choices: Choices) -> float:
        if isinstance(value, str):
            spelling = _SPELLINGS.get(self.type)
            fits = self.type in (str, UploadedFile) or bool(spelling and spelling.fullmatch(value))
        elif type(value) in (int, float, Decimal):
            return self._number_loss(value)
        else:
            fits = type(value) is self.type
        return 0 if fits else MISFIT

    def _number_loss(self, number: float | Decimal) -> float:
        if self.type in (Decimal, type(number)):
            return 0
        if self.type is int:
            return _UNTYPED if is_whole(number) else MISFIT
        if self.type is float:
            is_kept = isinstance(number, Decimal) and Decimal(repr(float(number))) == number
            return _UNTYPED * (0.5 if is_kept else 2)
        return MISFIT

    def least_loss(self, value: Any) -> float:
        return MISFIT if isinstance(value, dict | list) else 0


class _ExactFit(ScalarFit):
    """Of `ExactAny`."""

    def __init__(self) -> None:
        self.type, self.plain = Decimal, Fit.plain

    loss, least_loss = Fit.loss, Fit.least_loss

    def parts(self, value: Any) -> Iterable[Fit]:
        return repeat(self)


class _LiteralFit(ScalarFit):
    def __init__(self, values: tuple[Any, ...]) -> None:
        self.type, self.plain = int, frozenset()
        self._values = {(value, isinstance(value, bool)) for value in values}

    def loss(self, value: Any, choices: Choices) -> float:
        if not isinstance(value, Hashable):
            return MISFIT
        return 0 if (value, isinstance(value, bool)) in self._values else MISFIT


class _ContainerFit(Fit):
    plain = frozenset()

    def __init__(self, kind: type, rest: Fit, first: Iterable[Fit] = ()) -> None:
        self._kind, self._rest, self._first = kind, rest, list(first)

    def least_loss(self, value: Any) -> float:
        return MISFIT if not isinstance(value, self._kind) else _UNTYPED * (self._kind is dict)

    def parts(self, value: Any) -> Iterable[Fit]:
        return chain(self._first, repeat(self._rest))

    def loss(self, value: Any, choices: Choices) -> float:
        total = self.least_loss(value)
        if total == MISFIT:
            return MISFIT
        if self._kind is dict:
            total += _UNTYPED * len(value)
        items = value.values() if self._kind is dict else value
        for fit, item in zip(self.parts(value), items, strict=False):
            if type(item) not in fit.plain and (total := total + fit.loss(item, choices)) == MISFIT:
                break
        return total


class _ModelFit(Fit):
    plain = frozenset()

    def __init__(self, model: type[BaseModel]) -> None:
        self._model = model
        self._is_open = model.model_config.get("extra") == "allow"

    @cached_property
    def _fields(self) -> dict[str, Fit]:
        names = wire_names(self._model)
        return {
            names[name]: _annotated(info.annotation, info.metadata)
            for name, info in completed(self._model).model_fields.items()
        }

    @cached_property
    def required(self) -> frozenset[str]:
        fields = zip(self._fields, self._model.model_fields.values(), strict=True)
        return frozenset(name for name, info in fields if info.is_required())

    @cached_property
    def _null_losses(self) -> dict[str, float]:
        """Of the fields in which None means absent."""
        fields = zip(self._fields.items(), self._model.model_fields.values(), strict=True)
        return {
            name: 1 if isinstance(fit, _OptionalFit) else MISFIT
            for (name, fit), info in fields
            if info.exclude_if and info.exclude_if(None)
        }

    def least_loss(self, value: Any) -> float:
        if not isinstance(value, dict) or not value.keys() >= self.required:
            return MISFIT
        return len(value.keys() - self._fields.keys()) * (_UNTYPED if self._is_open else 1)

    def declares(self, key: str) -> bool:
        return key in self._fields

    def parts(self, value: Any) -> Iterable[Fit]:
        if not isinstance(value, dict):
            return super().parts(value)
        is_typed = "__pydantic_extra__" in self._model.__annotations__
        further = _ExactFit() if is_typed else _ANY
        return (self._fields.get(key, further) for key in value)

    def loss(self, value: Any, choices: Choices) -> float:
        if choices.by_name and isinstance(value, dict):
            names = wire_names(self._model)
            value = {names.get(key, key): item for key, item in value.items()}
        if not isinstance(value, dict) or not value.keys() >= self.required:
            return 0 if isinstance(value, self._model) else MISFIT
        if not choices.accepts(self._model, value):
            return MISFIT
        total = _DOUBTFUL if choices.doubts and choices.doubts(self._model, value) else 0.0
        fields = self._fields
        for key, item in value.items():
            if (fit := fields.get(key)) is None:
                total += choices.size(item) * (_UNTYPED if self._is_open else 1)
            elif item is None and key in self._null_losses:
                total += self._null_losses[key]
            elif type(item) not in fit.plain:
                total += fit.loss(item, choices)
        return total


class UnionFit(Fit):
    def __init__(self, members: Iterable[Any]) -> None:
        self._members = [fit_of(member) for member in members]
        self.plain = frozenset().union(*(member.plain for member in self._members))

    def loss(self, value: Any, choices: Choices) -> float:
        return self.best(value, choices)[1]

    def chosen(self, value: Any, choices: Choices) -> Fit:
        return self._members[self.best(value, choices)[0]].chosen(value, choices)

    @cached_property
    def _by_required_key(self) -> dict[str | None, dict[int, Fit]]:
        """Each member under the rarest key that it requires. The first is the last resort."""
        counts = Counter(key for member in self._members for key in member.required)
        found: dict[str | None, dict[int, Fit]] = {None: {0: self._members[0]}}
        for index, member in enumerate(self._members):
            rarest = min(member.required, key=counts.__getitem__, default=None)
            found.setdefault(rarest, {})[index] = member
        return found

    def _candidates(self, value: Any) -> dict[int, Fit]:
        if type(value) is not dict:
            return dict(enumerate(self._members))
        groups = filter(None, map(self._by_required_key.get, (None, *value)))
        return {index: member for group in groups for index, member in group.items()}

    def _ranking(self, value: Any, choices: Choices) -> _Ranking:
        """Never empty: where no member can fit, one of them has to give the error."""
        kind = type(value)
        outline = (self, *value) if kind is dict else (self, kind)
        if not (ranking := choices.rankings.get(outline)):
            first, *rest = sorted(
                (-1 if kind in member.plain else member.least_loss(value), index)
                for index, member in self._candidates(value).items()
            )
            ranking = choices.rankings[outline] = [first, *(own for own in rest if own[0] < MISFIT)]
        return ranking

    def lossless(self, value: Any, indexes: Iterable[int]) -> int | None:
        """One of these members that keeps all of a program's value, if another would drop keys."""
        choices = Choices(by_name=True)
        losses = [member.loss(value, choices) for member in self._members]
        best = min(indexes, key=losses.__getitem__)
        return best if losses[best] < 1 and any(1 <= loss < MISFIT for loss in losses) else None

    def index(self, value: Any, choices: Choices) -> int:
        """As `best`, without weighing a model that has no rival for these keys."""
        ranking = self._ranking(value, choices)
        bound, index = ranking[0]
        if len(ranking) == 1 and type(value) is dict and type(self._members[index]) is _ModelFit:
            choices.unweighed.append((bound, value))
            return index
        return self.best(value, choices, ranking)[0]

    def best(
        self, value: Any, choices: Choices, ranking: _Ranking | None = None
    ) -> tuple[int, float, Any]:
        """The index of the member that loses least, and its loss."""
        place = (id(self), id(value))
        if known := choices.members.get(place):
            return known
        ranking = ranking or self._ranking(value, choices)
        best, least = ranking[0][1], MISFIT
        for bound, index in ranking:
            if bound >= least:
                break
            if (loss := 0 if bound < 0 else self._members[index].loss(value, choices)) < least:
                best, least = index, loss
        known = (best, least, value)
        if type(value) in _CONTAINERS:
            choices.members[place] = known
        return known


@dataclass(frozen=True, eq=False)
class Tags:
    """The members of a union, by the value of one property."""

    property: str
    members: Mapping[str, Any]
    default: Any = None
    """For an object with another tag, or none."""

    def tag_of(self, value: Any) -> str | None:
        tag = value.get(self.property) if isinstance(value, dict) else None
        return tag if isinstance(tag, str) and tag in self.members else None


class _IndirectFit(Fit):
    """Of a tagged union or a recursive alias."""

    plain = frozenset()

    def __init__(self, target: Callable[[Any], Fit]) -> None:
        self._target = target

    def loss(self, value: Any, choices: Choices) -> float:
        fit = self._target(value)
        return 0 if type(value) in fit.plain else fit.loss(value, choices)

    def chosen(self, value: Any, choices: Choices) -> Fit:
        return self._target(value).chosen(value, choices)


class MayMisfit:
    """Marks a field whose key only some branches of an `anyOf` declare."""


class _OptionalFit(_IndirectFit):
    def loss(self, value: Any, choices: Choices) -> float:
        return min(super().loss(value, choices), choices.size(value))


def fit_of(annotation: Any) -> Fit:
    return _fit_of(annotation, get_args(annotation))


@cache
def _fit_of(annotation: Any, arguments: tuple[Any, ...]) -> Fit:
    """`arguments` keeps `A | B` apart from `B | A`, which Python takes for equal."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:])
    if origin in (Union, UnionType):
        return UnionFit(arguments)
    if origin is Literal:
        return _LiteralFit(arguments)
    if origin in (list, dict):
        return _ContainerFit(origin, fit_of(arguments[-1]))
    if isinstance(annotation, TypeAliasType):
        target = cache(lambda: fit_of(alias_value(annotation)))
        return _IndirectFit(lambda _: target())
    if is_model(annotation):
        return _ModelFit(annotation)
    scalar = NoneType if annotation is None else annotation
    is_scalar = scalar in (*_ANY.plain, *_SPELLINGS, Decimal, UploadedFile, Absent)
    return ScalarFit(scalar) if is_scalar else _ANY


def _annotated(annotation: Any, metadata: Iterable[Any]) -> Fit:
    fit = fit_of(annotation)
    for marker in metadata:
        if isinstance(marker, Tags):
            fit = _tagged(annotation, marker)
        elif marker is ExactNumbers:
            fit = _ExactFit()
        elif isinstance(marker, PrefixItems):
            fit = _ContainerFit(list, fit_of(marker.rest), map(fit_of, marker.prefix))
    may_misfit = any(isinstance(m, type) and issubclass(m, MayMisfit) for m in metadata)
    return _OptionalFit(lambda _: fit) if may_misfit else fit


@cache
def _tagged(union: Any, tags: Tags) -> Fit:
    fits: dict[str | None, Fit] = {tag: fit_of(member) for tag, member in tags.members.items()}
    fits[None] = fit_of(union)
    default = fits[None] if tags.default is None else fit_of(tags.default)

    def target(value: Any) -> Fit:
        tag = tags.tag_of(value)
        return default if tag is None and isinstance(value, dict) else fits[tag]

    return _IndirectFit(target)
