"""Tells the caller, once, that an operation is going away."""

import inspect
import warnings
from email.utils import parsedate
from pathlib import Path

import httpx2

from .declarations import Api, Operation

_PACKAGE = Path(__file__).parents[1]


class ApiDeprecationWarning(FutureWarning):
    """Python shows a FutureWarning by default, where it hides a DeprecationWarning."""


def warn_if_deprecated(
    api: Api, operation: Operation, response: httpx2.Response
) -> None:
    is_announced = "deprecation" in response.headers or "sunset" in response.headers
    if operation.name in api.warned or (
        operation.deprecation is None and not is_announced
    ):
        return
    api.warned.add(operation.name)
    known = operation.deprecation or {}
    day = parsedate(response.headers.get("sunset"))
    sunset = "{:04}-{:02}-{:02}".format(*day) if day else known.get("sunset")
    link = response.links.get("deprecation", {}).get("url") or known.get("link")
    message = f"{operation.name} is deprecated."
    message += f" It may stop working on {sunset}." if sunset else ""
    message += f" See {link}" if link else ""
    files = (Path(frame.filename) for frame in inspect.stack(0))
    own = next(
        (n for n, file in enumerate(files) if not file.is_relative_to(_PACKAGE)), 0
    )
    warnings.warn(message, ApiDeprecationWarning, stacklevel=own + 1)
