// Written by `lorebook setup`, which replaces or removes this file. Change this line to make it your own.
import { execFile } from "node:child_process";

const [program, ...options] = COMMAND;
const TOOLS = ["bash", "read", "edit", "write", "apply_patch"];

export const Lorebook = async ({ directory }) => {
  const sessions = new Map();
  const running = new Set();

  // `source` is why the conversation needs opening, until it has been opened.
  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, { id, source: "startup" }).get(id);

  // Gives the text for the model. No failure of the hook reaches the turn.
  function hook(event, { id, parent, model, turn }, fields) {
    const whose = parent ? { session_id: parent, agent_id: id } : { session_id: id };
    const payload = { hook_event_name: event, cwd: directory, model, prompt_id: turn, ...whose, ...fields };
    const answered = new Promise((resolve) => {
      const child = execFile(program, options, { timeout: 30_000, windowsHide: true }, (_, printed) => resolve(printed));
      child.stdin.on("error", () => {}).end(JSON.stringify(payload));
    })
      .then((printed) => JSON.parse(printed).hookSpecificOutput.additionalContext)
      .catch(() => "")
      .finally(() => running.delete(answered));
    running.add(answered);
    return answered;
  }

  async function tell(event, session, fields) {
    const { source, parent } = session;
    session.source = undefined;
    const opening = source && (await hook(parent ? "SubagentStart" : "SessionStart", session, { source }));
    return [opening, await hook(event, session, fields)].filter(Boolean).join("\n\n");
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = Object.assign(sessionOf(sessionID), { turn: message.id, model: message.model?.modelID });
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
      const text = await tell("UserPromptSubmit", session, { prompt: typed.map((part) => part.text).join("\n") });
      // Parts are ordered by id, and a synthetic one is sent to the model without being shown.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}z`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const session = Object.assign(sessionOf(sessionID), { reply: undefined });
      if (!TOOLS.includes(tool)) return;
      const tool_response = tool === "bash" ? { metadata: result.metadata, output: result.output } : {};
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response };
      const text = await tell("PostToolUse", session, call);
      if (text) result.output += `\n\n${text}`;
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      sessionOf(sessionID).reply = text;
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") sessionOf(properties.info.id).parent = properties.info.parentID;
      if (type === "session.deleted") sessions.delete(properties.info.id);
      if (type === "session.compacted") {
        Object.assign(sessionOf(properties.sessionID), { source: "compact", reply: undefined });
      }
      if (type === "session.idle") {
        const session = sessionOf(properties.sessionID);
        const { reply } = session;
        session.reply = undefined;
        if (reply && !session.parent) await hook("Stop", session, { last_assistant_message: reply });
      }
    },

    // OpenCode does not wait for `event`, and `opencode run` would end before the last reply is stored.
    dispose: async () => {
      await Promise.all(running);
    },
  };
};
