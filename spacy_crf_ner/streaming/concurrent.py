"""Redaction under asyncio. The model runs in a thread, on all waiting streams at once."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Mapping

from spacy.language import Language

from spacy_crf_ner.pipeline.component import CrfNer
from spacy_crf_ner.streaming.patterns import DEFAULT_PATTERNS, Pattern
from spacy_crf_ner.streaming.redaction import Redactor, Replacement
from spacy_crf_ner.streaming.stream import Entity, EntityStream, advance

_CHARACTERS_AT_ONCE = 2048  # Tokenizing runs on the event loop, so it goes in short turns.

_Key = tuple[asyncio.AbstractEventLoop, CrfNer]
_Waiting = dict[EntityStream, asyncio.Future[list[Entity]]]
_workers: dict[_Key, tuple[_Waiting, asyncio.Task[None]]] = {}


def aredact(
    nlp: Language,
    chunks: AsyncIterable[str],
    labels: Iterable[str] | None = None,
    patterns: Mapping[str, Pattern] = DEFAULT_PATTERNS,
    replace: Replacement = "[{label}]",
) -> AsyncIterator[str]:
    """`redact` for an async source. Concurrent calls on one pipeline share batches."""
    redactor = Redactor(nlp, labels, patterns, replace)

    async def step(text: str, *, final: bool = False) -> str:
        stream = redactor.stream
        entities = await _advance(stream) if stream.accept(text, final=final) else []
        return redactor.release(text, entities, final=final)

    async def pieces() -> AsyncIterator[str]:
        async for chunk in chunks:
            redactor.stream.check(chunk)
            for start in range(0, len(chunk), _CHARACTERS_AT_ONCE):
                if start:
                    await asyncio.sleep(0)
                if piece := await step(chunk[start : start + _CHARACTERS_AT_ONCE]):
                    yield piece
        if piece := await step("", final=True):
            yield piece

    return pieces()


def _advance(stream: EntityStream) -> asyncio.Future[list[Entity]]:
    loop = asyncio.get_running_loop()
    key = (loop, stream.component)
    if key not in _workers:
        waiting: _Waiting = {}
        _workers[key] = (waiting, loop.create_task(_work(key, waiting)))
    future = _workers[key][0][stream] = loop.create_future()
    return future


async def _work(key: _Key, waiting: _Waiting) -> None:
    """Streams that become ready while one batch runs make up the next."""
    batch: _Waiting = {}
    try:
        while waiting:
            batch = dict(waiting)
            waiting.clear()
            results = await asyncio.to_thread(advance, list(batch))
            for future, entities in zip(batch.values(), results, strict=True):
                if not future.done():  # Its reader may have been cancelled.
                    future.set_result(entities)
    except Exception as error:
        for future in (batch | waiting).values():
            if not future.done():
                future.set_exception(error)
    finally:
        del _workers[key]
        for future in (batch | waiting).values():
            future.cancel()  # Does nothing to one that has its result.
