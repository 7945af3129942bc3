"""A loopback server that speaks both providers' APIs, and misbehaves on request."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STALL, TRICKLE = "stall", "trickle"


@dataclass
class Status:
    code: int
    body: str = "{}"
    headers: dict = field(default_factory=dict)


@dataclass
class Says:
    text: str
    ending: str = "done"

    def body(self, path):
        if path.endswith("/messages"):
            stop = {"done": "end_turn", "cut-off": "max_tokens", "refusal": "refusal"}[self.ending]
            usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20}
            return {"content": [{"type": "text", "text": self.text}], "stop_reason": stop, "usage": usage}
        message = {"content": self.text, "refusal": "No." if self.ending == "refusal" else None}
        choice = {"message": message, "finish_reason": "length" if self.ending == "cut-off" else "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append({"path": self.path, "headers": str(self.headers), "body": body})
        action = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        action = action(body) if callable(action) else action
        with suppress(ConnectionError):
            if action == STALL:
                server.closing.wait()
            elif action == TRICKLE:
                self._begin(Status(200), 10**6)
                while not server.closing.wait(0.02):
                    self.wfile.write(b" ")
            else:
                status = (
                    Status(200, json.dumps(action.body(self.path))) if isinstance(action, Says) else action
                )
                self._begin(status, len(status.body.encode()))
                self.wfile.write(status.body.encode())

    def _begin(self, status, length):
        self.send_response(status.code)
        for name, value in {
            "content-type": "application/json",
            "content-length": length,
            **status.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def model_server():
    """Set `.script` to what each request gets, in order. Its last item repeats."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.script, server.requests, server.closing = [], [], threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()
