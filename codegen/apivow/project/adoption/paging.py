"""Recognises how an operation pages. A wrong guess would lose items, so doubt means no guess."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from apivow.contract.diagnostics import Report
from apivow.contract.model import Major, Operation, Parameter
from apivow.contract.names import snake
from apivow.contract.nodes import Schema, to_node
from apivow.contract.schemas import Schemas
from apivow.load import Document
from apivow.load.pagination import read_pagination
from apivow.project.adoption.proposals import Action, Announcement, listed, place_of, unshared
from apivow.project.adoption.shapes import (
    Field,
    answer_of,
    fields_of,
    is_named_as_items,
    list_in,
    type_of,
)
from apivow.project.adoption.vendor_paging import Paging, first_page, stated_paging

_CURSORS = (
    *("cursor", "page_token", "next_page_token", "next_token", "pagination_token", "page_cursor"),
    *("continuation_token", "next_cursor", "start_cursor", "marker"),
)
_AFTERS = ("starting_after", "after_id", "after", "page_after")
_OFFSETS = ("offset", "skip", "page_offset")
_PAGES = ("page", "page_number", "page_num", "page_no", "page_index")
_SIZES = {"limit", "page_limit", "count", "size", "take", "top", "page_size", "per_page"}
_NEXT_CURSORS = {"next_cursor", "next_page_cursor", "end_cursor", "next_marker"}
_NEXT_CURSORS |= {"next_page_token", "next_token", "next_continuation_token"}
_NEXT_LINK = re.compile(r"(odata_)?next_(page_)?(link|url|uri|href)")
_HAS_MORE = ("has_more", "has_next", "has_next_page", "has_more_results")
_TOTAL_PAGES = ("total_pages", "num_pages", "number_of_pages")
_NOTES = re.compile(r"meta(data)?|response_metadata|pag(ing|ination|e|e_info)|links|cursors?")
_ASIDES = ("errors", "warnings", "links", "columns", "fields", "facets", "filters", "included")
# Descriptions that give a usual name another meaning.
_NOT_A_COUNT = re.compile(
    r"\b(pages|page (number|index|offset)|id|identifier|timestamp|utc|seconds|minutes|bytes?)\b"
)
_FROM = (
    re.compile(r"\b(0|zero)[- ](based|indexed)|\b(start|begin)\w* (at|from|with) (0|zero)\b"),
    re.compile(r"\b(1|one)[- ](based|indexed)|\b(start|begin)\w* (at|from|with) (1|one)\b"),
)
"""By the number that counting starts at."""
_ECHO = re.compile(r"\b(was sent|current|previous|echo)")
_BACKWARDS = re.compile(r"\b(newer|more recent)\b")


def paging(document: Document) -> Iterator[Action | Announcement]:
    major, unknown = document.major, []
    for operation in unshared(major.public_operations, document):
        if "x-pagination" in operation.node:
            continue
        vendor, keys = _proposal(operation, major)
        if keys:
            source = f"its key for {vendor}" if vendor else "its parameters and its response"
            reason = f"How SDKs walk its pages, from {source}."
            yield Action(place_of(operation), reason, {"x-pagination": keys})
        elif vendor or _Shape(operation, major.schemas).seems_paged():
            unknown.append(operation.label)
    if unknown:
        text = f"The document leaves unclear how to walk the pages of {listed(unknown)}. "
        yield Announcement("SDKs", text + "Add `x-pagination` to the overlay for each.")


def is_paged(operation: Operation, major: Major) -> bool:
    """By its own key, by another generator's, or by the one that is proposed for it."""
    return "x-pagination" in operation.node or any(_proposal(operation, major))


def _proposal(operation: Operation, major: Major) -> tuple[str | None, Paging | None]:
    """The vendor whose key describes its paging, if any, and the `x-pagination` that fits."""
    schemas = major.schemas
    vendor, keys = stated_paging(operation, major) or (None, _Shape(operation, schemas).paging())
    return vendor, keys if keys and _fits(keys, operation, schemas) else None


