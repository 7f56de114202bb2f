// Against a real server, named by LOREBOOK_SERVER and LOREBOOK_TOKEN. `sdk/check test` starts one.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Lorebook, type LorebookOptions, type types } from "../src/index.js";

const server = { url: process.env.LOREBOOK_SERVER ?? "", token: process.env.LOREBOOK_TOKEN ?? "" };
const newProject = () => new Lorebook(server).project({ key: crypto.randomUUID() });
const contents = ({ memories }: types.Listed) => memories.map(({ content }) => content).reverse();

/** A client of a new project, whose attempts are numbered from 1 and go through `network`. */
async function through(
  network: (attempt: number, send: () => Promise<Response>, signal?: AbortSignal | null) => Promise<Response>,
  options: Partial<LorebookOptions> = {},
) {
  const direct = await newProject();
  const seen = { attempts: 0 };
  const faulty: typeof fetch = (url, init) => network(++seen.attempts, () => fetch(url, init), init?.signal);
  return { direct, seen, memory: new Lorebook({ ...server, scope: direct.scope, fetch: faulty, ...options }) };
}

test("a memory is recalled in its own project only", async () => {
  const [mine, other] = await Promise.all([newProject(), newProject()]);
  await mine.remember({ content: "The kiln code is 71", at: new Date("2026-03-01T09:00:00Z") });
  const [found] = (await mine.recall({ query: "kiln" })).results;
  assert.deepEqual([found?.content, found?.at], ["The kiln code is 71", "2026-03-01T09:00:00Z"]);
  assert.deepEqual((await other.recall({ query: "kiln" })).results, []);
});

test("an end user is found by key without being created", async () => {
  const [lorebook, key] = [new Lorebook(server), crypto.randomUUID()];
  await assert.rejects(lorebook.project({ key }, { create: false }), { code: "memory_scope_unknown" });
  const { scope } = await lorebook.project({ key });
  assert.equal((await lorebook.project({ key }, { create: false })).scope, scope);
});

test("callers that race for a named project all get it", async () => {
  const views = await Promise.all([1, 2, 3, 4].map(() => new Lorebook(server).project("raced")));
  await Promise.all(views.map((view, number) => view.remember({ content: `Note ${number}` })));
  assert.equal((await new Lorebook(server).list({ scope: "raced" })).memories.length, 4);
});

test("a word that only a newer server knows is passed on", async () => {
  const answer = Response.json({ memories: [{ content: "a", kind: "dream" }] });
  const { memory } = await through(() => Promise.resolve(answer));
  assert.equal((await memory.list()).memories[0]?.kind, "dream");
});

test("bad input is an error with a code", async () => {
  const memory = await newProject();
  await assert.rejects(memory.remember({ content: " " }), { name: "LorebookError", code: "memory_empty" });
  const wrong = [{ importance: NaN }, { at: new Date(NaN) }, { metadata: { big: 1n } }, { tags: new Set() }, { nope: 1 }];
  for (const fields of wrong) {
    await assert.rejects(memory.remember({ content: "x", ...fields } as types.Remember), { code: "invalid_input" });
  }
  await assert.rejects(memory.recall("kiln" as types.Recall), { code: "invalid_input" });
  await assert.rejects(new Lorebook({ ...server, token: "lbk_wrong" }).list(), { code: "unauthorized" });
  assert.throws(() => new Lorebook({ ...server, url: "localhost:7411" }), { code: "invalid_setting" });
  assert.throws(() => new Lorebook({ ...server, timeoutMs: 0 }), { code: "invalid_setting" });
  assert.throws(() => new Lorebook(server).session(), { code: "memory_scope_required" });
});

