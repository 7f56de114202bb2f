import { LorebookError } from "./error.js";
import type { Operations } from "./operations.js";
import type { CallOptions, Transport } from "./transport.js";
import type { Context, GetContext } from "./types.js";

/** Keeps the tools apart from an application's own. */
const PREFIX = "memory_";
const OUTLINE_KEYS = ["role", "type", "text", "id", "call_id", "tool_call_id", "tool_use_id", "approval_request_id"];

export interface SessionOptions extends Pick<GetContext, "model" | "mute" | "preload" | "budget"> {
  /** A new one by default. */
  id?: string;
  /** Whether to record the turns; true by default. */
  capture?: boolean;
}

/** The message that `prepare` appends. It is valid in all three formats. */
export interface Block {
  role: "user";
  content: string;
}

type Schema = { type: "object" } & Record<string, unknown>;
type Named = { name: string; description: string };
type Listed = Named & { inputSchema: Schema };
type Cancellable = Pick<CallOptions, "signal">;

/** A tool's definition, for Anthropic Messages, OpenAI Chat Completions and OpenAI Responses. */
export interface ToolDefinitions {
  anthropic: Named & { input_schema: Schema };
  chat: { type: "function"; function: Named & { parameters: Schema } };
  responses: Named & { type: "function"; parameters: Schema; strict: false };
}
export type Format = keyof ToolDefinitions;

/** A tool's result, by the `type` of its call. */
export interface ToolResults {
  tool_use: { type: "tool_result"; tool_use_id: string; content: string; is_error: boolean };
  function: { role: "tool"; tool_call_id: string; content: string };
  function_call: { type: "function_call_output"; call_id: string; output: string };
}

const DEFINE: { [F in Format]: (named: Named, schema: Schema) => ToolDefinitions[F] } = {
  anthropic: (named, input_schema) => ({ ...named, input_schema }),
  chat: (named, parameters) => ({ type: "function", function: { ...named, parameters } }),
  responses: (named, parameters) => ({ type: "function", ...named, parameters, strict: false }),
};

/** One conversation. It keeps no copy of the messages, so they may be trimmed, rolled back or sent again. */
export class Session {
  readonly id: string;
  /** What the last `prepare` found: the memories sent, those left out and why, and warnings. */
  lastContext: Context | undefined;
  readonly #book: Operations;
  readonly #transport: Transport;
  readonly #capture: boolean;
  readonly #settings: GetContext;
  readonly #toolsPath: string;
  #tools: Listed[] | undefined;

  constructor(book: Operations, transport: Transport, scope: string, options: SessionOptions) {
    const { id = crypto.randomUUID(), capture = true, ...settings } = options;
    this.id = id;
    this.#book = book;
    this.#transport = transport;
    this.#capture = capture;
    this.#settings = settings;
    this.#toolsPath = `/mcp?${new URLSearchParams({ project: scope, session: id }).toString()}`;
  }

