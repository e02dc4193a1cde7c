"""A server with an OpenAI-style interface, on the loopback address, that misbehaves on request."""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "made-up-key-0123456789abcdef"


def sums(count):
    """These are the lines of a file of items."""
    items = ({"id": n, "question": f"What is {n} + 7?", "answer": str(n + 7)} for n in range(count))
    return "".join(json.dumps(item) + "\n" for item in items)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][0]["content"]
        with server.guard:
            server.prompts.append(prompt)
            server.times.append(time.monotonic())
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
            trouble = server.trouble(prompt, server.prompts.count(prompt))
        time.sleep(server.seconds)
        if trouble == "hang":
            server.closing.wait(30)
        with server.guard:
            server.busy -= 1
        if self.headers["Authorization"] != f"Bearer {KEY}":
            trouble = 401
        if trouble not in ("hang", "drop"):
            with suppress(OSError):
                self.answer(prompt, trouble)

    def answer(self, prompt, trouble):
        a, b = map(int, re.findall(r"\d+", prompt)[-2:])
        slips = a % 2 and "like this" not in prompt
        content = None if trouble == "empty" else f" {a + b + slips}\n"
        reply = json.dumps({"choices": [{"message": {"content": content}}]}).encode()
        if isinstance(trouble, int):
            # Some servers do quote the key.
            self.send_response(trouble, f"Refused {self.headers['Authorization']}")
            self.send_header("Retry-After", "1" if trouble == 429 else "0")
        else:
            self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """It adds rightly after examples, and otherwise slips where the first number is odd.

    `trouble(prompt, attempt)` gives a status, "hang", "drop", "empty" or None.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.guard, server.closing = threading.Lock(), threading.Event()
        server.prompts, server.times, server.busy, server.most_busy = [], [], 0, 0
        server.seconds, server.trouble = 0, lambda prompt, attempt: None
        monkeypatch.setenv("LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("LLM_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
