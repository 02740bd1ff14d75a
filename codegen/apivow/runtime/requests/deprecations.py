"""Which of an operation's deprecated parameters and fields a request uses, for the access log."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from pydantic import BaseModel

from apivow.common.deprecated_fields import FILE, FieldMap, Place, parameter_label
from apivow.runtime.declarations import Major, Operation
from apivow.runtime.requests.request import FieldUse
from apivow.runtime.values.lazy import wire_names

_log = logging.getLogger("apivow.access")


class FieldWatcher:
    def __init__(self, operation: Operation, field_map: FieldMap) -> None:
        own = field_map.operations[operation.id]
        self._names, self._root, self._places = own.names, own.root, field_map.places
        self._labels = {"body": "body"} | {
            parameter.attribute: parameter_label(parameter.location, parameter.name)
            for parameter in operation.parameters
        }
        self.none_used = FieldUse("", ",".join(own.names))

    def use_in(self, values: Mapping[str, Any], defaulted: Iterable[str]) -> FieldUse:
        """`values` are a request's by attribute, and `defaulted` names those that were not sent."""
        if not _log.isEnabledFor(logging.INFO):
            return FieldUse()
        sent = (values.keys() & self._labels.keys()).difference(defaulted)
        used = self._used({self._labels[attribute]: values[attribute] for attribute in sent})
        # Nothing is known of the fields in a body that the handler reads for itself.
        is_parsed = isinstance(values.get("body"), BaseModel | dict | list | int | float | None)
        known = self._names if is_parsed else sorted(self._root.deprecated.values())
        unused = (name for name in known if name not in used)
        return FieldUse(",".join(sorted(used)), ",".join(unused))

    def _used(self, request: dict[str, Any]) -> set[str]:
        used: set[str] = set()
        # Unions can lead to one value by many ways.
        seen: set[tuple[int, int]] = set()
        pending: list[tuple[Place, Any]] = [(self._root, request)]
        while pending and len(used) < len(self._names):
            place, value = pending.pop()
            following = [(index, value) for index in place.also]
            if isinstance(value, list | tuple):
                following += [(index, item) for index in place.others for item in value]
            elif members := _members(value):
                used.update(name for key, name in place.deprecated.items() if key in members)
                following += [(i, members[k]) for k, i in place.properties.items() if k in members]
                for index in place.others:
                    following += [(index, v) for k, v in members.items() if k not in place.declared]
                if place.tag:
                    tag = members.get(place.tag)
                    following += [(i, value) for t, i in place.variants.items() if tag in (t, None)]
            for index, inner in following:
                if (visit := (index, id(inner))) not in seen:
                    seen.add(visit)
                    pending.append((self._places[index], inner))
        return used


def _members(value: Any) -> Mapping[str, Any] | None:
    """The properties that were sent, by their names on the wire."""
    if not isinstance(value, BaseModel):
        return value if isinstance(value, dict) else None
    held, sent = vars(value), value.model_fields_set
    members = {key: held[name] for name, key in wire_names(type(value)).items() if name in sent}
    return members | value.model_extra if value.model_extra else members


def watcher_for(operation: Operation, major: Major) -> FieldWatcher | None:
    if not (file := major.folder / FILE).is_file():
        return None
    field_map = msgspec.json.decode(file.read_bytes(), type=FieldMap)
    return FieldWatcher(operation, field_map) if operation.id in field_map.operations else None
