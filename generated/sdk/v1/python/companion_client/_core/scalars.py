"""Numbers and moments that keep every digit. Each SDK gets a copy."""

import re
import secrets
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Annotated, Any, Self, SupportsIndex, TypeAlias

from pydantic import GetPydanticSchema, WithJsonSchema
from pydantic_core import PydanticSerializationUnexpectedValue, core_schema

_TOO_FINE = re.compile(
    r"(?P<minute>\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:)"
    r"(?P<second>60(?:\.\d+)?|\d\d\.\d{7,})(?P<offset>[Zz]|[-+]\d\d:\d\d)"
)
_MARK = secrets.token_hex(16)
_MARKED = re.compile(rf'"{_MARK}([^"]*)"')
_is_json_text: ContextVar[bool] = ContextVar("is_json_text", default=False)


class PreciseDatetime(datetime):
    """A moment that a datetime cannot hold: finer than a microsecond, or in a leap second.

    It is written as it was read. Arithmetic and `replace` give an ordinary moment.
    """

    _second = ""

    @classmethod
    def of(cls, text: str) -> Self:
        match = _TOO_FINE.fullmatch(text)
        assert match
        nearest = (
            "59.999999" if match["second"].startswith("60") else match["second"][:9]
        )
        moment = cls.fromisoformat(
            f"{match['minute']}{nearest}{match['offset']}".upper()
        )
        moment._second = match["second"]
        return moment

    def isoformat(self, sep: str = "T", timespec: str = "auto") -> str:
        if timespec != "auto" or not self._second:
            return super().isoformat(sep, timespec)
        text = super().isoformat(sep, "seconds")
        return text[:17] + self._second + text[19:]

    def astimezone(self, tz: tzinfo | None = None) -> Self:
        moment = self.fromisoformat(datetime.isoformat(super().astimezone(tz)))
        moment._second = self._second
        return moment

    def __conform__(self, protocol: Any) -> Any:
        """sqlite3 finds its adapters by exact type, and asks any other value to adapt itself."""
        if (
            sqlite := sys.modules.get("sqlite3")
        ) and protocol is sqlite.PrepareProtocol:
            return sqlite.adapt(
                datetime.combine(self.date(), self.timetz()), protocol, None
            )
        return None

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return (*super().__reduce_ex__(protocol), vars(self))


class SpelledFloat(float):
    """A float that remembers its text, in case it lands where a Decimal is wanted."""

    text: str

    @classmethod
    def of(cls, text: str) -> int | float:
        if repr(number := float(text)) == text and abs(number) < 2**53:
            return number
        if (
            number.is_integer()
            and abs(number) >= 2**53
            and (exact := Decimal(text)) == int(exact)
        ):
            return int(exact)
        spelled = cls(text)
        spelled.text = text
        return spelled


@dataclass(slots=True)
class Wire:
    """pydantic's context for JSON that is received or sent, as against a program's own values."""

    by_name: bool = False
    """Whether a key may be a Python name as well as the API's own."""
    has_decimals: bool = False
    """Whether some were written as marked text, since pydantic's JSON has no exact number."""


def unmarked(value: Any) -> Any:
    is_marked = isinstance(value, str) and value.startswith(_MARK)
    return Decimal(value.removeprefix(_MARK)) if is_marked else value


def with_decimals_as_numbers(dump_json: Callable[[], str]) -> str:
    """As text, nothing would tell one from a string when it is read back."""
    token = _is_json_text.set(True)
    try:
        return _MARKED.sub(r"\1", dump_json())
    finally:
        _is_json_text.reset(token)


def _read_decimal(value: Any) -> Any:
    return value.text if isinstance(value, SpelledFloat) else value


def _write_decimal(
    value: Any, write: Any, info: core_schema.SerializationInfo[Any]
) -> Any:
    if type(value) in (int, float):
        return value
    text = write(value)
    if isinstance(value, Decimal) and isinstance(info.context, Wire):
        info.context.has_decimals = True
        return _MARK + text
    return _MARK + text if isinstance(value, Decimal) and _is_json_text.get() else text


def _read_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _read_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_read_numbers, value))
    if isinstance(value, float):
        return Decimal(value.text if isinstance(value, SpelledFloat) else repr(value))
    return value


def _write_numbers(value: Any, info: core_schema.SerializationInfo[Any]) -> Any:
    if isinstance(value, dict):
        return {key: _write_numbers(item, info) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_write_numbers(item, info) for item in value]
    if not isinstance(value, Decimal):
        return value
    is_exact = isinstance(info.context, Wire) or _is_json_text.get()
    if not is_exact and Decimal(repr(float(value))) == value:
        return float(
            value
        )  # Nothing would say, on reading it back, that text is a number.
    return _write_decimal(value, str, info)


def moment_text(moment: PreciseDatetime) -> str:
    return re.sub(r"\+00:00$", "Z", moment.isoformat())


def has_seconds(offset: timedelta) -> bool:
    """An offset is written in minutes, and a zone's local mean time has seconds too."""
    return bool(offset.seconds % 60 or offset.microseconds)


def _write_moment(value: Any) -> Any:
    if not isinstance(value, datetime):
        raise PydanticSerializationUnexpectedValue("Expected `datetime`")
    if (offset := value.utcoffset()) and has_seconds(offset):
        value = value.astimezone(UTC)
    return moment_text(value) if isinstance(value, PreciseDatetime) else value


_DECIMAL = core_schema.no_info_before_validator_function(
    _read_decimal,
    core_schema.decimal_schema(),
    serialization=core_schema.wrap_serializer_function_ser_schema(
        _write_decimal,
        schema=core_schema.decimal_schema(),
        info_arg=True,
        when_used="json",
    ),
)
_ANYTHING = core_schema.no_info_after_validator_function(
    _read_numbers,
    core_schema.any_schema(),
    serialization=core_schema.plain_serializer_function_ser_schema(
        _write_numbers, info_arg=True, when_used="json"
    ),
)
# An ordinary moment is read without a call into Python.
_MOMENT = core_schema.union_schema(
    [
        core_schema.no_info_after_validator_function(
            PreciseDatetime.of,
            core_schema.str_schema(pattern=f"^{_TOO_FINE.pattern}$", strict=True),
        ),
        core_schema.datetime_schema(),
    ],
    mode="left_to_right",
    custom_error_type="datetime_type",
    serialization=core_schema.plain_serializer_function_ser_schema(
        _write_moment, when_used="json"
    ),
)


def is_moment(schema: Any) -> bool:
    return bool(schema.get("choices") == _MOMENT["choices"])


class ExactNumbers:
    @staticmethod
    def __get_pydantic_core_schema__(*_: Any) -> core_schema.CoreSchema:
        return _ANYTHING.copy()


ExactDecimal: TypeAlias = Annotated[
    Decimal, GetPydanticSchema(lambda *_: _DECIMAL.copy())
]
"""A Decimal that is a number on the wire."""

ExactAny: TypeAlias = Annotated[Any, ExactNumbers]
"""Any JSON, with a Decimal for each number that is no int, since its schema has some."""

ExactDatetime: TypeAlias = Annotated[
    datetime,
    GetPydanticSchema(lambda *_: _MOMENT.copy()),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
"""A datetime, which is a `PreciseDatetime` where it has to be."""
