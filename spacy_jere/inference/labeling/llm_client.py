"""Requests to the OpenAI-compatible endpoint that the user named, and to no other host."""

import os
import threading
from collections import Counter
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ...doc.serialization import Json
from ...errors import JereError
from ...extras import import_extra

# Not OPENAI_API_KEY, which would send a key for one provider to any other.
API_KEY_VARIABLE = "SPACY_JERE_API_KEY"
MAX_RETRIES = 6  # the client's back-off doubles from 0.5 to 8 seconds, and obeys Retry-After
TIMEOUT_SECONDS = 300
_MAX_ERROR_CHARACTERS = 300
# The client adds an organization, a project and custom headers from OPENAI_* variables.
_ALLOWED_HEADERS = {
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
_INVALID_REQUEST_STATUSES = (400, 413, 422)
_HINTS = {
    401: f"Set {API_KEY_VARIABLE} to the endpoint's key.",
    403: f"Check the key in {API_KEY_VARIABLE}.",
    404: "Check --llm-model, and that --base-url includes the API's path, such as /v1.",
    429: "Lower --concurrency, or check the account's quota.",
}


class InvalidRequestError(JereError):
    """The endpoint rejected a request's content, which is either its text or its parameters."""


class Reply(NamedTuple):
    """The first choice of a chat completion. A server can put any JSON value in each field."""

    content: object
    finish_reason: object
    refusal: object


class ChatClient:
    """A thread-safe client of the chat completions at `base_url`.

    Attributes:
        usage: The totals of `requests`, `prompt_tokens` and `completion_tokens`.
    """

    def __init__(self, base_url: str) -> None:
        self._base_url, self._host = base_url, _parse_host(base_url)
        self._api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise JereError(f"{API_KEY_VARIABLE} has a character that is not printable ASCII.")
        self._openai = import_extra("openai", "llm")
        self._client = self._create_client()
        self._lock = threading.Lock()
        self.usage = Counter[str]()

    def request_reply(self, parameters: Json) -> Reply:
        """Send one request, with retries.

        Raises:
            InvalidRequestError: If the endpoint rejects `parameters`.
            JereError: If it is unreachable, fails, or is not a chat completions API.
        """
        openai = self._openai
        try:
            completion = self._client.chat.completions.create(**parameters)
        except openai.APIStatusError as error:
            raise self._create_status_error(error.status_code, error.response.text) from None
        except openai.APIError as error:
            cause = self._redact_key(f"{error} {error.__cause__ or ''}".strip())
            raise JereError(
                f"The request to {self._base_url} failed: {cause}. Check --base-url and the server."
            ) from None
        self._add_usage(getattr(completion, "usage", None))
        choices = getattr(completion, "choices", None)
        if not isinstance(choices, list):
            raise JereError(f"{self._base_url} did not return a chat completion. {_HINTS[404]}")
        choice = choices[0] if choices else None
        message = getattr(choice, "message", None)
        return Reply(
            content=getattr(message, "content", None),
            finish_reason=getattr(choice, "finish_reason", None),
            refusal=getattr(message, "refusal", None),
        )

    def _create_client(self) -> Any:
        http_client = self._openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not _is_loopback(self._host),  # a proxy would take the text off the machine
            event_hooks={"request": [self._set_headers]},
        )
        return self._openai.OpenAI(
            base_url=self._base_url,
            api_key="set by _set_headers",
            max_retries=MAX_RETRIES,
            timeout=TIMEOUT_SECONDS,
            http_client=http_client,
        )

    def _set_headers(self, request: Any) -> None:
        for name in set(request.headers) - _ALLOWED_HEADERS:
            del request.headers[name]
        if self._api_key:
            request.headers["Authorization"] = f"Bearer {self._api_key}"

    def _add_usage(self, usage: object) -> None:
        with self._lock:
            self.usage["requests"] += 1
            for key in ("prompt_tokens", "completion_tokens"):
                if isinstance(token_count := getattr(usage, key, None), int):
                    self.usage[key] += token_count

    def _create_status_error(self, status: int, body: str) -> JereError:
        # An authentication error can quote a part of the key.
        details = "" if status in (401, 403) else self._redact_key(body)[:_MAX_ERROR_CHARACTERS]
        message = f"{self._base_url} answered HTTP {status}{f': {details!r}' if details else ''}."
        if status in _INVALID_REQUEST_STATUSES:
            return InvalidRequestError(
                f"{message} Check --llm-model and --llm-set, and that the server supports "
                "response_format json_schema."
            )
        if 300 <= status < 400:
            return JereError(f"{message} Redirects are not followed. Pass the final --base-url.")
        return JereError(f"{message} {_HINTS.get(status, 'Check the server.')}")

    def _redact_key(self, message: str) -> str:
        return message.replace(self._api_key, "<key>") if self._api_key else message


def _parse_host(base_url: str) -> str:
    """Return the host of a valid `base_url`. The error omits the URL, which can hold a key."""
    try:
        url = urlsplit(base_url)
        is_valid = url.scheme in ("http", "https") and url.port != 0 and base_url.isprintable()
    except ValueError:
        is_valid = False
    if not is_valid or not url.hostname or "@" in url.netloc or url.query or url.fragment:
        raise JereError(
            "base_url must be an http or https URL without credentials or a query, such as "
            f"http://localhost:8080/v1. Put the key in {API_KEY_VARIABLE}."
        )
    return url.hostname


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
