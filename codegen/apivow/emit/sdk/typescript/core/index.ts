/** The hand-written part of a TypeScript SDK. Each one gets a copy, as `core`. */

export { type ApiPromise, BaseClient, Resource, type RawResponse } from "./client.js";
export type { Api, ClientOptions, Operation, RequestOptions } from "./declarations.js";
export { ApiError } from "./errors.js";
export { hasScope } from "./scopes.js";
export type { Shape } from "./shapes.js";
export { Stream, type StreamEvent, type UnknownEvent } from "./streams.js";
export type { FileInput, NoParams, Unknown, UnknownTag } from "./values.js";
