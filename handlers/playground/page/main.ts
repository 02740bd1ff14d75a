/** Opens a session with a pasted token, and resumes it when the page is loaded again. */

import { Client, hasScope, Scope } from "companion-client";
import { Session } from "companion-client/session";
import { converse, offerApproval, showError, showNote } from "./chat.js";
import { byId, onSubmit } from "./dom.js";
import { declared, highlight, play } from "./game.js";
import { show, showTraffic } from "./wire.js";

const TOKEN_KEY = "playground:token";
const STATUS_MS = 250;

async function connect(token: string): Promise<void> {
  const client = new Client({ baseUrl: location.origin, token });
  const session = new Session(client, { ...declared, store: sessionStorage });
  converse(session, highlight);
  try {
    await session.open();
    show("out", { type: "hello", payload: declared });
    show("in", { type: "hello.ack", payload: session.hello });
    showTraffic(session);
    await session.listen();
  } catch (error) {
    await session.close();
    return askForToken(error instanceof Error ? error.message : String(error));
  }
  sessionStorage.setItem(TOKEN_KEY, token);
  byId("welcome").hidden = true;
  byId("stage").hidden = byId("end").hidden = false;
  byId("end").onclick = () => session.end().then(forget, showError);
  if (!hasScope(session.hello?.grantedScopes ?? [], Scope.UI_RENDER)) {
    showNote("This token lacks ui.render, so the companion cannot draw.");
  }
  showStatus(session);
  setInterval(showStatus, STATUS_MS, session);
  play(session);
  const pending = await session.confirmations().catch((error) => (showError(error), []));
  for (const confirmation of pending) offerApproval(session, confirmation);
}

function askForToken(problem = ""): void {
  byId("problem").textContent = problem;
  byId("welcome").hidden = false;
}

function forget(): void {
  sessionStorage.clear();
  location.reload();
}

function showStatus({ queued }: Session): void {
  const status = byId("status");
  const text = queued.length ? `${queued.length} queued` : "Session open";
  if (status.textContent !== text) status.textContent = text;
  status.className = queued.length ? "pill waiting" : "pill open";
}

/** The route is hidden, so the SDK has no method for it. */
async function checkModel(): Promise<void> {
  const { model, missing } = await (await fetch("/api/v1/features")).json();
  byId("missing").textContent = missing.model ?? "";
  byId("no-model").hidden = model;
}

onSubmit(byId("connect"), async () => {
  const button = byId("connect").querySelector("button")!;
  button.disabled = true;
  await connect(byId<HTMLInputElement>("token").value);
  button.disabled = false;
});
const kept = sessionStorage.getItem(TOKEN_KEY);
if (kept) void connect(kept);
else askForToken();
void checkModel();
