"""A model server that answers from a script, in Anthropic's, OpenAI's and Google's formats, and keeps each request."""

import json
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from uuid import uuid4

Json = dict[str, Any]


@dataclass
class Say:
    text: str


@dataclass
class Call:
    name: str
    arguments: Json
    namespace: str | None = None


@dataclass
class Script(Call):
    """A call whose input is text, which is under `input` in its arguments."""


Step = Say | Call


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: deque[Step] = deque()
        self.requests: list[Json] = []
        self.threads: dict[str, Json] = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def answer_whole(self, request: Json, wording: Callable[[Step, str, Json], Json]) -> Json:
        """A request that continues one of Anthropic's threads has only its new messages. It is kept in full."""
        if earlier := self.threads.get(request.pop("thread", {}).get("previous_message_id")):
            request = earlier | request | {"messages": earlier["messages"] + request["messages"]}
        reply = wording(self.answer(request), uuid4().hex, request)
        if wording is whole_message:
            said = {"role": "assistant", "content": reply["content"]}
            self.threads[reply["id"]] = request | {"messages": [*request["messages"], said]}
        return reply

    def answer(self, request: Json) -> Step:
        # Hosts also ask for titles and the like. Only the conversation itself offers tools.
        if not request.get("tools") and '"additional_tools"' not in json.dumps(request.get("input")):
            return Say("Noted.")
        self.requests.append(request)
        return self.script.popleft() if self.script else Say("Done.")


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        formats = {"/messages": anthropic, "/responses": responses, ":streamGenerateContent": gemini}
        stream = next((stream for ending, stream in formats.items() if path.endswith(ending)), None)
        whole = next((whole for ending, whole in WHOLE.items() if path.endswith(ending)), None)
        if whole and not request.get("stream"):
            self.reply("application/json", json.dumps(self.server.answer_whole(request, whole)))
        elif stream:
            frames = stream(self.server.answer(request), len(self.server.requests), request)
            self.reply("text/event-stream", "".join(map(encode, frames)))
        else:
            self.send_error(404)

    def reply(self, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def encode(frame: Json) -> str:
    name = f"event: {frame['type']}\n" if "type" in frame else ""
    return f"{name}data: {json.dumps(frame)}\n\n"


def anthropic(step: Step, number: int, request: Json) -> list[Json]:
    block: Json
    if isinstance(step, Say):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.text}
    else:
        block, stop = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(step: Step, number: int, request: Json) -> list[Json]:
    item: Json
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    elif isinstance(step, Script):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step.name, **step.arguments}
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step.name}
        item |= {"arguments": json.dumps(step.arguments), "namespace": step.namespace}
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def gemini(step: Step, number: int, request: Json) -> list[Json]:
    part = (
        {"text": step.text} if isinstance(step, Say) else {"functionCall": {"name": step.name, "args": step.arguments}}
    )
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def whole_message(step: Step, id: str, request: Json) -> Json:
    block: Json
    if isinstance(step, Say):
        block, stop = {"type": "text", "text": step.text}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": f"toolu_{id}", "name": step.name, "input": step.arguments}, "tool_use"
    return {**anthropic(step, 0, request)[0]["message"], "id": f"msg_{id}", "content": [block], "stop_reason": stop}


def whole_response(step: Step, id: str, request: Json) -> Json:
    item = responses(step, 0, request)[1]["item"]
    item |= {"id": f"msg_{id}"} if isinstance(step, Say) else {"call_id": f"call_{id}"}
    return {"id": f"resp_{id}", "object": "response", "status": "completed", "output": [item]}


def whole_completion(step: Step, id: str, request: Json) -> Json:
    said: Json
    if isinstance(step, Say):
        said, stop = {"content": step.text}, "stop"
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        said, stop = {"tool_calls": [{"type": "function", "id": f"call_{id}", "function": function}]}, "tool_calls"
    return {"id": id, "choices": [{"index": 0, "message": {"role": "assistant", **said}, "finish_reason": stop}]}


# The answers to a request that does not stream.
WHOLE = {"/messages": whole_message, "/responses": whole_response, "/chat/completions": whole_completion}
