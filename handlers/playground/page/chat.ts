/** The conversation: messages, and the cards that wait for the user. */

import { ApiError } from "companion-client";
import { QueuedOffline, type Session, type ToolCall } from "companion-client/session";
import { byId, element, following, onSubmit } from "./dom.js";
import { drawView } from "./views.js";

const list = byId("messages");
const offered = new Set<string>();

export function showError(error: unknown): void {
  const code =
    error instanceof ApiError && error.code ? [element("code", {}, error.code), " "] : [];
  const text = error instanceof Error ? error.message : String(error);
  const hint = error instanceof ApiError && (error.body as { hint?: string } | undefined)?.hint;
  const className = error instanceof QueuedOffline ? "note" : "note failure";
  const note = element("p", { className }, ...code, hint ? `${text} ${hint}` : text);
  // A turn's failure comes both in its answer and in the log.
  if (!note.isEqualNode(list.lastElementChild)) add(note);
}

export function showNote(text: string): void {
  add(element("p", { className: "note" }, text));
}

export function converse(
  session: Session,
  runTool: (call: ToolCall) => { ok: boolean; result: unknown },
): void {
  /** The replies that are being streamed, by their inputs. */
  const drafts = new Map<string | undefined, HTMLElement>();
  // A turn that failed or was cut off streams from its start when it is tried again.
  const fail = (error: unknown) => {
    for (const draft of drafts.values()) draft.remove();
    drafts.clear();
    showError(error);
  };
  const say = (text: string) => {
    showOwn(text);
    session.say(text).catch(fail);
  };

  session.on("error", showError);
  session.on("delta", ({ text, replyTo }) => {
    const draft = drafts.get(replyTo) ?? add(bubble("companion draft"));
    drafts.set(replyTo, draft);
    following(list, () => draft.append(text));
  });
  session.on("message", ({ text, replyTo }) => {
    drafts.get(replyTo)?.remove();
    drafts.delete(replyTo);
    add(bubble("companion", text));
  });
  session.on("tool_call", (call) => {
    const { ok, result } = runTool(call);
    const answer = (ok: boolean, result: unknown) => session.answer(call.id, result, { ok });
    const title = call.replayed ? "Tool call, replayed" : "Tool call";
    offer(title, element("code", {}, `${call.name} ${call.rawArgs}`), {
      "Send the result": () => answer(ok, result),
      Refuse: () => answer(false, "The player refused."),
    });
  });
  session.on("confirmation", (confirmation) => offerApproval(session, confirmation));
  session.on("ui", ({ id, tree }) => {
    const view = drawView(tree, (action, label, values) => {
      showOwn(label);
      session.act(id, action, values).catch(fail);
    });
    add(view);
  });

  const input = byId<HTMLInputElement>("text");
  onSubmit(byId("say"), () => {
    say(input.value);
    input.value = "";
  });
  for (const button of byId("suggestions").querySelectorAll("button")) {
    button.onclick = () => say(button.textContent ?? "");
  }
}

/** After a reload, one may come both from the list of those that wait and from the log. */
export function offerApproval(session: Session, { id, summary }: { id: string; summary: string }) {
  if (offered.has(id)) return;
  offered.add(id);
  const decide = async (decision: "approve" | "deny") =>
    showNote((await session.decide(id, decision)).outcome);
  offer("Approval needed", summary, {
    Approve: () => decide("approve"),
    Deny: () => decide("deny"),
  });
}

function add(row: HTMLElement): HTMLElement {
  following(list, () => list.append(row));
  return row;
}

function showOwn(text: string): void {
  add(bubble("user", text));
  list.scrollTop = list.scrollHeight;
}

function bubble(classes: string, text = ""): HTMLElement {
  return element("p", { className: `bubble ${classes}` }, text);
}

/** A card whose choices stay open until one has been taken or queued. */
function offer(
  title: string,
  detail: Node | string,
  choices: Record<string, () => Promise<unknown>>,
) {
  const buttons = Object.entries(choices).map(([label, choose], index) => {
    const onclick = () => {
      actions.disabled = true;
      choose().catch((error: unknown) => {
        actions.disabled = error instanceof QueuedOffline;
        showError(error);
      });
    };
    return element("button", { onclick, className: index ? "" : "primary" }, label);
  });
  const actions = element("fieldset", { className: "actions" }, ...buttons);
  const parts = [element("h3", {}, title), element("p", {}, detail), actions];
  add(element("article", { className: "card" }, ...parts));
}
