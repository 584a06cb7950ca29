"""Sends pieces to the model.

After a failed call it retries with less text, and in the end fails the batch.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from hitherto.errors import ExtractionFailed
from hitherto.ingest.extractors.base import ExtractionContext
from hitherto.ingest.extractors.llm.batching import EpisodePiece, divide
from hitherto.ingest.extractors.llm.calls import ModelSession
from hitherto.ingest.extractors.llm.grounding import GroundedClaim, GroundingChecker
from hitherto.ingest.extractors.llm.prompt import (
    REMINDER,
    Background,
    gather_background,
    instructions_for,
    write_prompt,
)
from hitherto.ingest.extractors.llm.schema import (
    CLAIM_LIMITS,
    MAX_PIECES,
    MAX_SENTENCE_LENGTH,
    parse_reply,
    reply_schema,
)
from hitherto.ingest.ontology import Ontology
from hitherto.models.llm import Completion, ContextOverflow, TimedOut
from hitherto.models.llm_schemas import Schema, without
from hitherto.text.quotes import QuoteSource

_TEXT_TOKENS = 1200  # in one call: the claims of a dense text are several times its length
_TOKENS_A_CLAIM = 130
_MAX_ANSWER_TOKENS = 4096


class _Unfinished(ExtractionFailed):
    """The answer hit its token limit or its limit of claims."""


class _Malformed(ExtractionFailed):
    pass


class PieceReader:
    def __init__(
        self,
        session: ModelSession,
        context: ExtractionContext,
        ontology: Ontology,
        words: dict[str, list[str]],
    ) -> None:
        self._session = session
        self._context = context
        self._ontology = ontology
        self._words = words
        self._passages: dict[str, QuoteSource] = {}
        self._bounds_strings = False

    def read(self, pieces: Iterable[EpisodePiece]) -> list[GroundedClaim]:
        return [grounded for group in _pack(pieces) for grounded in self._read(group)]

    def _read(self, pieces: Sequence[EpisodePiece]) -> list[GroundedClaim]:
        """The first piece that cannot be read ends the batch, so a broken model costs only a few calls."""
        background = gather_background(pieces, self._context, self._words)
        smaller = _halve(pieces)
        try:
            return self._ask(pieces, background, final=not smaller)
        except TimedOut:
            if not smaller:
                raise
        except _Malformed:
            if len(pieces) == 1:
                with suppress(ContextOverflow, _Unfinished):
                    return self._ask(pieces, background, final=not smaller, reminder=REMINDER)
        except (ContextOverflow, _Unfinished):
            pass
        if smaller:
            return [grounded for part in smaller for grounded in self._read(part)]
        return self._ask(pieces, Background(), final=True, most=CLAIM_LIMITS[-2])

    def _ask(
        self,
        pieces: Sequence[EpisodePiece],
        background: Background,
        final: bool,
        most: int = 0,
        reminder: str = "",
    ) -> list[GroundedClaim]:
        data, tokens = write_prompt(pieces, background) + reminder, sum(piece.tokens for piece in pieces)
        records = any(piece.record is not None for piece in pieces)
        instructions = instructions_for(self._ontology, records)
        room = self._session.room(instructions, data)
        if room < 2 * tokens + 2 * _TOKENS_A_CLAIM:
            raise ContextOverflow(
                "The instructions and ontology leave the language model no room to answer:"
                " raise HITHERTO_LLM_CONTEXT_WINDOW and the server's context length, or shorten them."
            )
        expected = len(pieces) + tokens // 10
        most = most or next((limit for limit in CLAIM_LIMITS if limit > expected), CLAIM_LIMITS[-1])
        schema = reply_schema(self._ontology, most, records)
        allowance = min(room, _MAX_ANSWER_TOKENS, (most + 1) * _TOKENS_A_CLAIM + tokens)
        completion = self._call(instructions, data, schema, allowance, final)
        if completion.cut_off:
            raise _Unfinished("The language model's answer was cut off, even for a short passage.")
        try:
            reply = parse_reply(completion.text)
        except ValueError:
            raise _Malformed("The language model did not answer with claims in the requested form.") from None
        checker = GroundingChecker(pieces, background, reply.entities, self._passages, self._context.entities)
        checked = [checker.check(reported) for reported in reply.claims]
        grounded_claims = _distinct(grounded for grounded in checked if isinstance(grounded, GroundedClaim))
        # A full list may have left claims out, unless it was filled with repeats and inventions.
        if len(checked) == most and (len(grounded_claims) == most or not final):
            raise _Unfinished("The language model found more claims in a short passage than fit its answer.")
        for fault in checked:
            if isinstance(fault, str):
                self._context.count(dropped_claims=1, **{f"dropped_for_{fault}": 1})
        if not grounded_claims and any(map(checker.is_from_earlier, reply.claims)):
            # It read the context in place of the episodes, so nothing is yet known of what they say.
            return self._ask(pieces, replace(background, earlier=[]), final, most, reminder)
        return grounded_claims

    def _call(self, instructions: str, data: str, schema: Schema, allowance: int, final: bool) -> Completion:
        """Strings are bounded only for a model that does not end them by itself.

        In a string with a `maxLength`, xgrammar (vLLM's grammar engine) allows no escape, so a quotation
        could hold no quotation mark, backslash or line break.
        """
        if not self._bounds_strings:
            completion = self._session.call(instructions, data, without(schema, ["maxLength"]), allowance)
            if not (completion.cut_off and (final or _runs_on(completion.text))):
                return completion
            self._bounds_strings = True
        return self._session.call(instructions, data, schema, allowance)


def _runs_on(text: str) -> bool:
    """Whether a reply stops in a string that is longer than any should be."""
    return len(re.sub(r"\\.", "_", text).rpartition('"')[2]) > MAX_SENTENCE_LENGTH


def _pack(pieces: Iterable[EpisodePiece]) -> Iterator[list[EpisodePiece]]:
    group: list[EpisodePiece] = []
    for piece in pieces:
        if group and (len(group) == MAX_PIECES or sum(p.tokens for p in (*group, piece)) > _TEXT_TOKENS):
            yield group
            group = []
        group.append(piece)
    if group:
        yield group


def _halve(pieces: Sequence[EpisodePiece]) -> list[Sequence[EpisodePiece]]:
    if len(pieces) > 1:
        return [pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :]]
    return [[part] for part in divide(pieces[0])]


def _distinct(grounded_claims: Iterable[GroundedClaim]) -> list[GroundedClaim]:
    first: dict[tuple[str, ...], GroundedClaim] = {}
    for grounded in grounded_claims:
        reported = grounded.reported
        key = (
            grounded.episode.id,
            reported.subject,
            reported.relation,
            reported.object,
            reported.state,
            reported.when,
            reported.subject_who,
            reported.object_who,
        )
        first.setdefault(key, grounded)
    return list(first.values())
