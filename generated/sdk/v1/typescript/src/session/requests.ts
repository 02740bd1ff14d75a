/** What a session sends. Each has its ids from the start, so that sending it again is safe. */

import type * as models from "../models.js";

export type Request =
  | { type: "input.text"; payload: Omit<models.Input, "stream"> & { id: string } }
  | { type: "ui.action"; payload: Omit<models.UiAction, "stream"> & { id: string } }
  | { type: "tool.result"; payload: models.ToolResult }
  | { type: "context.event"; payload: models.WorldUpdate; madeAt: number };

export type TurnRequest = Extract<Request, { type: "input.text" | "ui.action" }>;

export function startsTurn(request: Request): request is TurnRequest {
  return request.type === "input.text" || request.type === "ui.action";
}

/** A queued report says how long it waited, so that old news is not taken for fresh. */
export function aged(request: Request): Request {
  if (request.type !== "context.event") return request;
  const age = Math.max(Date.now() - request.madeAt, 0);
  return { ...request, payload: { ...request.payload, age } };
}

/** The server orders one sender's reports, so a game need not lag behind its own backlog. */
export function mayOvertake(request: Request, queue: readonly Request[]): boolean {
  if (request.type !== "context.event") return false;
  const sender = request.payload.order?.sender;
  return queue.every(
    ({ type, payload }) => type !== "context.event" || payload.order?.sender === sender,
  );
}
