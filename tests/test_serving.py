"""Runs the server of docs/serving.md on a free loopback port."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest
import uvicorn

from .support import CORPUS, ROOT

TIMEOUT = 60


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


@pytest.fixture
def example(saved, tmp_path, monkeypatch):
    """Yield the globals of the running example, with its bound `address`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my-model").mkdir()
    (tmp_path / "my-model/model-best").symlink_to(saved)
    configs = []
    monkeypatch.setattr(
        uvicorn, "run", lambda app, **options: configs.append(uvicorn.Config(app, **options))
    )
    (code,) = re.findall("```python\n(.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.S)
    exec(code, scope := {"__name__": "__main__"})
    (config,) = configs
    assert config.host == "127.0.0.1"
    config.port = 0
    server = uvicorn.Server(config)
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    wait_until(lambda: server.started)
    scope["address"] = server.servers[0].sockets[0].getsockname()
    yield scope
    server.should_exit = True
    thread.join(TIMEOUT)
    assert not thread.is_alive()


def post_body(example, body):
    with closing(HTTPConnection(*example["address"], timeout=TIMEOUT)) as connection:
        connection.request("POST", "/triples", body)
        response = connection.getresponse()
        return response.status, response.read()


def post_text(example, text):
    return post_body(example, json.dumps({"text": text}))


def test_concurrent_requests_share_batches_and_get_their_own_triples(example):
    texts, batch_sizes, extract_triples = [*CORPUS] * 2, [], example["extract_triples"]

    def extract_when_all_are_queued(batch):
        batch_sizes.append(len(batch))
        wait_until(lambda: sum(batch_sizes) + example["queue"].qsize() == len(texts))
        return extract_triples(batch)

    example.update(extract_triples=extract_when_all_are_queued, MAX_BATCH_SIZE=5)
    with ThreadPoolExecutor(len(texts)) as executor:
        responses = list(executor.map(lambda text: post_text(example, text), texts))
    for text, (status, body) in zip(texts, responses, strict=True):
        triples = json.loads(body)["triples"]
        actual = {(t["subject"]["text"], t["relation"], t["object"]["text"]) for t in triples}
        assert (status, actual) == (200, set(CORPUS[text]))
    assert max(batch_sizes) == 5 and len(batch_sizes) == 4


def test_the_server_continues_after_invalid_requests_and_a_failed_batch(example):
    for body in (b"", b"[]", b'{"text": 1}', b'{"text": "\\ud800"}', b'{"text": "\xff"}'):
        assert post_body(example, body)[0] == 422
    oversized_body = json.dumps({"text": "a" * example["MAX_BODY_BYTES"]}).encode()
    assert post_body(example, oversized_body)[0] == 413
    assert post_body(example, iter([oversized_body]))[0] == 413  # chunked, without a length
    example["nlp"].max_length = 30
    assert post_text(example, "word " * 10)[0] == 500
    assert post_text(example, "") == (200, b'{"triples":[]}')
    assert post_text(example, "Zyxwv lives in Qwertz.")[0] == 200
    assert "Zyxwv" not in example["nlp"].vocab.strings
