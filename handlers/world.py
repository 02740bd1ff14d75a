from dataclasses import dataclass

from falcon.asgi import Request, Response
from typing_extensions import override

from apivow.runtime import Context
from generated import errors
from generated.v1 import models
from generated.v1.api import world as api
from handlers.core.callers import Caller
from handlers.core.world import signatures
from handlers.core.world.ingestion import World
from handlers.mapping import world as mapping


@dataclass
class WorldHandlers(api.WorldApi[Caller]):
    world: World

    @override
    async def send_context(
        self, request: api.SendContextRequest, context: Context[Caller]
    ) -> models.Accepted:
        ticket = _ticket(request, context) if context.principal.signing_secret else None
        events = mapping.events(request)
        replays = await self.world.ingest(context.principal, request.session_id, events, ticket)
        return models.Accepted(accepted=len(events), duplicates=replays)


def _ticket(request: api.SendContextRequest, context: Context[Caller]) -> str | None:
    """None for an MCP tool call, which has no body of its own to sign."""
    if isinstance(request.body, bytes):
        message = "A signed key cannot use binary mode, as a signature does not cover headers."
        raise errors.Forbidden(message, hint="Send the event as application/cloudevents+json.")
    if context.raw_body is None:
        return None
    return signatures.verified(context.principal, context.raw_body, context.http_request.headers)


class BinaryMode:
    """Middleware. A CloudEvent's headers say that its body is bare data, whatever its type."""

    async def process_request(self, req: Request, _resp: Response) -> None:
        is_event = req.path.endswith("/context") and req.get_header("ce-specversion")
        if is_event and not (req.content_type or "").lower().startswith("application/cloudevents"):
            req.content_type = "application/octet-stream"
