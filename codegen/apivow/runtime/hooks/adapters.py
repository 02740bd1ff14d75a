"""Keeps a hook that checks requests from missing those that reach a handler by an adapter."""

from collections import ChainMap
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from apivow.runtime.context import Context
from apivow.runtime.declarations import Operation
from apivow.runtime.hooks.answers import Recorder
from apivow.runtime.hooks.hook import Call, Hook
from apivow.runtime.majors.served import ServedMajor
from apivow.runtime.requests.request import Request


def refuse_adapters(majors: Mapping[str, ServedMajor]) -> None:
    for name, served in majors.items():
        if adapted := served.adapted:
            raise ValueError(
                f"An adapter answers {name}'s {adapted[0]}, so hooks get {name}'s request there, "
                "whichever handlers it calls. Add a hook that checks the request or the operation "
                'with `adapters="each_handler"`, and any other with `adapters="once"`.'
            )


def repeatable(hook: Hook[Any]) -> Hook[Any]:
    if hook.yields:
        raise ValueError(
            f"The hook {hook.name} yields, so it can run only once in a call. "
            "Move its check into a hook that does not."
        )
    return hook


def after_repeated_hooks(handler: Callable[..., Awaitable[Any]], operation: Operation) -> Any:
    async def handle(request: object, context: Context) -> Any:
        req = cast(Request, context.http_request)
        if hooks := req.options.repeated_hooks:
            # An adapter may call several handlers at once, and each has its own states.
            states: Any = ChainMap({}, context.states or {})
            context = replace(context, states=states)
            call = Call(
                operation.id,
                context.major,
                context.principals,
                req,
                context.http_response,
                states=states,
                request=request,
                method=operation.method,
                path=operation.path,
                headers=req.hook_headers,
                _recorder=Recorder(request, context),
            )
            for hook in hooks:
                states[hook] = await hook.run(call)
        return await handler(request, context)

    return handle
