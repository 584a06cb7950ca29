"""A language model behind any OpenAI-compatible URL: vLLM, llama.cpp, Ollama or a hosted API."""

import json
import random
import re
import threading
from dataclasses import replace
from time import sleep
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from hitherto import tracing
from hitherto.models.connecting import http_client
from hitherto.models.llm import Completion, ContextOverflow, LanguageSettings, TimedOut, estimate_tokens
from hitherto.models.llm_dialect import Dialect
from hitherto.models.llm_replies import Refusal, Reply, read_reply
from hitherto.models.llm_schemas import Schema

if TYPE_CHECKING:
    import openai

_FIRST_PAUSE = 0.5
_MAX_PAUSE = 20.0
_THINKING_ALLOWANCES = (2048, 6144, 12_288)  # with an answer, the last is within a common limit of 16,384
_OLLAMA_WINDOW = 4096  # its default with less than 24 GiB of video memory
_MAX_KNOWN_SCHEMAS = 4096
_TOO_LONG = "The prompt does not fit the language model's context window."


class OpenAiCompatibleModel:
    """Learns what its server accepts from the server's answers, and remembers that until the process ends."""

    def __init__(self, settings: LanguageSettings) -> None:
        self.name = settings.llm_model
        self.context_window = settings.llm_context_window
        self._settings = settings
        self._server = _Server(settings)
        self._dialect = Dialect()
        self._accepted: set[int] = set()  # a hash of each schema and dialect that has been answered
        self._thinking_allowance = 0
        # Until it overflows, a server's window is taken to have room for thinking beyond the setting.
        self._has_overflowed = False
        self._ollama_window: int | None = None

    def complete(
        self, instructions: str, data: str, *, max_tokens: int, schema: Schema | None = None
    ) -> Completion:
        with tracing.model_span("chat", self.name, remote=True) as span:
            span.set({"gen_ai.provider.name": "openai", "gen_ai.request.max_tokens": max_tokens})
            answer = self._complete(instructions, data, max_tokens, schema)
            span.set(
                {
                    "gen_ai.usage.input_tokens": answer.prompt_tokens,
                    "gen_ai.usage.output_tokens": answer.completion_tokens,
                }
            )
            return answer

    def _complete(self, instructions: str, data: str, max_tokens: int, schema: Schema | None) -> Completion:
        size, read, written = estimate_tokens(instructions + data), 0, 0
        while True:
            limit = self._limit(size, max_tokens)
            try:
                reply = self._negotiate(instructions, data, schema, limit)
            except ContextOverflow:
                if self._limit(size, max_tokens) < limit:
                    continue  # it may have been only the room for thinking that did not fit
                raise
            answer = reply.completion
            read, written = read + answer.prompt_tokens, written + answer.completion_tokens
            if reply.from_ollama:
                self._check_ollama_window(size + min(answer.completion_tokens, max_tokens))
            if answer.cut_off:
                self._allow_thinking(reply.thinking_tokens if answer.text else limit)
            if not answer.cut_off or self._limit(size, max_tokens) <= limit:
                return replace(answer, prompt_tokens=read, completion_tokens=written)

    def notes(self) -> list[str]:
        """What it has had to change for this server so far."""
        notes = list(self._dialect.notes())
        if self._thinking_allowance:
            notes.append(
                f"The model thinks, so each answer may take {self._thinking_allowance:,} more tokens."
            )
        if self.context_window < self._settings.llm_context_window:
            advice = " Set OLLAMA_CONTEXT_LENGTH on the server to raise it." if self._ollama_window else ""
            notes.append(f"The window is {self.context_window:,} tokens, so less is read at a time.{advice}")
        return notes

    def _limit(self, prompt_tokens: int, max_tokens: int) -> int:
        """Servers count thinking against the answer's limit."""
        limit = max_tokens + self._thinking_allowance
        if self._has_overflowed:
            return max(max_tokens, min(limit, self.context_window - prompt_tokens))
        return limit

    def _allow_thinking(self, tokens: int) -> None:
        if tokens > self._thinking_allowance:
            enough = (allowance for allowance in _THINKING_ALLOWANCES if allowance > tokens)
            self._thinking_allowance = next(enough, _THINKING_ALLOWANCES[-1])

    def _check_ollama_window(self, needed: int) -> None:
        """Ollama cuts a prompt that is too long without an error, so its window has to be asked for."""
        if self._ollama_window is None:
            was_set = "llm_context_window" in self._settings.model_fields_set
            window = self._server.ollama_window() or (self.context_window if was_set else _OLLAMA_WINDOW)
            self.context_window = min(self.context_window, window)
            self._ollama_window = window
        if needed > self._ollama_window:
            raise ContextOverflow(_TOO_LONG)

    def _negotiate(self, instructions: str, data: str, schema: Schema | None, limit: int) -> Reply:
        """Send ever plainer requests until one is answered. A step that leads to no answer is forgotten."""

        def fields(dialect: Dialect) -> dict[str, Any]:
            request = dialect.request(instructions, data, schema, self._settings.llm_options)
            return dialect.without_refused({"max_tokens": limit, **request})

        dialect = known = self._dialect
        # If this very form has been answered before, a refusal with no reason is about the text.
        guess = _form(schema, known) not in self._accepted
        while True:
            sent = fields(dialect)
            try:
                reply = self._server.ask(sent, instructions + data)
                break
            except Refusal as refusal:
                self._raise_if_final(refusal)
                steps = dialect.plainer(refusal.words, known.format, guess)
                step = next((step for step in steps if fields(step) != sent), None)
                if step is None:
                    raise refusal.as_error() from None
                dialect = step
        answer = reply.completion
        if schema and answer.text and not answer.cut_off and not re.search(r"[{\[]", answer.text):
            dialect = replace(dialect, ignores_format=True)
        if len(self._accepted) > _MAX_KNOWN_SCHEMAS:
            self._accepted = set()
        self._accepted.add(_form(schema, dialect))
        if dialect != known:  # otherwise this thread could undo what another has just learned
            self._dialect = dialect
        return reply

    def _raise_if_final(self, refusal: Refusal) -> None:
        """Raise unless another form of the request could help."""
        if refusal.is_overflow:
            self._has_overflowed = True
            self.context_window = min(self.context_window, refusal.window or self.context_window)
            raise ContextOverflow(_TOO_LONG) from None
        if not refusal.may_be_about_form:
            raise refusal.as_error() from None


