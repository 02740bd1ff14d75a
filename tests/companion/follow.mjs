// Follows a session with the compiled SDK, for test_sdk_sockets.py.
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { ApiError, Client } = await import(pathToFileURL(process.argv[2]));
const { url, token, id, count, params } = await json(process.stdin);
const { last_event_id: lastEventId, ...others } = params;
const client = new Client({ baseUrl: url, token });
try {
  const asked = { ...others, lastEventId, stream: true };
  const stream = await client.events.list(id, asked, { websocket: true });
  const seen = [];
  for await (const { data } of stream) {
    if (seen.push([data.seq, stream.transport]) === count) break;
  }
  console.log(JSON.stringify(seen));
} catch (error) {
  if (!(error instanceof ApiError)) throw error;
  console.log(error.status);
}
