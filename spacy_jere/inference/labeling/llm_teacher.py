"""Labeling texts with an LLM behind an OpenAI-compatible endpoint."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from ...data.relation_schema import RelationSchema
from ...doc.serialization import Json
from ...errors import JereError, check_minimum
from ...pipeline.loading import create_blank_pipeline
from .base import Teacher, TextLabels
from .llm_client import ChatClient, InvalidRequestError, Reply
from .llm_prompt import build_messages, build_response_format
from .llm_replies import REFUSED, TRUNCATED, create_failed_labels, parse_reply

DEFAULT_CONCURRENCY = 8
_MAX_COMPLETION_TOKENS = 4096  # reasoning models count their reasoning too
_REQUESTS_PER_THREAD = 8  # in a chunk, which ends by waiting for its slowest request
_PROBE_TEXT = "Good morning."
_RESERVED_SETTINGS = ("messages", "model", "n", "stream")


class LlmTeacher(Teacher):
    """Sends one request for each text, with structured output.

    Args:
        schema: The relations to ask for.
        base_url: The endpoint, such as `http://localhost:8080/v1`.
        model: The model's name at the endpoint.
        settings: Further fields of each request, such as `{"temperature": 0}`.
        concurrency: The maximum number of open requests.
        lang: The language code of the tokenizer that aligns the names in a reply.
    """

    is_billed = True

    def __init__(
        self,
        schema: RelationSchema,
        *,
        base_url: str,
        model: str,
        settings: Mapping[str, Any] | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        lang: str = "en",
    ) -> None:
        check_minimum("concurrency", concurrency, 1)
        self._settings = dict(sorted((settings or {}).items()))
        if reserved := [name for name in _RESERVED_SETTINGS if name in self._settings]:
            raise JereError(f"--llm-set cannot change {', '.join(reserved)}. Remove it.")
        self._schema, self._base_url, self._model = schema, base_url.rstrip("/"), model
        self._concurrency, self.chunk_size = concurrency, _REQUESTS_PER_THREAD * concurrency
        self._client = ChatClient(base_url)
        self._nlp = create_blank_pipeline(lang)
        self._probe_lock, self._has_valid_parameters = threading.Lock(), False

    @property
    def name(self) -> str:
        return f"llm:{self._model}"

    def compute_fingerprint(self) -> str:
        return json.dumps(["llm", self._base_url, self._nlp.lang, self._build_parameters("")])

    def get_usage(self) -> dict[str, int]:
        return dict(self._client.usage)

    def label_texts(self, texts: Sequence[str]) -> list[TextLabels]:
        labels: dict[str, TextLabels] = {}
        self.stream_labels(list(dict.fromkeys(texts)), labels.__setitem__)
        return [labels[text] for text in texts]

    def stream_labels(
        self, texts: Sequence[str], on_labels: Callable[[str, TextLabels], None]
    ) -> None:
        lock, stop_requested = threading.Lock(), threading.Event()

        def label_text(text: str) -> None:
            if stop_requested.is_set():
                return
            try:
                reply = self._request_reply(text)
                with lock:
                    on_labels(text, self._convert_reply(reply, text))
            except BaseException:
                stop_requested.set()
                raise

        # Leaving the block waits for the open requests, whose replies are already paid for.
        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                for future in as_completed([pool.submit(label_text, text) for text in texts]):
                    future.result()
            finally:
                stop_requested.set()

    def _request_reply(self, text: str) -> Reply | None:
        """Return `None` if the endpoint rejects `text`, but accepts the other parameters."""
        try:
            reply = self._client.request_reply(self._build_parameters(text))
        except InvalidRequestError:
            with self._probe_lock:
                if not self._has_valid_parameters:
                    self._client.request_reply(self._build_parameters(_PROBE_TEXT))
                    self._has_valid_parameters = True
            return None
        return reply

    def _convert_reply(self, reply: Reply | None, text: str) -> TextLabels:
        if reply is None or reply.refusal or reply.finish_reason == "content_filter":
            return create_failed_labels(REFUSED)
        if reply.finish_reason == "length":
            return create_failed_labels(TRUNCATED)
        return parse_reply(reply.content, self._nlp.make_doc(text), self._schema)

    def _build_parameters(self, text: str) -> Json:
        has_limit = "max_tokens" in self._settings  # the older name, which excludes the newer
        return {
            "model": self._model,
            "messages": build_messages(self._schema, text),
            "response_format": build_response_format(self._schema),
            **({} if has_limit else {"max_completion_tokens": _MAX_COMPLETION_TOKENS}),
            "extra_body": self._settings,
        }
