"""A method's arguments as the parts of a request. Every attempt sends the same ones."""

import re
from collections.abc import Mapping
from copy import copy
from typing import Any, TypeVar
from uuid import uuid4

from .ambiguities import Place, check_parameter, without_nulls
from .bodies import body_value, chosen_body, encoded, fill_ids, form_text
from .declarations import Body, Operation, Options, Parameter
from .discreet import discreet
from .files import Upload
from .models import ABSENT
from .paths import VARIABLE, leaves_its_folder
from .styles import as_pairs, as_text, escaped
from .values import plain, typed

T = TypeVar("T")
_COOKIE_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Call:
    def __init__(self, operation: Operation, arguments: Mapping[str, Any]) -> None:
        self.operation = operation
        self.options: Options = arguments["options"]
        ignored = [name for body in operation.bodies for name in body.read_only]
        if (
            unknown := self.options.keys()
            - Options.__annotations__.keys()
            - set(ignored)
        ):
            raise TypeError(f"{operation.name}() has no argument {min(unknown)!r}.")
        self.is_stream = bool(
            operation.stream and arguments.get("stream", not operation.results)
        )
        self.lines = (
            operation.lines if operation.lines and arguments["stream"] else None
        )
        self.is_download = bool(self.lines)
        """Whether the body of a success is left unread."""
        self.is_repeatable = operation.idempotent
        self.link: str | None = None
        """A next page's address, which is asked for in place of the path and the query."""
        self.is_same_origin = True
        """False once a link has led to another origin."""
        accept = self.lines.media_type if self.lines else operation.accept
        self.headers = {"accept": "text/event-stream" if self.is_stream else accept}
        self.query: list[tuple[str, str]] = []
        self.cookies: list[tuple[str, str]] = []
        self.content: bytes | Upload | None = None
        self._body: Body | None = None
        self._body_value: Any = ABSENT
        self.values: dict[str, Any] = {}
        """The parameters that were given, by name, but for `Last-Event-ID`."""
        self._variables: dict[str, str] = {}
        for parameter in operation.parameters:
            self._add(parameter, arguments[parameter.argument])
        self.path = self._filled_path()
        selector = operation.path.partition("?")[2]
        for name, _, text in (
            pair.partition("=") for pair in selector.split("&") if pair
        ):
            self.set_query(name, text)
        for name, value in self.options.get("extra_query", {}).items():
            self.set_query(name, value)
        streaming = operation.stream if self.is_stream else operation.lines
        switch, flag = (
            streaming and streaming.switch,
            bool(self.is_stream or self.lines),
        )
        if switch == "query":
            self.set_query("stream", flag)
        self._add_body(arguments, {"stream": flag} if switch == "body" else {})
        self.headers |= {
            k.lower(): v for k, v in self.options.get("extra_headers", {}).items()
        }
        if operation.id_header:
            self.headers.setdefault(operation.id_header.lower(), str(uuid4()))
            self.is_repeatable = True
        paged = operation.paging.argument if operation.paging else ()
        self.position = self._value_at(*paged) if paged else None
        """The value of the argument that says which page is wanted."""

    @property
    def is_spent(self) -> bool:
        """Whether some of its content has been read, and cannot be read again."""
        return isinstance(self.content, Upload) and self.content.is_spent

    def discreetly(self, result: T) -> T:
        """A dict or a list that does not print its secrets. A model hides its own."""
        return discreet(result) if self.operation.holds_a_secret else result

    def _value_at(self, location: str, name: str) -> Any:
        if location == "body":
            return (
                self._body_value.get(name)
                if isinstance(self._body_value, dict)
                else None
            )
        if location == "header":
            return self.headers.get(name.lower())
        return self.options.get("extra_query", {}).get(name, self.values.get(name))

    def at(self, position: Any) -> "Call":
        """The same call for another page. It is a new request, so it has new idempotency ids.

        It starts from what was sent, since the caller's arguments may be used up or changed.
        """
        operation, call = self.operation, copy(self)
        location, name = operation.paging.argument if operation.paging else ()
        call.position, call.headers, call.values = (
            position,
            dict(self.headers),
            dict(self.values),
        )
        call._variables = dict(self._variables)
        replaced = (location, escaped(name))
        call.query = [pair for pair in self.query if ("query", pair[0]) != replaced]
        call.cookies = [
            pair for pair in self.cookies if ("cookie", pair[0]) != replaced
        ]
        for parameter in operation.parameters:
            if (parameter.location, parameter.name) == (location, name):
                call._add(parameter, position)
        call.path = call._filled_path()
        if location == "body":
            call._encode(
                {**plain(self._body_value or {}), name: position}, has_new_ids=True
            )
        elif operation.id_field:
            call._encode(
                plain(self._body_value) if self.content else ABSENT, has_new_ids=True
            )
        if operation.id_header:
            call.headers[operation.id_header.lower()] = str(uuid4())
        return call

    def following(self, link: str) -> "Call":
        """A GET of the link, with this call's headers and options."""
        call = copy(self)
        call.link, call.content, call.is_repeatable = link, None, True
        dropped = ("content-type", (self.operation.id_header or "").lower())
        call.headers = {
            name: text for name, text in self.headers.items() if name not in dropped
        }
        return call

    def set_query(self, name: str, value: Any) -> None:
        self.query = [pair for pair in self.query if pair[0] != escaped(name)]
        self.query += (
            as_pairs(name, plain(value), "form", True) if value is not None else ()
        )

    def _add(self, parameter: Parameter, value: Any) -> None:
        _, location, name, style, explode, python_type, encodings, places = parameter
        if value is None:
            return
        value = plain(typed(value, python_type, by_name=True) if python_type else value)
        value = without_nulls(value, Place(places, name), encodings, style)
        check_parameter(parameter, value)
        if name.lower() != "last-event-id":
            self.values[name] = value
        match location:
            case "path":
                self._variables[name] = as_text(name, value, style, explode, escaped)
                if style == "label" and self._variables[name] in (".", ".."):
                    raise ValueError(
                        f"No URL can hold {value!r} as the label {name!r}."
                    )
            case "header":
                self.headers[name.lower()] = as_text(name, value, style, explode, str)
            case "query":
                self.query += as_pairs(name, value, style, explode)
            case "cookie":
                escape = _cookie_safe if style == "cookie" else escaped
                pairs = list(as_pairs(name, value, style, explode, escape))
                if not all(_COOKIE_NAME.fullmatch(key) for key, _ in pairs):
                    raise ValueError(f"A key of {name!r} cannot be a cookie's name.")
                self.cookies += pairs
            case _ if isinstance(value, dict) and style != "json":
                self.query.append((form_text(value, encodings), ""))
            case _:
                self.query.append((as_text(name, value, style, explode, escaped), ""))

    @property
    def query_string(self) -> str:
        is_whole = "querystring" in (
            parameter.location for parameter in self.operation.parameters
        )
        return "&".join(
            key if is_whole and not text else f"{key}={text}"
            for key, text in self.query
        )

    def _filled_path(self) -> str:
        template = self.operation.path.partition("?")[0]
        return (
            "/".join(map(self._segment, template.split("/")))
            if "{" in template
            else template
        )

    def _segment(self, template: str) -> str:
        def filled(variable: re.Match[str]) -> str:
            name = variable[1].removeprefix("+")
            if not (text := self._variables.get(name)):
                raise ValueError(f"{self.operation.name}() needs a value for {name!r}.")
            if name != variable[1] and leaves_its_folder(
                text := text.replace("%2F", "/")
            ):
                raise ValueError(
                    f"{name!r} cannot start with a slash, or have . or .. as a segment."
                )
            return text

        segment = VARIABLE.sub(filled, template)
        return segment.replace(".", "%2E") if segment in (".", "..") else segment

    def _add_body(self, arguments: Mapping[str, Any], extra: Mapping[str, Any]) -> None:
        operation, content_type = self.operation, self.options.get("content_type")
        body = (
            chosen_body(operation, arguments, content_type)
            if operation.bodies
            else None
        )
        value = body_value(body, arguments) if body else ABSENT
        if extra := {**extra, **self.options.get("extra_body", {})}:
            if not (body and (value is ABSENT or isinstance(value, dict))):
                raise TypeError(
                    f"{self.operation.name}() sends no object to add extra_body to."
                )
            value = (value or {}) | plain(extra)
        self._body = body
        self._encode(value, has_new_ids=False)

    def _encode(self, value: Any, *, has_new_ids: bool) -> None:
        if not self._body or value is ABSENT:
            return
        if self.operation.id_field:
            self.is_repeatable |= fill_ids(
                value, self.operation.id_field, anew=has_new_ids
            )
        self._body_value = value
        label, self.content = encoded(self._body, value, self.options)
        # On a later page, one of the caller's `extra_headers` stays, but not an old boundary.
        if self._body.kind == "multipart" or "content-type" not in self.headers:
            self.headers["content-type"] = label


def _cookie_safe(text: str) -> str:
    if ";" in text or text != text.strip() or text.startswith('"'):
        raise ValueError(
            "A cookie that is sent unescaped cannot hold a semicolon, start with a quote, "
            "or have spaces around it."
        )
    return text
