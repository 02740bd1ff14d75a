"""Runs a converter on a PATCH, where what was not sent has a value that is not known."""

from collections.abc import Callable
from typing import Any

from apivow.runtime.errors import Invalid
from apivow.runtime.steps import Keys
from apivow.runtime.values.lazy import wire_names
from apivow.runtime.values.models import ABSENT, ApiModel


def patched(
    function: Callable[[Any], Any],
    typed: ApiModel,
    json: dict[str, Any],
    *,
    cause: str | None,
    nullable: bool,
) -> Any:
    """`cause` is the sent property that calls for the function. None if it must always run."""
    reads = _Reads()
    try:
        result = function(_Watched(typed, json, (), reads))
    except Exception:
        if not reads.unsent:
            raise
    else:
        if not reads.unsent:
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
        return Invalid("it cannot be removed in this version of the API", *null)
    reason = "it would remove a property that the server's own version cannot remove"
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


class _Watched:
    """Stands for a model, and notes which of its properties are read."""

    def __init__(self, model: ApiModel, json: dict[str, Any], path: Keys, reads: _Reads) -> None:
        self.__model, self.__json, self.__path, self.__reads = model, json, path, reads

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` still tells the members of a union apart."""
        return self.__model.__class__

    def __getattr__(self, attribute: str) -> Any:
        value, name = getattr(self.__model, attribute), wire_names(self.__class__).get(attribute)
        path = (*self.__path, name) if name else self.__path
        if name and name not in self.__json:
            self.__reads.unsent.append(path)
        elif name and isinstance(value, ApiModel):
            return _Watched(value, self.__json[name], path, self.__reads)
        elif path:
            self.__reads.sent.append((path, value))
        return value
