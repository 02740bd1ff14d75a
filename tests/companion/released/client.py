"""A partner's program, on the last release's Python SDK."""

import json
import sys

from companion_client import ApiError, Client

url, token = sys.argv[1:]
with Client(url, token=token) as client:
    session = client.sessions.create().session
    seen = {"reply": client.turns.send(session, text="Hello").text, "events": []}
    for websocket in (False, True):
        with client.events.list(session, cursor=0, stream=True, websocket=websocket) as events:
            message = next(event.data for event in events if event.data.type == "companion.message")
            seen["events"].append([events.transport, message.payload.text])
    client.memory.remember(text="Likes tea")
    facts = client.memory.search().facts
    seen["facts"] = [fact.text for fact in facts]
    client.memory.forget(facts[0].id)
    try:
        client.memory.forget(facts[0].id)
    except ApiError as error:
        seen["refusal"] = [error.status, error.code]
print(json.dumps(seen))
