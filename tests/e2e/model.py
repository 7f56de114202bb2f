"""A model server that answers from a script, in Anthropic's, OpenAI's and Google's formats, and keeps each request."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Say:
    text: str


@dataclass
class Call:
    name: str
    arguments: Json
    namespace: str | None = None


Step = Say | Call


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: deque[Step] = deque()
        self.requests: list[Json] = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def answer(self, request: Json) -> Step:
        # Hosts also ask for titles and the like. Only the conversation itself offers tools.
        if not request.get("tools"):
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
        if stream is None:
            return self.send_error(404)
        step = self.server.answer(request)
        frames = stream(step, len(self.server.requests), request)
        body = "".join(map(encode, frames)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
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
