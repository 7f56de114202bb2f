import { LorebookError } from "./error.js";
import type { ErrorBody } from "./types.js";

/** Longer than a server's own limit, so that its refusal arrives first. */
const TIMEOUT_MS = 60_000;
const LONGEST_TIMEOUT_MS = 86_400_000;
const FIRST_PAUSE_MS = 100;
/** A server that asks for a longer pause is not waited for. */
const LONGEST_PAUSE_MS = 5_000;

export interface TransportOptions {
  /** The address of `lorebook serve`. */
  url: string;
  /** A token from `lorebook token create`. */
  token: string;
  /** The longest wait for one attempt; 60,000 by default. */
  timeoutMs?: number;
  /** How often a request is sent again; 3 by default. It takes effect at most once. */
  retries?: number;
  /** Used in place of the global `fetch`. */
  fetch?: typeof fetch;
}

export interface CallOptions {
  /** Gives up on the call, which may still take effect. */
  signal?: AbortSignal;
  /** Makes your own repeat of a change, within a day, get the first answer. By default each call has a new key. */
  idempotencyKey?: string;
}

/** An attempt that failed, and how long to wait before another, if one could do better. */
interface Setback {
  error: LorebookError;
  pauseMs?: number;
}

/** JSON over HTTP, with timeouts and retries. */
export class Transport {
  readonly #url: string;
  readonly #token: string;
  readonly #timeoutMs: number;
  readonly #retries: number;
  readonly #fetch: typeof fetch | undefined;

  constructor({ url, token, timeoutMs = TIMEOUT_MS, retries = 3, fetch }: TransportOptions) {
    this.#url = trimmed(url).replace(/\/+$/, "");
    this.#token = trimmed(token);
    if (!/^https?:\/\/[^@?#]+$/i.test(this.#url) || !URL.canParse(this.#url)) {
      const hint = "Write it as https://host or http://127.0.0.1:7411, and give the token separately.";
      throw new LorebookError("invalid_setting", "The server's address is not a plain HTTP address.", hint);
    }
    if (!isHeaderWord(this.#token)) {
      throw new LorebookError("unauthorized", "There is no usable token.", "Make one with `lorebook token create`.");
    }
    if (!(timeoutMs > 0 && timeoutMs <= LONGEST_TIMEOUT_MS && Number.isInteger(retries) && retries >= 0)) {
      const hint = "Use a timeout above 0 and up to a day, and a whole number of retries.";
      throw new LorebookError("invalid_setting", "The timeout or the number of retries is out of range.", hint);
    }
    this.#timeoutMs = Math.ceil(timeoutMs);
    this.#retries = retries;
    this.#fetch = fetch;
  }

  /** With `mayRepeat` false, it is sent again only if the server says that it did nothing. */
  async post(path: string, request: object, options: CallOptions = {}, mayRepeat = true): Promise<unknown> {
    const { signal, idempotencyKey = crypto.randomUUID() } = options;
    if (!isHeaderWord(idempotencyKey)) {
      throw new LorebookError("invalid_input", "The idempotency key is not usable.", "Use ASCII, such as a UUID.");
    }
    const body = encode(request);
    for (let attempts = 0; ; attempts++) {
      const outcome = await this.#attempt(path, body, idempotencyKey, signal);
      if ("answer" in outcome) return outcome.answer;
      const { error, pauseMs } = outcome;
      const isSafe = mayRepeat || error.code === "rate_limited" || error.code === "overloaded";
      if (!isSafe || pauseMs === undefined || pauseMs > LONGEST_PAUSE_MS || attempts >= this.#retries) throw error;
      await sleep(Math.max(pauseMs, FIRST_PAUSE_MS * 2 ** Math.min(attempts, 5)), signal);
    }
  }

  async #attempt(path: string, body: string, key: string, signal?: AbortSignal): Promise<{ answer: object } | Setback> {
    const limit = new AbortController();
    const timer = setTimeout(() => {
      limit.abort();
    }, this.#timeoutMs);
    try {
      const response = await (this.#fetch ?? fetch)(this.#url + path, {
        method: "POST",
        body,
        headers: {
          accept: "application/json, text/event-stream",
          authorization: `Bearer ${this.#token}`,
          "content-type": "application/json",
          "idempotency-key": key,
          "lorebook-surface": "library",
        },
        // A redirect would turn the POST into a GET, or take the token elsewhere.
        redirect: "manual",
        signal: signal ? AbortSignal.any([signal, limit.signal]) : limit.signal,
      });
      const answer = decode(await response.text());
      return response.status === 200 && answer ? { answer } : this.#refusal(response, answer);
    } catch (cause) {
      signal?.throwIfAborted();
      const message = `Cannot reach ${this.#url}${limit.signal.aborted ? ` within ${this.#timeoutMs} ms` : ""}.`;
      const hint = "Check the address and your network, and that `lorebook serve` is running there.";
      return { error: new LorebookError("server_unreachable", message, hint, { cause }), pauseMs: 0 };
    } finally {
      clearTimeout(timer);
    }
  }

  #refusal({ status, headers }: Response, { code, message, hint }: Partial<ErrorBody> = {}): Setback {
    const seconds = Number.parseInt(headers.get("retry-after") ?? "");
    const asked = Number.isNaN(seconds) ? undefined : seconds * 1000;
    if (code && message && hint) return { error: new LorebookError(code, message, hint), pauseMs: asked };
    const error = new LorebookError(
      "server_unreachable",
      `What answered ${status} at ${this.#url} is not Lorebook.`,
      "Check that the address is that of `lorebook serve`, with the right one of http and https.",
    );
    // A proxy answers so while the server behind it restarts.
    return { error, pauseMs: asked ?? (status >= 500 ? 0 : undefined) };
  }
}

/** A caller without types may pass an unset environment variable. */
function trimmed(text: unknown): string {
  return typeof text === "string" ? text.trim() : "";
}

function isHeaderWord(text: string): boolean {
  return /^[!-~]+$/.test(text);
}

function encode(request: object): string {
  try {
    return JSON.stringify(request, function (this: Record<string, unknown>, key, value: unknown) {
      // JSON would turn these into null or {}, which the server would take for nothing.
      const given = this[key];
      const number = given instanceof Date ? given.getTime() : given;
      if (typeof number === "number" && !Number.isFinite(number)) throw new TypeError(`${key} is not finite`);
      if (value instanceof Map || value instanceof Set) throw new TypeError(`${key} is a Map or a Set`);
      return value;
    });
  } catch (cause) {
    const hint = "Use text, finite numbers, booleans, dates, arrays and plain objects.";
    throw new LorebookError("invalid_input", `The request cannot be written as JSON: ${String(cause)}.`, hint, { cause });
  }
}

function decode(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}
