"""Request parameters, from every location."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from apivow.common.settings import Settings
from apivow.runtime.declarations import Major, Parameter
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.coercion import Coercer
from apivow.runtime.requests.forms import form_fields
from apivow.runtime.requests.request import Request
from apivow.runtime.requests.styles import Fields, from_text, percent_decoded
from apivow.runtime.values.codecs import SchemaRegistry


def parameter_readers(
    parameters: Iterable[Parameter], major: Major, registry: SchemaRegistry, settings: Settings
) -> Iterator["ParameterReader"]:
    claimed: defaultdict[str, set[str]] = defaultdict(set)
    for scheme in major.schemes.values():
        claimed[scheme.location].add(scheme.key)
    for parameter in parameters:
        is_plain = parameter.style == "form" and parameter.location in ("path", "query")
        kind = _ScalarReader if is_plain and parameter.type in (str, int, bool) else ParameterReader
        yield kind(parameter, registry, claimed[parameter.location], settings.max_nesting)


class ParameterReader:
    def __init__(
        self, parameter: Parameter, registry: SchemaRegistry, claimed: set[str], max_nesting: int
    ) -> None:
        """`claimed` gathers the keys in this location that a free-form object must leave alone."""
        self._parameter = parameter
        self._claimed = claimed
        self._codec = registry.codec(parameter)
        self._coercer = Coercer([registry.definitions[parameter.schema]], registry, max_nesting)
        is_spread = parameter.explode and parameter.style == "form" and self._coercer.is_object
        claimed |= self._coercer.properties if is_spread else {parameter.name}

    def read_into(self, values: dict[str, Any], req: Request, captures: Mapping[str, str]) -> None:
        parameter = self._parameter
        try:
            if (sent := self._sent(req, captures)) is not None:
                values[parameter.attribute] = self._coercer.decode(sent, self._codec)
            else:
                self._default_into(values)
        except Invalid as error:
            raise error.bad_request(f"{parameter.location} parameter", parameter.name) from None

    def take_into(self, values: dict[str, Any], given: Mapping[tuple[str, str], Any]) -> None:
        parameter = self._parameter
        try:
            if (key := (parameter.location, parameter.name)) not in given:
                self._default_into(values)
            elif parameter.location == "path" and given[key] == "":
                raise Invalid("it is empty")
            else:
                values[parameter.attribute] = self._codec.decode(given[key])
        except Invalid as error:
            raise error.bad_request("argument", parameter.name) from None

    def _default_into(self, values: dict[str, Any]) -> None:
        if self._parameter.required:
            raise Invalid("it is required")
        if self._parameter.default is not None:
            values[self._parameter.attribute] = self._codec.build(self._parameter.default)

    def _sent(self, req: Request, captures: Mapping[str, str]) -> Any:
        name, style, explode = self._parameter.name, self._parameter.style, self._parameter.explode
        coercer = self._coercer
        match self._parameter.location:
            case "path":
                return from_text(captures[name], name, style, explode, coercer, percent_decoded)
            case "query":
                return self._among(req.query_fields)
            case "cookie":
                fields = req.cookie_fields
                return self._among(Fields(fields.values, str) if style == "cookie" else fields)
            case "header":
                if (text := req.get_header(name)) is None:
                    return None
                return from_text(text, name, style, explode, coercer, str.strip)
            case "querystring":
                if not req.query_string:
                    return None
                if coercer.is_object and style != "json":
                    return form_fields(req.query_fields, coercer, {})
                return from_text(req.query_string, name, style, False, coercer, percent_decoded)

    def _among(self, fields: Fields) -> Any:
        name, style, explode = self._parameter.name, self._parameter.style, self._parameter.explode
        if style == "deepObject":
            if tree := fields.bracketed(name, self._claimed, self._coercer.max_nesting):
                return tree
        elif explode and self._coercer.is_object and style != "json":
            members = fields.exploded(self._coercer, self._claimed)
            return members if members or self._parameter.required else None
        sent = fields.take(name, style, explode, self._coercer)
        if sent is None and explode and style == "form" and self._coercer.properties:
            return fields.exploded(self._coercer, self._claimed) or None
        return sent


class _ScalarReader(ParameterReader):
    """A short cut for the commonest case: one valid value with no escapes in it."""

    def read_into(self, values: dict[str, Any], req: Request, captures: Mapping[str, str]) -> None:
        parameter = self._parameter
        is_in_path = parameter.location == "path"
        text = (captures if is_in_path else req.params).get(parameter.name)
        if isinstance(text, str) and "%" not in (text if is_in_path else req.query_string):
            value = self._coercer.scalar(text)
            if type(value) is parameter.type and self._codec.is_valid(value):
                values[parameter.attribute] = value
                return
        super().read_into(values, req, captures)
