"""The options of every command that reads a corpus."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_crf_ner.corpora.options import COLUMN_ROLES, FORMATS, OFFSET_UNITS, ReadOptions
from spacy_crf_ner.errors import InputError


def with_corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags, which it receives as its parameter `options`.

    @with_corpus_options
    def evaluate(corpus: list[Path], *, options: ReadOptions) -> None: ...
    """
    flags = inspect.signature(_read_options).parameters
    own = [
        item for item in inspect.signature(command).parameters.values() if item.name != "options"
    ]

    @functools.wraps(command)
    def wrapper(*args: Any, **kwargs: Any) -> None:
        given = {name: kwargs.pop(name) for name in flags if name in kwargs}
        command(*args, options=_read_options(**given), **kwargs)

    parameters = [*own, *flags.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {item.name: item.annotation for item in parameters}
    return wrapper


def parse_pairs(text: str, flag: str, example: str) -> dict[str, str]:
    """Read `a=x,b=y`. A name alone stands for itself."""
    pairs: dict[str, str] = {}
    for item in text.split(","):
        name, equals, value = (part.strip() for part in item.partition("="))
        if not name or name in pairs or (equals and not value):
            raise InputError(f"Cannot read {flag} {text!r}. Write it like {flag} {example}.")
        pairs[name] = value or name
    return pairs


def parse_labels(text: str) -> dict[str, str]:
    return parse_pairs(text, "--labels", "nr=PER,ns=LOC")


def _flag(description: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=description, metavar=metavar, rich_help_panel="Reading")


def _read_options(
    *,
    format: Annotated[
        str | None, _flag(f"One of {', '.join(FORMATS)}. Recognised if not given.", "NAME")
    ] = None,
    encoding: Annotated[
        str | None, _flag("Such as gb18030. Detected if not given.", "NAME")
    ] = None,
    offsets: Annotated[
        str | None,
        _flag(f"What offsets count: {', '.join(OFFSET_UNITS)}. Recognised if not given.", "NAME"),
    ] = None,
    ends: Annotated[
        str | None,
        _flag("Whether end offsets are exclusive or inclusive. Recognised if not given.", "NAME"),
    ] = None,
    labels: Annotated[
        str | None, _flag("Rename labels and drop the rest, as in nr=PER,ns=LOC.", "OLD=NEW,...")
    ] = None,
    columns: Annotated[
        str | None,
        _flag(
            f"Columns (by number or name) or JSON keys for {', '.join(COLUMN_ROLES)}, "
            "as in token=2,tag=4.",
            "ROLE=COLUMN,...",
        ),
    ] = None,
    tag_names: Annotated[
        str | None, _flag("Names of tags given as numbers from 0.", "FILE|A,B,...")
    ] = None,
    class_names: Annotated[
        str | None, _flag("Names of classes given as numbers from 0.", "FILE|A,B,...")
    ] = None,
    nested: Annotated[
        bool, _flag("Keep entities that lie inside other entities.", None, "--nested")
    ] = False,
    partial: Annotated[
        bool, _flag("Treat unmarked text as unknown instead of O.", None, "--partial")
    ] = False,
    strict: Annotated[bool, _flag("Stop where a repair would be made.", None, "--strict")] = False,
) -> ReadOptions:
    return ReadOptions(
        format=format,
        encoding=encoding,
        offsets=offsets,
        ends=ends,
        labels=None if labels is None else parse_labels(labels),
        columns={} if columns is None else parse_pairs(columns, "--columns", "token=2,tag=4"),
        tag_names=parse_names(tag_names),
        class_names=parse_names(class_names),
        nested=nested,
        partial=partial,
        strict=strict,
    )


def parse_names(value: str | None) -> list[str]:
    from spacy_crf_ner.corpora.names import read_names

    if value is None:
        return []
    return [name.strip() for name in value.split(",")] if "," in value else read_names(Path(value))