class _Server:
    """The connection, which backs off while the server is busy or down."""

    def __init__(self, settings: LanguageSettings) -> None:
        self._settings = settings
        self._key = settings.llm_key.get_secret_value().strip() or "none"
        # Azure's address for a deployment has a query, and is often given with the route.
        url = urlsplit(settings.llm_url)
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        self._url = url._replace(path=path, query="", fragment="").geturl()
        self._query = dict(parse_qsl(url.query))
        self._lock = threading.Lock()
        self._client: openai.OpenAI | None = None

    def ask(self, fields: dict[str, Any], prompt: str) -> Reply:
        failures = 0
        while True:
            try:
                return read_reply(self._post(fields), prompt)
            except Refusal as refusal:
                if refusal.is_out_of_tokens:  # how some APIs report that thinking left no room to answer
                    return Reply(Completion("", cut_off=True))
                if not refusal.is_transient or failures == self._settings.llm_retries:
                    raise
                sleep(_pause(failures, refusal.retry_after))
            failures += 1

    def ollama_window(self) -> int | None:
        """The window with which Ollama has loaded the model, if it says."""
        import openai

        url, model = self._url.removesuffix("/v1") + "/api/ps", self._settings.llm_model.lower()
        try:
            loaded = json.loads(self._connect().get(url, cast_to=str, options={"timeout": 10}))["models"]
            windows = {each["name"].lower(): each.get("context_length") for each in loaded}
            return int(windows.get(model) or windows[f"{model}:latest"])
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            return None

    def _post(self, fields: dict[str, Any]) -> Any:
        import openai

        completions = self._connect().chat.completions.with_raw_response
        headers = self._headers() | tracing.outside_headers()
        try:
            reply = completions.create(
                model=self._settings.llm_model, messages=[], extra_body=fields, extra_headers=headers
            )
        except openai.APIStatusError as error:
            response = error.response
            raise Refusal(error.status_code, response.text, response.headers.get("retry-after")) from None
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ == "ReadTimeout":
                raise TimedOut("The language model did not answer within HITHERTO_LLM_TIMEOUT.") from None
            raise Refusal(0) from None
        try:
            return reply.http_response.json()
        except ValueError:
            return None

    def _headers(self) -> dict[str, Any]:
        """Azure's dated API wants a key in a header of its own. Only an Entra token, a JWT, is a bearer."""
        import openai

        if "api-version" in self._query and not self._key.startswith("eyJ"):
            return {"api-key": self._key, "Authorization": openai.Omit()}
        return {}

    def _connect(self) -> "openai.OpenAI":
        import openai

        with self._lock:
            if self._client is None:
                client = openai.OpenAI(
                    base_url=self._url,
                    api_key=self._key,
                    default_query=self._query,
                    timeout=openai.Timeout(self._settings.llm_timeout, connect=10),
                    max_retries=0,
                    http_client=http_client(
                        openai.DefaultHttpxClient, self._settings.llm_url, follow_redirects=False
                    ),
                )
                # The client fills these from OPENAI_* variables, which are meant for another host.
                client.organization = client.project = client.admin_api_key = None
                client._custom_headers = {}
                self._client = client
            return self._client


def _form(schema: Schema | None, dialect: Dialect) -> int:
    return hash((json.dumps(schema), dialect))


def _pause(failures: int, retry_after: str | None) -> float:
    if retry_after and re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", retry_after):
        return min(float(retry_after), _MAX_PAUSE)
    return min(_FIRST_PAUSE * 2.0 ** min(failures, 10), _MAX_PAUSE) * random.uniform(0.5, 1)
