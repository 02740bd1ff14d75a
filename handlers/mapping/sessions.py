from generated.v1 import models
from handlers.core.callers import MODALITIES, Caller
from handlers.core.sessions import Opened
from handlers.mapping import events
from handlers.storage.documents import ContextKind, Hello, Tool, Visitor


def hello(body: models.Hello | models.Greeting) -> Hello:
    kinds = body.context_kinds
    return Hello(
        modalities=None if body.modalities is None else [*body.modalities],
        handles=body.handles,
        context_kinds=None if kinds is None else [*map(_context_kind, kinds)],
    )


def tools(declared: list[models.Tool] | None) -> list[Tool] | None:
    if declared is None:
        return None
    return [
        Tool(name=tool.name, description=tool.description, parameters=tool.parameters)
        for tool in declared
    ]


def visitor(body: models.Hello | models.Greeting) -> Visitor | None:
    return Visitor(id=body.visitor.id, name=body.visitor.name) if body.visitor else None


def shown_visitor(stored: Visitor) -> models.Visitor:
    return models.Visitor(id=stored.id, name=stored.name)


def hello_ack(caller: Caller, opened: Opened) -> models.HelloAck:
    asked = opened.hello.modalities
    return models.HelloAck(
        session=opened.id,
        granted_scopes=sorted(opened.scopes),
        modalities=caller.narrowed(None if asked is None else MODALITIES.intersection(asked)),
        resume_cursor=opened.cursor,
        pending_tool_calls=[*map(events.tool_call, opened.pending_calls)],
        visitor=shown_visitor(opened.visitor) if opened.visitor else None,
        owner=caller.subject if opened.visitor else None,
    )


def _context_kind(rule: str | models.ContextKind) -> str | ContextKind:
    return rule if isinstance(rule, str) else ContextKind(kind=rule.kind, mode=rule.mode)
