"""The Python SDK's session layer, as an app uses it."""

from collections import defaultdict
from contextlib import ExitStack, contextmanager
from importlib import import_module

import pytest

from tests.support.drivers import python_package
from tests.support.projects import REPOSITORY, Generated

sdk = python_package(Generated(REPOSITORY / "generated"), "companion_client")
layer = import_module(f"{sdk.__name__}.session")

HIGHLIGHT = {"name": "game.highlight"}
KINDS = ("message", "tool_call", "confirmation", "ui", "activity", "event", "error")
QUICK = {"max_retries": 0, "max_retry_delay": 0.05, "max_reconnects": 1}


@contextmanager
def sessions(url, user):
    """Makes blocking sessions. Each has `heard`, with what its callbacks got, by kind."""
    with ExitStack() as stack:

        def connect(token=user.token, client=None, kinds=KINDS, **options):
            client = stack.enter_context(sdk.Client(url, token=token, **QUICK | (client or {})))
            session = layer.Session(client, **{"tools": [HIGHLIGHT]} | options)
            session.heard = defaultdict(list)
            for kind in kinds:
                session.on(kind, session.heard[kind].append)
            return stack.enter_context(session)

        yield connect


def texts(session):
    return [message.text for message in session.heard["message"]]


def codes(session):
    return [error.code for error in session.heard["error"]]


def code_of(work, *arguments, **options):
    with pytest.raises(sdk.ApiError) as raised:
        work(*arguments, **options)
    return raised.value.code
