"""A mock of the chat completions API, on a loopback port."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from ...support import CORPUS

RELATIONS = sorted({relation for triples in CORPUS.values() for _, relation, _ in triples})


class Response(NamedTuple):
    status: int
    body: object
    headers: dict = {}


class Request(NamedTuple):
    text: str
    body: dict
    headers: dict


def make_reply(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return Response(200, {"choices": [choice], "usage": usage})


def make_triples_reply(triples):
    keys = ("subject", "relation", "object", "subject_type", "object_type")
    items = [dict(zip(keys, triple, strict=False)) for triple in triples]
    return make_reply(json.dumps({"triples": items}))


def make_error(status, message="error"):
    return Response(status, {"error": {"message": message}}, {"retry-after-ms": "1"})


def answer_from_corpus(text):
    return make_triples_reply(CORPUS.get(text, []))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = json.loads(body["messages"][-1]["content"])["text"]
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Request(text, body, headers))
        if (response := self.server.respond(text)) is None:
            return  # closes the connection without a response
        is_json = not isinstance(response.body, bytes)
        content = json.dumps(response.body).encode() if is_json else response.body
        self.send_response(response.status)
        default_headers = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (default_headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class MockServer(ThreadingHTTPServer):
    """Answers each request with `respond(text)`, and records it in `requests`."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.respond = [], answer_from_corpus

    def list_texts(self):
        return [request.text for request in self.requests]

    def get_flags(self):
        return ["--teacher", "llm", "--base-url", self.url, "--llm-model", "mock"]


@contextmanager
def start_server():
    with MockServer() as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def write_inputs(directory, texts=CORPUS):
    """Write `schema.yml` and `texts.jsonl`."""
    (directory / "schema.yml").write_text(f"relations: {json.dumps(RELATIONS)}")
    lines = (json.dumps({"id": index, "text": text}) + "\n" for index, text in enumerate(texts))
    (directory / "texts.jsonl").write_text("".join(lines))
