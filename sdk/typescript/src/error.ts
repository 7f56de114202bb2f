import type { Code } from "./types.js";

/** A refusal or a failure. `code` is stable, `message` says what happened, and `hint` what to do next. */
export class LorebookError extends Error {
  override readonly name = "LorebookError";

  constructor(
    readonly code: Code,
    message: string,
    readonly hint: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
