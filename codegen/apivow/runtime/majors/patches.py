"""Runs a converter on a PATCH, where what was not sent has a value that is not known."""

from collections.abc import Callable
from functools import partial, partialmethod
from typing import Any

from apivow.runtime.errors import BrokenContract, Invalid
from apivow.runtime.steps import Keys
from apivow.runtime.values.lazy import wire_names
from apivow.runtime.values.models import ABSENT, ApiModel


def patched(
    function: Callable[[Any], Any],
    typed: ApiModel,
    json: dict[str, Any],
    *,
    cause: str | None,
    required: bool,
    nullable: bool,
) -> Any:
    """`cause` is the sent property that calls for the function, if one is known to."""
    reads, result, error = _Reads(), None, None
    try:
        result = function(_Watched(typed, json, (), reads))
    except Exception as raised:  # noqa: BLE001
        error = raised
    if reads.unseen:
        raise BrokenContract(
            f"The converter `{function.__name__}` uses `{reads.unseen}` on a PATCH, which would "
            "let it overwrite what was not sent. Read attributes instead."
        )
    if not (cause or required or reads.sent):
        return ABSENT
    if not reads.unsent:
        if error:
            raise error
        if (result is None and not nullable) or _omits_a_property(result):
            raise _removal(reads.sent)
        return result
    if cause and not reads.sent and all(path[1:] for path in reads.unsent):
        return ABSENT  # It reads within an object, and nothing that was sent there.
    sent = Invalid("", *reads.sent[0][0]).field() if reads.sent else cause
    reason = "it is required" + (f" when `{sent}` is sent" if sent else "")
    raise Invalid(reason, *reads.unsent[0], keyword="dependentRequired")


def _removal(sent: list[tuple[Keys, Any]]) -> Invalid:
    """To leave the property out instead would keep its old value beside the new ones."""
    if null := next((path for path, value in sent if value is None), None):
        return Invalid("it cannot be removed", *null)
    reason = "it would remove a property that must stay"
    return Invalid(reason, *(sent[0][0] if sent else ()))


def _omits_a_property(result: Any) -> bool:
    """Whether a model was given None for a property that cannot be null."""
    if not isinstance(result, ApiModel):
        return False
    fields = result.__class__.model_fields
    given = (
        (getattr(result, name), fields[name].exclude_if)
        for name in result.model_fields_set & fields.keys()
    )
    return any(
        is_absent(None) if value is None and is_absent else _omits_a_property(value)
        for value, is_absent in given
    )


class _Reads:
    def __init__(self) -> None:
        self.sent: list[tuple[Keys, Any]] = []
        self.unsent: list[Keys] = []
        self.unseen: str | None = None
        """What took a value with unsent properties out of sight."""


class _Watched:
    """Stands for a model, and notes which of its properties are read."""

    # So that `vars` has to ask for the model's `__dict__`.
    __slots__ = ("__json", "__model", "__path", "__reads")

    def __init__(self, model: ApiModel, json: dict[str, Any], path: Keys, reads: _Reads) -> None:
        self.__model, self.__json, self.__path, self.__reads = model, json, path, reads

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` still tells the members of a union apart."""
        return self.__model.__class__

    def __getattr__(self, attribute: str) -> Any:
        value, name = getattr(self.__model, attribute), wire_names(self.__class__).get(attribute)
        path = (*self.__path, name) if name else self.__path
        if attribute == "__dict__":
            self.__lose_sight(attribute)
        elif getattr(value, "__self__", None) is self.__model:
            value = partial(self.__call, attribute)
        if name and name not in self.__json:
            self.__reads.unsent.append(path)
        elif name and isinstance(value, ApiModel):
            return _Watched(value, self.__json[name], path, self.__reads)
        elif path:
            self.__reads.sent.append((path, value))
        return value

    def __call(self, method: str, /, *arguments: Any, **options: Any) -> Any:
        """With `exclude_unset`, the converter itself answers for what is absent."""
        if not options.get("exclude_unset"):
            self.__lose_sight(method)
        return getattr(self.__model, method)(*arguments, **options)

    def __lose_sight(self, cause: str) -> None:
        if not _is_whole(self.__model, self.__json):
            self.__reads.unseen = cause

    # Python looks for these on the class, and never asks `__getattr__`.
    __copy__: Any = partialmethod(__call, "__copy__")
    __eq__: Any = partialmethod(__call, "__eq__")
    __iter__: Any = partialmethod(__call, "__iter__")
    __repr__: Any = partialmethod(__call, "__repr__")
    __str__: Any = partialmethod(__call, "__str__")


def _is_whole(model: ApiModel, json: dict[str, Any]) -> bool:
    """Whether every property was sent, at any depth."""
    values = ((name, getattr(model, own)) for own, name in wire_names(model.__class__).items())
    return all(
        name in json and (not isinstance(value, ApiModel) or _is_whole(value, json[name]))
        for name, value in values
    )
