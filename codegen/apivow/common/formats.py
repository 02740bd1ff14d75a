"""String formats that are read more widely than RFC 3339 has them, as libraries write them.

Every validator takes these, so that the gate and the server agree.
"""

import re
from collections.abc import Callable

from jsonschema_rs import Draft202012Validator

_AMOUNT = r"-?[0-9]+(?:[.,][0-9]+)?"
_DAYS, _HOURS = ("".join(f"(?:{_AMOUNT}{unit})?" for unit in units) for units in ("YMWD", "HMS"))
_DURATION = re.compile(rf"[-+]?P(?=.){_DAYS}(?:T(?=.){_HOURS})?")
_is_time_with_offset = Draft202012Validator({"format": "time"}, validate_formats=True).is_valid

FORMATS: dict[str, Callable[[str], bool]] = {
    "duration": lambda text: bool(_DURATION.fullmatch(text)),
    "time": lambda text: _is_time_with_offset(text) or _is_time_with_offset(text + "Z"),
}
