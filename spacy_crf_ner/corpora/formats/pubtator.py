"""PubTator: each article's title and abstract, then a line for each mention in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from spacy_crf_ner.corpora.formats.headers import MAX_TITLE_LINES
from spacy_crf_ner.corpora.formats.offsets import Mark
from spacy_crf_ner.corpora.formats.quotes import Quotes
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source, excerpt

_PASSAGE = re.compile(r"(?P<id>[^|\t]{1,200})\|(?P<kind>[a-z])\|(?P<text>.*)")
_MENTION = re.compile(
    r"[^\t]+\t(?P<start>\d{1,12})\t(?P<end>\d{1,12})\t(?P<quoted>[^\t]*)\t(?P<label>[^\t]*)"
)
_RELATION = re.compile(r"[^\t]+\t[^\d\s][^\t]*\t[^\t]+\t[^\t]")


@dataclass
class _Article:
    id: str
    line: int
    passages: list[str] = field(default_factory=list)
    marks: list[tuple[int, Mark]] = field(default_factory=list)
    size: int = 0


def recognises(source: Source) -> bool:
    for line, following in pairwise(source.first_lines[: MAX_TITLE_LINES + 2]):
        if (title := _PASSAGE.match(line)) and title["kind"] == "t":
            return following.startswith((f"{title['id']}|a|", f"{title['id']}\t"))
    return False


def read(source: Source) -> Iterator[Record]:
    quotes = Quotes(source)
    for article in _articles(source):
        # Offsets count one character between the title and the abstract.
        text = " ".join(article.passages).rstrip()
        yield quotes.to_record(article.line, text, article.marks)
    quotes.check()


def _articles(source: Source) -> Iterator[_Article]:
    article = None
    for number, line in source.lines():
        if not line.strip():
            continue
        if passage := _PASSAGE.match(line):
            if article is None or passage["kind"] == "t" or passage["id"] != article.id:
                if article:
                    yield article
                article = _Article(passage["id"], number)
            article.passages.append(passage["text"].rstrip("\t"))
        elif article is None and number <= MAX_TITLE_LINES and not _MENTION.match(line):
            source.repair(number, "title line", "left out")
            continue
        elif article is None or not line.startswith(f"{article.id}\t"):
            raise source.error(
                number,
                f"{excerpt(line)} does not start with the id of the article above it and a tab. "
                "Mend it, or add that article's 'ID|t|title' line.",
            )
        else:
            _add_annotation(source, number, line, article)
        article.size += len(line)
        source.check_size(article.size, article.line, "article")
    if article:
        yield article


def _add_annotation(source: Source, number: int, line: str, article: _Article) -> None:
    if mention := _MENTION.match(line):
        start, end, quoted = int(mention["start"]), int(mention["end"]), mention["quoted"].strip()
        article.marks.append((number, Mark(start, end, mention["label"].strip(), quoted or None)))
    elif _RELATION.match(line):
        source.notice(number, "relations, not read")
    else:
        raise source.error(
            number, f"{excerpt(line)} is no mention: give id, start, end, text and type with tabs."
        )
