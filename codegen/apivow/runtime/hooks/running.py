"""Runs hooks around one call of a handler."""

import inspect
from collections.abc import Awaitable, Callable, Generator, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

import falcon
import falcon.asgi

from apivow.runtime.context import Context
from apivow.runtime.declarations import Operation
from apivow.runtime.hooks.adapters import after_repeated_hooks
from apivow.runtime.hooks.answers import Recorder
from apivow.runtime.hooks.hook import Call, ErrorStatus, Hook, Replayed
from apivow.runtime.majors.adapters import Adapter
from apivow.runtime.requests.request import Request
from apivow.runtime.responses.headers import CheckedHeaders

_ENDED = object()


def after_hooks(handler: Callable[..., Awaitable[Any]], operation: Operation) -> Any:
    """Hooks begin here, where another major's request has been converted for the handler."""
    if isinstance(handler, Adapter):
        handler = replace(handler, wrap=after_repeated_hooks)

    async def handle(request: object, context: Context) -> Any:
        await cast(Request, context.http_request).begin_hooks(request, operation)
        return await handler(request, context)

    return handle


async def run_hooks(
    hooks: Sequence[Hook[Any]],
    answer: Callable[[], Awaitable[None]],
    sent: object,
    context: Context,
    req: Request,
) -> None:
    """`answer` calls a handler that `after_hooks` has wrapped, and writes its checked result."""
    resp, recorder, stack = context.http_response, Recorder(sent, context), AsyncExitStack()
    req.hook_headers = headers = CheckedHeaders()
    states: dict[Hook[Any], Any] = {}
    context.states = states

    async def begin(request: object, operation: Operation) -> None:
        call = Call(
            context.operation,
            context.major,
            context.principals,
            req,
            resp,
            states=states,
            request=request,
            method=operation.method,
            path=operation.path,
            headers=headers,
            _recorder=recorder,
        )
        for hook in hooks:
            if (state := await _begin(hook, call, req, stack)) is not _ENDED:
                states[hook] = state
            await recorder.take_fingerprint()

    req.begin_hooks = begin
    try:
        with suppress(ErrorStatus):
            async with stack:
                try:
                    await answer()
                except Replayed as replayed:
                    await recorder.replay(replayed.stored)
                except falcon.HTTPStatus as redirect:  # It is an answer, and so must commit.
                    resp.status, resp.data = redirect.status, (redirect.text or "").encode()
                    resp.set_headers(redirect.headers or {})
                if resp.status_code >= 400:
                    raise ErrorStatus(resp.status_code)
    except BaseException:
        if close := getattr(resp.stream, "close", None):
            await close()
        if req.undo_response and headers:
            req.undo_response = partial(_undo, req.undo_response, headers)
        raise
    finally:
        del req.begin_hooks  # It refers to the request, whose body should be freed at once.
    headers.write(resp)


def _undo(undo: Callable[[Any], None], kept: CheckedHeaders, resp: falcon.asgi.Response) -> None:
    undo(resp)
    kept.write(resp)


async def _begin(hook: Hook[Any], call: Call, req: Request, stack: AsyncExitStack) -> Any:
    if not hook.yields:
        return await hook.run(call)
    if not hook.is_async and not req.thread:
        req.thread = await req.options.threads.acquire()
        stack.callback(_release_thread, req)
    generator = hook.function(call)
    resume = _resume_async if hook.is_async else partial(_resume_on_thread, req)

    async def end(_kind: object, error: BaseException | None, _traceback: object) -> None:
        """It returns None, so no hook can hide a failure from the others or from the caller."""
        if call.states:
            call.states.pop(hook, None)
        try:
            if await resume(generator, error) is not _ENDED:
                raise RuntimeError(f"The hook {hook.name} yields more than once.")
        except Replayed:
            raise RuntimeError(f"The hook {hook.name} must replay before it yields.") from None

    # Pushed first: a thread may reach its `yield` after the request has been cancelled.
    stack.push_async_exit(end)
    return await resume(generator, None)


def _release_thread(req: Request) -> None:
    assert req.thread
    req.options.threads.release(req.thread)
    req.thread = None


async def _resume_async(generator: Any, error: BaseException | None) -> Any:
    if generator.ag_frame is None:
        return _ENDED
    try:
        return await (anext(generator) if error is None else generator.athrow(error))
    except StopAsyncIteration:
        return _ENDED


async def _resume_on_thread(
    req: Request, generator: Generator[Any], error: BaseException | None
) -> Any:
    def resume() -> Any:
        try:
            return next(generator) if error is None else generator.throw(error)
        except StopIteration:
            return _ENDED

    if inspect.getgeneratorstate(generator) == inspect.GEN_CLOSED:
        return _ENDED
    assert req.thread
    return await req.thread.run(resume)
