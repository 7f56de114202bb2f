export { Lorebook, type LorebookOptions } from "./client.js";
export { LorebookError } from "./error.js";
export type { Block, Format, Session, SessionOptions, ToolDefinitions, ToolResults } from "./session.js";
export type { CallOptions } from "./transport.js";
export type * as types from "./types.js";
