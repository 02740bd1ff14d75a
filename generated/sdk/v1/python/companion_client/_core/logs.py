"""A line for each attempt. It names the operation, and never a value, a header or a body."""

import logging
from weakref import WeakValueDictionary

import httpx2

from .credentials import variable
from .declarations import Api

logger = logging.getLogger(__name__.rsplit(".", 2)[0])
if logger.level == logging.NOTSET:
    logger.setLevel(logging.WARNING)
_secret_keys: list[str] = []
_secret_urls: WeakValueDictionary[int, httpx2.URL] = WeakValueDictionary()


def set_up_logs(api: Api) -> None:
    _secret_keys.extend(
        {key for at, key in api.schemes.values() if at == "query"} - {*_secret_keys}
    )
    logging.getLogger("httpx2").addFilter(_hide_secrets)
    if (variable(api, "LOG") or "").lower() in ("info", "debug", "1", "true"):
        logger.setLevel(logging.INFO)
        if not logger.hasHandlers():
            logger.addHandler(logging.StreamHandler())


def hide_url(url: httpx2.URL) -> None:
    _secret_urls[id(url)] = url


def _hide_secrets(record: logging.LogRecord) -> bool:
    """httpx2's logger prints each URL, in any program that logs at INFO."""
    if isinstance(record.args, tuple):
        record.args = tuple(map(_shown, record.args))
    return True


def _shown(argument: object) -> object:
    if not isinstance(argument, httpx2.URL):
        return argument
    if id(argument) in _secret_urls:
        return argument.copy_with(raw_path=b"/...")
    for key in _secret_keys:
        if key in argument.params:
            argument = argument.copy_set_param(key, "...")
    return argument
