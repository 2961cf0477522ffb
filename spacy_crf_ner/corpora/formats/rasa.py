"""Rasa's training data: examples under their intents, with entities marked inline.

The format is described at https://rasa.com/docs/reference/primitives/training-data-format.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from spacy_crf_ner.corpora.classes import read_classified
from spacy_crf_ner.corpora.formats.yaml_tree import Node, parse_yaml
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.source import Source, excerpt

SUFFIXES = (".yml", ".yaml")
_NLU_KEY = re.compile(r"""["']?nlu["']?:\s*(?:#.*)?$""")
_INTENT_KEY = re.compile(r"\s*- intent: *\S+\s*$")
_ANY_KEY = re.compile(r"[\s-]*[\w-]+:(?: |$)")
_HEADING = re.compile(r"## ?(intent|synonym|regex|lookup): ?(\S.*)")
_COMMENT = re.compile(r"<!--.{0,1000}?-->")
_ENTITY = re.compile(
    r"\[(?P<text>[^][]+)\]"
    r"(?:\((?P<label>[^:)[]{1,200}+)(?::[^)]{1,1000}+)?\)"
    r"|(?P<json>\{[^}]{1,1000}+\}|\[\s*\{[^]]{1,5000}+\]))"
)
_NOT_INTENTS = "synonyms, patterns and lookup tables, not read"


class _Example(NamedTuple):
    line: int
    intent: str
    marked: str


def recognises(source: Source) -> bool:
    lines = source.first_lines
    is_yaml = source.suffix in SUFFIXES and any(map(_ANY_KEY.match, lines))
    has_keys = any(_NLU_KEY.match(line) or _INTENT_KEY.match(line) for line in lines)
    return is_yaml or has_keys or _is_markdown(source)


def holds_examples(file: Source) -> bool:
    """Unlike the settings, stories and rules that lie beside it in a project."""
    return file.suffix in SUFFIXES and any(_NLU_KEY.match(line) for _, line in file.lines())


def read(source: Source) -> Iterator[Record]:
    examples = list(_markdown_examples(source) if _is_markdown(source) else _yaml_examples(source))
    return read_classified(source, lambda source: map(partial(_to_record, source), examples))


def _is_markdown(source: Source) -> bool:
    has_heading = any(map(_HEADING.match, source.first_lines))
    is_yaml = source.suffix in SUFFIXES or any(map(_NLU_KEY.match, source.first_lines))
    return has_heading and not is_yaml


def _markdown_examples(source: Source) -> Iterator[_Example]:
    """`nlu.md`, as Rasa 1 had it."""
    intent = None
    for number, written in source.lines():
        line = _COMMENT.sub("", written).strip()
        if heading := _HEADING.match(line):
            intent = heading[2] if heading[1] == "intent" else None
            if intent is None:
                source.notice(number, _NOT_INTENTS)
        elif intent and line.startswith(("-", "*", "+")):
            yield _Example(number, intent, line[1:].strip())


def _yaml_examples(source: Source) -> Iterator[_Example]:
    root = parse_yaml(source)
    sections = root.get("nlu") or root
    if sections.kind != "sequence" and not (sections.kind == "scalar" and root.get("nlu")):
        raise source.error(
            1, "this YAML has no list under 'nlu:'. Give Rasa's nlu.yml, or its folder."
        )
    for section in sections.items():
        if intent := section.get("intent"):
            examples = section.get("examples")
            if not (intent.text and examples):
                raise source.error(section.line, "an intent needs a name and 'examples:'.")
            for line, marked in _list_examples(source, examples):
                yield _Example(line, intent.text.strip(), marked.strip())
        elif any(map(section.get, ("synonym", "regex", "lookup"))):
            source.notice(section.line, _NOT_INTENTS)
        else:
            raise source.error(section.line, "this is no intent, synonym, regex or lookup.")


def _list_examples(source: Source, examples: Node) -> Iterator[tuple[int, str]]:
    """They are the lines of one string or, to carry metadata, a list with a `text` in each."""
    for example in examples.items():
        yield example.line, (example.get("text") or example).text
    for number, line in examples.lines():
        if line.lstrip().startswith("-"):
            yield number, line.lstrip()[1:]
        elif line.lstrip().startswith("#"):
            source.notice(number, "comments among the examples")
        elif line.strip():
            source.repair(number, "example that does not start with '-'", "left out, as Rasa does")


def _to_record(source: Source, example: _Example) -> Record:
    spans, removed = [], 0
    for match in _ENTITY.finditer(example.marked):
        start, size = match.start() - removed, len(match["text"])
        labels = (
            [match["label"]] if match["label"] else _labels(source, example.line, match["json"])
        )
        spans += [Span(start, start + size, label.strip()) for label in labels]
        removed += len(match[0]) - size
    text = _ENTITY.sub(lambda match: match["text"], example.marked)
    return Record(text, tuple(spans), {example.intent: 1.0}, place=source.place(example.line))


def _labels(source: Source, line: int, written: str) -> list[str]:
    try:
        value: Any = json.loads(written)
        entities = value if isinstance(value, list) else [value]
        labels = [entity["entity"].strip() for entity in entities]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise source.error(
            line, f'{excerpt(written)} names no entity. Write it like [Paris]{{"entity": "city"}}.'
        ) from None
    if any("role" in entity or "group" in entity for entity in entities):
        source.notice(line, "entities with a role or a group, read without it")
    return labels
