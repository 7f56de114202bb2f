"""Saves a memory and finds it again. No server and no key."""

from lorebook import Lorebook

memory = Lorebook().project("shop")
memory.remember("We install packages with pnpm")
print(memory.recall("which package manager?")["results"][0]["content"])
