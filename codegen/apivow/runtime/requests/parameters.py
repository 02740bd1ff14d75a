"""Request parameters, from every location."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from apivow.common.paths import leaves_its_folder
from apivow.common.settings import Settings
from apivow.common.styles import is_spread, piece_of
from apivow.runtime.declarations import Major, Parameter
from apivow.runtime.errors import Invalid
from apivow.runtime.requests.coercion import Coercer
from apivow.runtime.requests.escapes import percent_decoded
from apivow.runtime.requests.fields import Fields, is_member_key, stem_of
from apivow.runtime.requests.forms import Form
from apivow.runtime.requests.request import Request
from apivow.runtime.requests.styles import from_fields, from_text
from apivow.runtime.values.codecs import SchemaRegistry

_UNDECODABLE = "\N{REPLACEMENT CHARACTER}"
"""What Falcon makes of escapes that are not UTF-8, which must be refused."""


def parameter_readers(
    parameters: Iterable[Parameter], major: Major, registry: SchemaRegistry, settings: Settings
) -> Iterator["ParameterReader"]:
    claimed: defaultdict[str, set[str]] = defaultdict(set)
    for scheme in major.schemes.values():
        claimed[scheme.location].add(scheme.key)
    for parameter in parameters:
        yield ParameterReader(
            parameter, registry, claimed[parameter.location], settings.max_nesting
        )


class ParameterReader:
    def __init__(
        self, parameter: Parameter, registry: SchemaRegistry, claimed: set[str], max_nesting: int
    ) -> None:
        """`claimed` gathers the keys in this location that a free-form object must leave alone."""
        self._parameter = parameter
        self.attribute = parameter.attribute
        self._claimed = claimed
        self._codec = registry.codec(parameter)
        self._coercer = Coercer(parameter, registry, max_nesting)
        self._outline = outline = self._coercer.outline
        self._form = Form(self._coercer, parameter.encodings)
        self._is_spread = (
            is_spread(parameter.style, parameter.explode) and "object" in outline.types
        )
        claimed |= {parameter.name, *(outline.properties if self._is_spread else ())}
        is_plain = parameter.style == "form" and parameter.location in ("path", "query", "header")
        is_plain = is_plain and not (parameter.allow_empty or parameter.is_multi_segment)
        self._read_scalar = self._coercer.sole_reading() if is_plain else None
        """Most parameters have no style to undo, and no readings to choose among."""
        is_optional = not parameter.required and parameter.default is None
        is_keyed = parameter.location == "query" and not self._is_spread
        self.stem = stem_of(parameter.name) if is_optional and is_keyed else None
        """It may be skipped unless a key of the query has this stem. None if it never may."""

    def read_into(self, values: dict[str, Any], req: Request, captures: Mapping[str, str]) -> None:
        parameter = self._parameter
        try:
            if (sent := self._sent(req, captures)) is None:
                self._default_into(values)
            elif self._read_scalar and type(sent) is str:
                values[parameter.attribute] = self._codec.decode_scalar(self._read_scalar(sent))
            else:
                values[parameter.attribute] = self._coercer.decode(sent)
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
                self._check_segments(given[key], piece_of)
                values[parameter.attribute] = self._codec.decode(given[key])
        except Invalid as error:
            raise error.bad_request("argument", parameter.name) from None

    def is_defaulted(self, req: Request, captures: Mapping[str, str]) -> bool:
        return self._parameter.default is not None and self._sent(req, captures) is None

    def _check_segments(self, sent: Any, as_text: Callable[[Any], str]) -> None:
        if self._parameter.is_multi_segment and leaves_its_folder(as_text(sent)):
            raise Invalid("it cannot start with a slash, or have `.` or `..` as a segment")

    def _default_into(self, values: dict[str, Any]) -> None:
        if self._parameter.required:
            raise Invalid("it is required", keyword="required")
        if self._parameter.default is not None:
            values[self._parameter.attribute] = self._codec.build(self._parameter.default)

    def _sent(self, req: Request, captures: Mapping[str, str]) -> Any:
        name, location = self._parameter.name, self._parameter.location
        if self._read_scalar:
            if location == "path":
                return percent_decoded(captures[name])
            if location == "query" and req.has_faithful_params:
                sent = req.params.get(name)
                if sent is None or (type(sent) is str and _UNDECODABLE not in sent):
                    return sent
        style, explode, outline = self._parameter.style, self._parameter.explode, self._outline
        match location:
            case "path":
                self._check_segments(captures[name], percent_decoded)
                return from_text(captures[name], name, style, explode, outline, percent_decoded)
            case "query":
                return self._among(req.query_fields)
            case "cookie":
                is_raw = style == "cookie"
                return self._among(Fields(req.cookie_pairs, str) if is_raw else req.cookie_fields)
            case "header":
                if (text := req.get_header(name)) is None:
                    return None
                return from_text(text, name, style, explode, outline, str.strip)
            case "querystring":
                if outline.is_object and style != "json":
                    return self._whole_query(req.query_fields)
                if not req.query_string:
                    return None
                return from_text(req.query_string, name, style, False, outline, percent_decoded)

    def _whole_query(self, fields: Fields) -> Any:
        others = self._claimed - self._outline.properties - {self._parameter.name}
        own = Fields((pair for pair in fields.pairs if pair[0] not in others), fields.decode)
        return self._form.whole(own) if own.pairs or self._parameter.required else None

    def _among(self, fields: Fields) -> Any:
        parameter, outline = self._parameter, self._outline
        name, style, explode = parameter.name, parameter.style, parameter.explode
        is_blank = parameter.allow_empty and fields.values.get(name) == [""]
        is_named = name in fields.values and not is_blank
        if (tree := self._tree(fields)) is not None:
            if is_named:
                raise Invalid("it is given in two different ways")
            return tree
        if self._is_spread and (outline.is_object or not is_named):
            members = self._form.members(fields, self._spread_pairs(fields, is_blank))
            return members if members or (parameter.required and outline.is_object) else None
        return from_fields(fields, name, style, explode, outline) if is_named else None

    def _tree(self, fields: Fields) -> Any:
        """Whatever its style, since many clients write any list or object in brackets."""
        name, max_nesting = self._parameter.name, self._coercer.max_nesting
        if not self._outline.may_nest or (name in self._outline.properties and self._is_spread):
            return None
        pairs = [
            (key, text)
            for key, text in fields.bracketed.get(stem_of(name), ())
            if key not in self._claimed and is_member_key(key, name, max_nesting)
        ]
        return fields.tree(name, pairs, max_nesting)

    def _spread_pairs(self, fields: Fields, is_blank: bool) -> Iterator[tuple[str, str]]:
        outline, name = self._outline, self._parameter.name
        for key, text in fields.pairs:
            is_free = self._claimed.isdisjoint((key, stem_of(key)))
            is_free = is_free or (key == name and not is_blank)
            if self._form.property_for(key) in outline.properties or (
                outline.takes_any_key and is_free
            ):
                yield key, text
