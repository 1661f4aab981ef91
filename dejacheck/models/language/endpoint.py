"""A model behind the chat completions API of OpenAI, which Ollama, llama.cpp and vLLM offer too."""

import base64
import json
import os
import time
from typing import Any
from urllib.parse import unquote

import httpx

from dejacheck.errors import InputError, ModelError
from dejacheck.models.language.interface import Prompt, Reply

Json = dict[str, Any]

KEY_VARIABLE = "DEJACHECK_LLM_KEY"
_MOST_BYTES = 5_000_000
_TOP_TOKENS = 5  # The most that Azure's OpenAI service gives.
_BUSY = (429, 502, 503, 504)
_PAUSES = (0.5, 2.0)
_OPTIONAL = ("logprobs", "temperature", "max_tokens")
"""Some models refuse these with a 400 that names them."""


class Endpoint:
    at_once = 4

    def __init__(self, address: str) -> None:
        address, _, model = address.partition("#")
        try:
            url = httpx.URL(address)
        except httpx.InvalidURL:
            raise InputError("The language model's address is not valid.") from None
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} may hold only printable ASCII characters.")
        self._path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url, self._model = url, unquote(model)
        self._refused: set[str] = set()
        self.may_see = True
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            # A proxy would carry a post off the machine that its user meant it to stay on.
            trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),
        )

    @property
    def name(self) -> str:
        return self._model.rpartition("/")[2] or self._url.host  # llama.cpp names a model by its path.

    def reply(self, prompt: Prompt, seconds: float) -> Reply:
        deadline = time.monotonic() + seconds
        try:
            self._model = self._model or self._only_model(deadline)
            choice = self._complete(prompt, deadline)["choices"][0]
            tokens = (choice.get("logprobs") or {}).get("content") or ()
            first: Json = next((each for each in tokens if any(map(str.isalpha, each["token"]))), {})
            openings = [
                (str(each["token"]), min(float(each["logprob"]), 0))
                for each in first.get("top_logprobs") or ()
            ]
            text = (choice["message"].get("content") or "").encode(errors="replace").decode()
            return Reply(text.strip(), openings)
        except httpx.TimeoutException:
            raise ModelError(f"it gave no answer within {seconds:g} seconds") from None
        except httpx.HTTPError as error:
            raise ModelError(f"{self._url.host} cannot be reached ({type(error).__name__})") from None
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            raise ModelError("its reply is not that of an OpenAI-compatible endpoint") from None

    def _only_model(self, deadline: float) -> str:
        names = [str(each["id"]) for each in self._parsed(*self._send("models", None, deadline))["data"]]
        if len(names) != 1:
            listed = (
                ", ".join(name.rpartition("/")[2] if name.startswith("/") else name for name in names[:8])
                or "none"
            )
            raise ModelError(f"put #MODEL after the address, to choose among its models: {listed}")
        return names[0]

    def _complete(self, prompt: Prompt, deadline: float) -> Any:
        while True:
            refused = set(self._refused)
            status, body = self._send("chat/completions", self._request(prompt, refused), deadline)
            named = {name for name in _OPTIONAL if name.encode() in body.lower()} - refused
            if status not in (400, 403, 422) or not named:
                break
            self._refused |= named
        if status == 500 and prompt.jpeg and b"image input is not supported" in body:  # llama.cpp
            self.may_see = False
        return self._parsed(status, body)

    def _request(self, prompt: Prompt, refused: set[str]) -> Json:
        content: object = prompt.text
        if prompt.jpeg:
            picture = {"url": f"data:image/jpeg;base64,{base64.b64encode(prompt.jpeg).decode()}"}
            content = [{"type": "image_url", "image_url": picture}, {"type": "text", "text": prompt.text}]
        return {
            "model": self._model,
            "messages": [{"role": "user", "content": content}],
            "max_completion_tokens" if "max_tokens" in refused else "max_tokens": prompt.most_tokens,
            **({} if "temperature" in refused else {"temperature": 0}),
            **({} if "logprobs" in refused else {"logprobs": True, "top_logprobs": _TOP_TOKENS}),
        }

    def _send(self, route: str, request: object, deadline: float) -> tuple[int, bytes]:
        url = self._url.copy_with(path=f"{self._path}/{route}")
        for pause in (*_PAUSES, None):
            with self._client.stream(
                "POST" if request else "GET", url, json=request, timeout=_left(deadline)
            ) as response:
                body = b""
                for chunk in response.iter_bytes():
                    _left(deadline)  # httpx limits each read, so a trickle would never end.
                    if len(body := body + chunk) > _MOST_BYTES:
                        raise ModelError("its reply is too long")
            if response.status_code not in _BUSY or pause is None:
                break
            asked = response.headers.get("retry-after", "")
            if (pause := float(asked) if asked.isdecimal() else pause) >= _left(deadline):
                break
            time.sleep(pause)
        return response.status_code, body

    def _parsed(self, status: int, body: bytes) -> Any:
        """A server's own message is not shown, since it may quote the key or the post."""
        if status != 200:
            hints = {401: f"; check {KEY_VARIABLE}", 404: "; check the address and the model's name"}
            raise ModelError(f"{self._url.host} answered {status}{hints.get(status, '')}")
        return json.loads(body)


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise httpx.ReadTimeout("")
    return left
