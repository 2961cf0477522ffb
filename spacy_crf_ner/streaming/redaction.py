"""Masking entities and patterns in text that is still arriving."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace as changed
from string import Formatter

from spacy.language import Language

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.streaming.patterns import DEFAULT_PATTERNS, Pattern, PatternScanner
from spacy_crf_ner.streaming.stream import Entity, EntityStream

Replacement = str | Callable[[Entity], str]


def redact(
    nlp: Language,
    chunks: Iterable[str],
    labels: Iterable[str] | None = None,
    patterns: Mapping[str, Pattern] = DEFAULT_PATTERNS,
    replace: Replacement = "[{label}]",
) -> Iterator[str]:
    """Yield the text as it settles, with entities and matches of `patterns` replaced.

    labels: The model's labels to mask; all of them by default. Patterns are always masked.
    patterns: Regular expressions by label. Extend `DEFAULT_PATTERNS` to keep e-mail addresses.
    replace: A function of an `Entity`, or a template with `{label}` and `{number}`. The same
        text under the same label always gets the same number.

    If `chunks` raises, the text that had not settled is never yielded.
    """
    redactor = Redactor(nlp, labels, patterns, replace)

    def pieces() -> Iterator[str]:
        for chunk in [chunks] if isinstance(chunks, str) else chunks:
            yield redactor.release(chunk, redactor.stream.feed(chunk))
        yield redactor.release("", redactor.stream.close(), final=True)

    return (piece for piece in pieces() if piece)


class Redactor:
    """Holds text back until the stream and every pattern have decided on it."""

    def __init__(
        self,
        nlp: Language,
        labels: Iterable[str] | None,
        patterns: Mapping[str, Pattern],
        replace: Replacement,
    ) -> None:
        self.stream = EntityStream(nlp)
        if not isinstance(patterns, Mapping):
            raise TypeError("patterns maps labels to regular expressions. For none, pass {}.")
        self._scanners = [PatternScanner(label, pattern) for label, pattern in patterns.items()]
        known = [*self.stream.component.labels, *patterns]
        self._labels = set(
            known if labels is None else [labels] if isinstance(labels, str) else labels
        )
        if unknown := self._labels.difference(known):
            raise InputError(
                f"Nothing would be masked for {', '.join(sorted(unknown))}. "
                f"The labels are {', '.join(known)}."
            )
        self._replace = _from_template(replace) if isinstance(replace, str) else replace
        self._text = ""  # From `_released` on.
        self._released = 0
        self._scanned = 0
        self._masks: list[Entity] = []

    def release(self, chunk: str, entities: list[Entity], *, final: bool = False) -> str:
        """Given a chunk and what the stream returned for it, the text that can now be shown."""
        self._text += chunk
        self._masks += [entity for entity in entities if entity.label in self._labels]
        settled = self.stream.settled
        if settled == self._released and not final:
            return ""
        unscanned = self._text[self._scanned - self._released :]
        self._scanned += len(unscanned)
        for scanner in self._scanners:
            self._masks += scanner.feed(unscanned, final=final)
            settled = min(settled, scanner.settled)

        pieces = []
        base = position = self._released
        waiting = deque(sorted(self._masks, key=lambda mask: mask.start))
        while waiting and waiting[0].start < settled:
            group = [waiting.popleft()]
            start, end = group[0].start, group[0].end
            while waiting and waiting[0].start < end:
                group.append(waiting.popleft())
                end = max(end, group[-1].end)
            if end > settled:  # A mask still to come could overlap it.
                waiting.extendleft(group)
                settled = start
                break
            longest = max(
                group, key=lambda mask: (mask.end - mask.start, mask.confidence, mask.label)
            )
            merged = changed(
                longest, start=start, end=end, text=self._text[start - base : end - base]
            )
            pieces += [self._text[position - base : start - base], self._replace(merged)]
            position = end
        pieces.append(self._text[position - base : settled - base])
        self._masks = list(waiting)
        self._text, self._released = self._text[settled - base :], settled
        return "".join(pieces)


def _from_template(template: str) -> Callable[[Entity], str]:
    try:
        template.format(label="PER", number=1)
    except (LookupError, ValueError, AttributeError, TypeError) as error:
        raise InputError(
            f"Cannot use the replacement {template!r}. A template may hold {{label}} and "
            "{number}; write {{ and }} for braces."
        ) from error
    if all(field != "number" for _, field, _, _ in Formatter().parse(template)):
        return lambda entity: template.format(label=entity.label, number=0)
    numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def numbered(entity: Entity) -> str:
        seen = numbers[entity.label]
        number = seen.setdefault(" ".join(entity.text.casefold().split()), len(seen) + 1)
        return template.format(label=entity.label, number=number)

    return numbered