def _fits(keys: Paging, operation: Operation, schemas: Schemas) -> bool:
    node = operation.node.derive({"x-pagination": to_node(keys, operation.position)})
    return read_pagination(replace(operation, node=node), schemas, Report()) is not None


def _is_nested(field: Field) -> bool:
    """Whether it lies in an object that holds more than notes on the page."""
    return len(field.path) > 1 and not _NOTES.fullmatch(snake(field.path[0]))


class _Shape:
    def __init__(self, operation: Operation, schemas: Schemas) -> None:
        self._operation, self._schemas = operation, schemas
        body = answer_of(operation) if operation.method == "GET" else None
        fields = list(fields_of(body or True, schemas))
        self._lists = [field for field in fields if type_of(field.schemas, schemas) == "array"]
        self._items = list_in(operation, schemas) if body else None
        self._queries = {snake(p.name): p for p in operation.parameters if p.location == "query"}
        self._fields = [field for field in fields if not _is_nested(field)]
        self._has_more = self._field(*_HAS_MORE, type_="boolean") or self._truncation()

    def seems_paged(self) -> bool:
        has_list = self._items or self._lists
        return bool(has_list and self._parameters(*_CURSORS, *_AFTERS, *_OFFSETS, *_PAGES))

    def paging(self) -> Paging | None:
        """The ways in which the server says what is next come before those that count."""
        if not self._items or self._may_be_aside(self._items):
            return None
        ways = (self._cursor, self._link, self._link_header, self._last_id, self._counted)
        if not (keys := next(filter(None, (way() for way in ways)), None)):
            return None
        items = {"items": str(self._items)} if self._items.path else {}
        return items | keys | ({"has_more": str(self._has_more)} if self._has_more else {})

    def _may_be_aside(self, items: Field) -> bool:
        """The only list at the top may stand beside the real one, which lies deeper."""
        if not items.path or is_named_as_items(items, self._operation):
            return False
        return items.name in _ASIDES or any(map(_is_nested, self._lists))

    def _truncation(self) -> Field | None:
        """It may also tell of text that was cut short."""
        flag = self._field("is_truncated", type_="boolean")
        note = self._note("description", flag.schemas) if flag else ""
        return flag if not note or re.search("more|page|result", note) else None

    def _cursor(self) -> Paging | None:
        for parameter in self._parameters(*_CURSORS, *_AFTERS, *_PAGES, *_OFFSETS):
            type_ = type_of([parameter.schema], self._schemas)
            for field in self._fields:
                is_alike = type_ and type_of(field.schemas, self._schemas) == type_
                if is_alike and not self._is_link(field) and self._feeds(field, parameter, type_):
                    return {"cursor": parameter.name, "next": str(field)}
        return None

    def _feeds(self, field: Field, parameter: Parameter, type_: str | None) -> bool:
        name, note = snake(parameter.name), self._note("description", field.schemas)
        if name in _OFFSETS or (name in _PAGES and type_ != "string"):
            return field.name == f"next_{name}" and type_ == "integer"
        if field.name in _NEXT_CURSORS:
            rivals = [other for other in self._parameters(*_CURSORS) if other is not parameter]
            return field.name in (name, f"next_{name}") or not rivals
        if field.name in ("next", "next_page"):  # Others put a URL there.
            is_named = re.search(rf"`{field.path[-1]}`|next_page", parameter.description)
            return bool(is_named or re.search("cursor|token", note))
        # Others only repeat what was sent.
        return field.name == name and "next" in note and not _ECHO.search(note)

    def _link(self) -> Paging | None:
        for field in self._fields:
            is_next = field.name in ("next", "next_page") or _NEXT_LINK.fullmatch(field.name)
            if is_next and self._is_link(field):
                return {"next_link": str(field)}
        return None

    def _is_link(self, field: Field) -> bool:
        return type_of(field.schemas, self._schemas) == "string" and bool(
            _NEXT_LINK.fullmatch(field.name)
            or snake(field.path[0]) == "links"
            or self._note("format", field.schemas).startswith(("uri", "url"))
            or self._note("example", field.schemas).startswith("http")
            or re.match(r"(the |an? )?(url|uri|link)\b", self._note("description", field.schemas))
        )

    def _link_header(self) -> Paging | None:
        response = self._operation.main_response
        for header in response.headers if response else ():
            said = f"{header.node} {self._schemas.parts(header.schema)}".lower()
            if header.name.lower() == "link" and re.search("next|pagina", said):
                return {"link_header": True}
        return None

    def _last_id(self) -> Paging | None:
        """Without `has_more`, `after` may be a filter on a list that runs the other way."""
        for parameter in self._parameters(*_AFTERS) if self._has_more else ():
            if last := self._field("last_id", type_=type_of([parameter.schema], self._schemas)):
                return {"cursor": parameter.name, "next": str(last)}
            said = f"{snake(parameter.name)} {self._description(parameter)}"
            is_id = re.search(r"(\b|_)(id|identifier)\b", said) and not _BACKWARDS.search(said)
            if is_id and self._means_id_of_items(said):
                return {"cursor": parameter.name, "item_id": "id"}
        return None

    def _means_id_of_items(self, said: str) -> bool:
        """They all have an `id`, and the text names none of their other ids."""
        items = self._schemas.members(*self._items.schemas).get("*", []) if self._items else []
        variants = (variant for item in items for variant in self._schemas.variants(item))
        properties = [self._schemas.properties(*variant) for variant in variants]
        others = {
            snake(name) for names in properties for name in names if snake(name).endswith("_id")
        }
        is_other = any(name in snake(said) for name in others)
        return bool(items) and all("id" in names for names in properties) and not is_other

    def _counted(self) -> Paging | None:
        """A `total` is left out, since some servers give the size of the page under that name."""
        offsets, pages = self._parameters(*_OFFSETS), self._parameters(*_PAGES)
        if len(offsets + pages) != 1 or self._parameters(*_CURSORS):
            return None
        [parameter] = offsets + pages
        if type_of([parameter.schema], self._schemas) != "integer":
            return None
        said = self._description(parameter)
        if offsets:
            starts = [self._schemas.annotation(k, parameter.schema) for k in ("default", "minimum")]
            is_other = _NOT_A_COUNT.search(said) or _FROM[1].search(said)
            # A server that says where to go on may not be counting items.
            is_told = self._field("next", type_="integer")
            is_offset = self._queries.keys() & _SIZES and not (any(starts) or is_other or is_told)
            return {"offset": parameter.name} if is_offset else None
        first = first_page(parameter.schema, self._schemas)
        if first is None or _FROM[1 - first].search(said):
            return None
        keys: Paging = {"page": parameter.name, **({} if first else {"first_page": 0})}
        return keys | ({"total_pages": str(total)} if (total := self._total_pages()) else {})

    def _total_pages(self) -> Field | None:
        """A `page_count` may count the items of this page."""
        count = self._field("page_count", type_="integer")
        is_total = count and "pages" in self._note("description", count.schemas)
        return self._field(*_TOTAL_PAGES, type_="integer") or (count if is_total else None)

    def _description(self, parameter: Parameter) -> str:
        return f"{parameter.description.lower()} {self._note('description', [parameter.schema])}"

    def _parameters(self, *names: str) -> list[Parameter]:
        return [self._queries[name] for name in names if name in self._queries]

    def _field(self, *names: str, type_: str | None) -> Field | None:
        named = (field for field in self._fields if field.name in names)
        return next((f for f in named if type_of(f.schemas, self._schemas) == type_), None)

    def _note(self, keyword: str, values: list[Schema]) -> str:
        """As text in lower case. It may stand on the branch beside null."""
        variants = (variant for value in values for variant in self._schemas.variants(value))
        notes: Iterator[Any] = (self._schemas.annotation(keyword, *v) for v in variants)
        return str(next(filter(None, notes), "")).lower()