test("a change whose answer is lost takes effect once", async () => {
  const { memory, direct, seen } = await through(async (attempt, send) => {
    const response = await send();
    if (attempt === 1) throw new TypeError("connection reset");
    return attempt === 2 ? new Response("Bad gateway", { status: 502 }) : response;
  });
  // A decision is an event, so without the key each attempt would store one.
  await memory.remember({ content: "We chose SQLite", kind: "decision" });
  assert.equal(seen.attempts, 3);
  assert.deepEqual(contents(await direct.list()), ["We chose SQLite"]);
});

test("a busy server is asked again, unless it wants a long pause", async () => {
  const busy = (seconds: string) =>
    Response.json({ code: "overloaded", message: "Busy.", hint: "Wait." }, { status: 503, headers: { "retry-after": seconds } });
  const brief = await through(async (attempt, send) => (attempt === 1 ? busy("0") : send()));
  assert.deepEqual(contents(await brief.memory.list()), []);
  const long = await through(() => Promise.resolve(busy("60")));
  await assert.rejects(long.memory.list(), { code: "overloaded" });
  assert.deepEqual([brief.seen.attempts, long.seen.attempts], [2, 1]);
});

test("a silent server is given up on, by the timeout or by the caller", async () => {
  const silence = (_: number, __: unknown, signal?: AbortSignal | null) =>
    new Promise<Response>((_resolve, reject) => {
      signal?.addEventListener("abort", () => {
        reject(new Error("aborted"));
      });
    });
  const timed = await through(silence, { timeoutMs: 20, retries: 1 });
  await assert.rejects(timed.memory.list(), { code: "server_unreachable", message: /within 20 ms/ });
  const patient = await through(silence);
  await assert.rejects(patient.memory.list({}, { signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
  assert.deepEqual([timed.seen.attempts, patient.seen.attempts], [2, 1]);
});

test("a session appends its block once, and records each turn once", async () => {
  const memory = await newProject();
  await memory.remember({ content: "Answer in French" });
  const session = memory.session();
  // Larger than the server takes, so this works only if the image stays here.
  const image = { type: "image", source: { data: "A".repeat(17 << 20) } };
  const messages: object[] = [{ role: "user", content: [image, { type: "text", text: "What is this?" }] }];
  await session.prepare(await session.prepare(messages));
  assert.equal(messages.length, 2);
  assert.match(JSON.stringify(messages[1]), /Answer in French/);
  await session.record([...messages, { role: "assistant", content: "Un four." }]);
  assert.deepEqual(contents(await memory.list({ kind: "turn" })), ["What is this?", "Un four."]);
});

test("the tools answer in the format of the call, and stay in their project", async () => {
  const memory = await newProject();
  const session = memory.session();
  assert.ok((await session.tools("chat")).some((tool) => tool.function.name === "memory_save"));
  const save = (json: string) => ({ type: "function" as const, id: "a", function: { name: "memory_save", arguments: json } });
  assert.match((await session.answer(save('{"content": "The kiln code is 71"}')))?.content ?? "", /^Saved/);
  for (const json of ['{"content": "For everyone", "global": true}', '{"content": ']) {
    assert.match((await session.answer(save(json)))?.content ?? "", /invalid_input/);
  }
  assert.deepEqual(contents(await memory.list()), ["The kiln code is 71"]);

  const recall = { type: "function_call" as const, call_id: "b", name: "memory_recall", arguments: '{"query": "kiln"}' };
  assert.match((await session.answer(recall))?.output ?? "", /code is 71/);
  const foreign = { ...recall, name: "weather" };
  assert.equal(await session.answer(foreign), undefined);
});

test("a tool call whose answer is lost is not run again", async () => {
  const { memory, direct } = await through(async (attempt, send) => {
    const response = await send();
    if (attempt === 2) throw new TypeError("connection reset");
    return response;
  });
  const call = { type: "tool_use", id: "a", name: "memory_save", input: { content: "We chose SQLite", kind: "decision" } };
  await assert.rejects(memory.session().answer(call), { code: "server_unreachable" });
  assert.deepEqual(contents(await direct.list()), ["We chose SQLite"]);
});
