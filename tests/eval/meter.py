"""A relay between an agent and the endpoint, so that all agents are counted and limited alike."""

import json
import subprocess
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

OWN_HEADERS = {"host", "content-length", "connection", "accept-encoding", "expect"}


class Relay(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, kind, body):
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except OSError:
            pass  # the agent has ended

    def refuse(self, why):
        self.server.trouble = why
        self.answer(400, "application/json", json.dumps({"error": {"message": why}}).encode())

    def forward(self, body):
        headers = {
            name: value for name, value in self.headers.items() if name.lower() not in OWN_HEADERS
        }
        try:
            try:
                reply = urllib.request.urlopen(
                    urllib.request.Request(self.server.origin + self.path, body, headers)
                )
            except urllib.error.HTTPError as refusal:
                reply = refusal
            with reply:
                data = reply.read()
        except OSError as error:
            return self.refuse(f"cannot reach the endpoint: {error}")
        if body:
            self.server.count(body, reply.status, data)
        self.answer(reply.status, reply.headers.get("Content-Type", "application/json"), data)

    def do_GET(self):
        self.forward(None)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.turns >= self.server.max_turns:
            return self.refuse("out of turns")
        if self.server.max_output:
            request = json.loads(body)
            usual = "max_output_tokens" if self.server.api == "responses" else "max_tokens"
            request["max_completion_tokens" if "max_completion_tokens" in request else usual] = (
                self.server.max_output
            )
            body = json.dumps(request).encode()
        self.forward(body)


class Meter(ThreadingHTTPServer):
    """Serves at .url within a with. .input includes the tokens that a cache held."""

    def __init__(self, endpoint, api, max_turns, max_output, log):
        super().__init__(("127.0.0.1", 0), Relay)
        parts = urlsplit(endpoint)
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.url = f"http://127.0.0.1:{self.server_port}{parts.path}"
        self.api, self.max_turns, self.max_output, self.log = api, max_turns, max_output, log
        self.turns = self.input = self.output = 0
        self.trouble = ""
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def count(self, request, status, reply):
        with self.lock, open(self.log, "ab") as log:
            log.write(b"%s\n%s\n" % (request, reply))
            self.trouble = "" if status == 200 else f"the endpoint answered {status}"
            if self.trouble:
                return
            self.turns += 1
            decoded = subprocess.run(
                ["agent-stream", "--decode", "--api", self.api], input=reply, capture_output=True
            )
            for record in map(json.loads, decoded.stdout.splitlines()):
                usage = record.get("usage", {}) if record["type"] == "assistant" else {}
                self.input += sum(
                    usage.get(name, 0) for name in ("input", "cache_read", "cache_write")
                )
                self.output += usage.get("output", 0)
