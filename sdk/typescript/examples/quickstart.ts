// Saves a memory and finds it again. Set LOREBOOK_SERVER and LOREBOOK_TOKEN.

import { Lorebook } from "lorebook";

const lorebook = new Lorebook({ url: process.env.LOREBOOK_SERVER ?? "", token: process.env.LOREBOOK_TOKEN ?? "" });
const memory = await lorebook.project("shop");
await memory.remember({ content: "We install packages with pnpm" });
const { results } = await memory.recall({ query: "which package manager?" });
console.log(results[0]?.content);
