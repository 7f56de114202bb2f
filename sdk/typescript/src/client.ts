import { LorebookError } from "./error.js";
import { Operations, SCOPED } from "./operations.js";
import { Session, type SessionOptions } from "./session.js";
import { type CallOptions, Transport, type TransportOptions } from "./transport.js";
import type { Code } from "./types.js";

export interface LorebookOptions extends TransportOptions {
  /** The scope of every request that names none: `global`, or a project's name or id. See also `project`. */
  scope?: string;
}

/** The client of a Lorebook server. */
export class Lorebook extends Operations {
  readonly scope: string | undefined;
  readonly #options: LorebookOptions;
  readonly #transport: Transport;

  constructor(options: LorebookOptions) {
    super();
    this.#transport = new Transport(options);
    this.#options = options;
    this.scope = options.scope;
  }

  /**
   * A client with a project as its scope. The project is created if need be.
   *
   * Give a name, or a `key`: your own id for it, such as an end user's, which is compared byte for byte.
   * With `create: false`, a project that does not exist is refused with `memory_scope_unknown`.
   */
  async project(project: string | { key: string; name?: string }, { create = true } = {}): Promise<Lorebook> {
    if (!create) {
      const scope = typeof project === "string" ? project : `key:${project.key}`;
      return new Lorebook({ ...this.#options, scope: (await this.getProject({ scope })).project?.id ?? scope });
    }
    if (typeof project !== "string") {
      return new Lorebook({ ...this.#options, scope: (await this.createProject(project)).project.id });
    }
    // Looking first lets a token that may not create projects use one that exists.
    await this.list({ scope: project, limit: 1 }).catch(async (error: unknown) => {
      rethrowUnless("memory_scope_unknown", error);
      await this.createProject({ name: project }).catch((error: unknown) => {
        rethrowUnless("project_name_taken", error);
      });
    });
    return new Lorebook({ ...this.#options, scope: project });
  }

  /** One conversation in this scope. Pass the `id` of an earlier one to resume it. */
  session(options: SessionOptions = {}): Session {
    if (this.scope === undefined) {
      const hint = 'Use `await lorebook.project("NAME")`, or pass `scope: "global"`.';
      throw new LorebookError("memory_scope_required", "No scope was given, and there is no default one.", hint);
    }
    return new Session(this, this.#transport, this.scope, options);
  }

  protected async call(operation: string, request: unknown, options?: CallOptions): Promise<unknown> {
    if (typeof request !== "object" || request === null || Array.isArray(request)) {
      throw new LorebookError("invalid_input", "The request is not an object.", 'Pass one such as { query: "..." }.');
    }
    const scope = (request as { scope?: unknown }).scope ?? this.scope;
    return this.#transport.post(`/v1/${operation}`, SCOPED.has(operation) ? { ...request, scope } : request, options);
  }
}

function rethrowUnless(code: Code, error: unknown): void {
  if (!(error instanceof LorebookError && error.code === code)) throw error;
}