  /**
   * Appends the block that is due, if any, and records the new turns. Call it before every model request.
   *
   * Gives the same array. Keep the block in it, since the prompt may only grow, and do not show it to the user.
   */
  async prepare<Message>(messages: (Message | Block)[], { signal }: Cancellable = {}): Promise<(Message | Block)[]> {
    const request = { ...this.#settings, session: this.id, messages: outline(messages) };
    const context = (this.lastContext = await this.#book.context(request, { signal }));
    await this.record(messages, { signal });
    if (context.message) messages.push(context.message as Block);
    return messages;
  }

  /** Stores the prompts and final replies that are new. Call it once the model has answered. */
  async record(messages: readonly unknown[], { signal }: Cancellable = {}): Promise<void> {
    if (this.#capture) await this.#book.capture({ session: this.id, messages: outline(messages) }, { signal });
  }

  /** The definitions of the memory tools. They never change, so they do not disturb the prompt cache. */
  async tools<F extends Format>(format: F, options: Cancellable = {}): Promise<ToolDefinitions[F][]> {
    if (!Object.hasOwn(DEFINE, format)) {
      throw new LorebookError("invalid_input", `There is no format ${format}.`, "Use anthropic, chat or responses.");
    }
    const tools = structuredClone(await this.#listed(options));
    return tools.map(({ name, description, inputSchema }) =>
      DEFINE[format]({ name: PREFIX + name, description }, inputSchema),
    );
  }

  /**
   * Runs a tool call of any of the three formats, and gives its result in that format.
   *
   * A refusal is a result too, for the model to act on. Anything but a call to one of `tools` gives undefined.
   */
  answer<Type extends string>(
    call: { type: Type },
    options?: Cancellable,
  ): Promise<ToolResults[Type & keyof ToolResults] | undefined>;
  async answer(call: { type: string }, options: Cancellable = {}): Promise<unknown> {
    if (!["tool_use", "function", "function_call"].includes(call.type)) return undefined;
    const target = call.type === "function" ? get(call, "function") : call;
    const tool = (await this.#listed(options)).find(({ name }) => PREFIX + name === get(target, "name"));
    if (!tool) return undefined;
    const { text, isError } = await this.callTool(tool.name, get(target, "input") ?? get(target, "arguments"), options);
    if (call.type === "function") return { role: "tool", tool_call_id: get(call, "id"), content: text };
    if (call.type === "function_call") return { type: "function_call_output", call_id: get(call, "call_id"), output: text };
    return { type: "tool_result", tool_use_id: get(call, "id"), content: text, is_error: isError };
  }

  /** Runs a tool on an object or on JSON. Gives the text for the model, and whether that is a refusal. */
  async callTool(name: string, given: unknown, options: Cancellable = {}): Promise<{ text: string; isError: boolean }> {
    const parsed = parseArguments(given);
    if (!parsed) {
      const [message, hint] = ["The arguments are not a JSON object.", "Call the tool again as its schema describes."];
      return { text: JSON.stringify({ code: "invalid_input", message, hint }), isError: true };
    }
    const tool = name.startsWith(PREFIX) ? name.slice(PREFIX.length) : name;
    const result = await this.#mcp("tools/call", { name: tool, arguments: parsed }, options);
    const { content, isError = false } = result as { content: { text: string }[]; isError?: boolean };
    return { text: content.map(({ text }) => text).join(""), isError };
  }

  async #listed(options: Cancellable): Promise<Listed[]> {
    return (this.#tools ??= get(await this.#mcp("tools/list", {}, options), "tools") as Listed[]);
  }

  /** The server's MCP endpoint has the tools. It knows no idempotency keys, so a call is not blindly sent again. */
  async #mcp(method: string, params: object, options: Cancellable): Promise<unknown> {
    const request = { jsonrpc: "2.0", id: 1, method, params };
    const answer = await this.#transport.post(this.#toolsPath, request, options, method === "tools/list");
    const result = get(answer, "result");
    if (result !== undefined) return result;
    const message = `The server's tools failed: ${String(get(get(answer, "error"), "message"))}.`;
    throw new LorebookError("internal_error", message, "Check that the server is as new as this package.");
  }
}

function get(item: unknown, key: string): unknown {
  return typeof item === "object" && item !== null ? (item as Record<string, unknown>)[key] : undefined;
}

function parseArguments(given: unknown): object | undefined {
  try {
    const value: unknown = typeof given === "string" ? JSON.parse(given) : given;
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Who said what, and which calls are answered. Images, files and tool results stay with the caller. */
function outline(messages: readonly unknown[]): unknown[] {
  if (!Array.isArray(messages)) {
    throw new LorebookError("invalid_messages", "The messages are not an array.", "Pass them as they go to the model.");
  }
  return messages.map((message) => {
    const kept = outlinePart(message);
    if (kept.role === undefined || kept.role === "tool" || kept.role === "function") return kept;
    for (const key of ["content", "tool_calls"]) {
      const value = get(message, key);
      kept[key] = Array.isArray(value) ? value.map(outlinePart) : value;
    }
    return kept;
  });
}

function outlinePart(part: unknown): Record<string, unknown> {
  const texts = OUTLINE_KEYS.filter((key) => typeof get(part, key) === "string");
  return Object.fromEntries(texts.map((key) => [key, get(part, key)]));
}
