"""Records to reference Docs, in memory and on disk."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain, pairwise
from operator import add
from pathlib import Path
from typing import cast

import numpy
from spacy.attrs import ENT_IOB, ENT_TYPE
from spacy.language import Language
from spacy.strings import StringStore
from spacy.tokens import Doc
from thinc.types import Ints2d

from spacy_crf_ner.atomic import replacing
from spacy_crf_ner.checksums import files_in
from spacy_crf_ner.corpora.groups import pack_group
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.shards import Shard, Tokens, is_shard
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nesting import outermost
from spacy_crf_ner.pipeline.ner import marginals
from spacy_crf_ner.pipeline.tokenizers import ScanningTokenizer

SHARD_TOKENS = 250_000
MISALIGNED = "spans that start or end inside a token, which training treats as unknown"
_MISSING, _INSIDE, _OUTSIDE, _BEGIN = range(4)


def to_doc(record: Record, nlp: Language, summary: Summary | None = None) -> Doc:
    """A reference Doc with the record's text, and exactly its spans as `doc.ents`.

    A nested record's spans go to `doc.spans["sc"]`, and only the outermost to `doc.ents`.
    The tokens are `nlp`'s, except that one is split where a span starts or ends inside it.
    `summary` is told of such spans, and counts the tokens.
    """
    words, spaces, tags, groups = _tag_tokens(record, nlp, nlp.vocab.strings, summary or Summary())
    doc = Doc(nlp.vocab, words=words, spaces=spaces)
    doc.from_array([ENT_IOB, ENT_TYPE], cast(Ints2d, tags))
    doc.spans.from_bytes(groups)
    doc.cats = dict(record.categories)
    return doc


def write_docs(
    records: Iterable[Record], nlp: Language, path: Path, summary: Summary | None = None
) -> None:
    """Write a `.spacy` file or, for any other name, a folder of shards in constant memory.

    What was at `path` is replaced only on success.
    """
    is_folder = path.suffix != ".spacy"
    remaining, summary = iter(records), summary or Summary()
    with replacing(path, partial(check_replaceable, folder=is_folder)) as draft:
        if is_folder:
            draft.mkdir()
            for number, first in enumerate(remaining):
                shard = _fill_shard(chain([first], remaining), nlp, summary, SHARD_TOKENS)
                shard.write(draft / f"shard-{number:05}.spacy")
        else:
            _fill_shard(remaining, nlp, summary, math.inf).write(draft)


def check_replaceable(path: Path, *, folder: bool = False) -> None:
    """Refuse to replace anything but an earlier conversion."""
    if not path.exists():
        return
    if path.is_dir() != folder:
        raise InputError(f"{path} is in the way. --output takes FILE.spacy or a folder.")
    files = files_in(path) if folder else [path]
    if folder and not all(file.parent == path and file.match("shard-*.spacy") for file in files):
        raise InputError(
            f"{path} holds files other than shards, which writing there would lose or mix in. "
            "Give --output a new folder, or a file name that ends in .spacy."
        )
    for file in files:
        if file.stat().st_size and not is_shard(file):
            raise InputError(
                f"Converting would replace {file}, which it did not write. Move it away, or give "
                "another --output."
            )


def _tag_tokens(record: Record, nlp: Language, strings: StringStore, summary: Summary) -> Tokens:
    words, spaces = _tokenize(record, nlp)
    summary.tokens += len(words)
    starts = _starts(words, spaces)

    def is_edge(offset: int) -> bool:
        at = bisect_right(starts, offset) - 1
        return offset == starts[at] or offset == starts[at] + len(words[at])

    misaligned = [span for span in record.spans if not (is_edge(span.start) and is_edge(span.end))]
    for _ in misaligned:
        summary.notice(MISALIGNED, record.place)
    if misaligned:
        words, spaces = _cut(words, spaces, {edge for span in misaligned for edge in span[:2]})
        starts = _starts(words, spaces)

    tags = numpy.zeros((len(words), 2), dtype="uint64")
    tags[:, 0] = _OUTSIDE
    for start, end in record.unknown:
        first = bisect_right(starts, start) - 1
        if first < len(words) and start >= starts[first] + len(words[first]):
            first += 1  # The range starts on the space after this token.
        tags[first : bisect_left(starts, end), 0] = _MISSING
    for start, end, label in outermost(record.spans):
        first = bisect_left(starts, start)
        tags[first : bisect_left(starts, end)] = _INSIDE, strings.add(label)
        tags[first, 0] = _BEGIN
    return Tokens(words, spaces, tags, pack_group(record, starts, strings))


def _tokenize(record: Record, nlp: Language) -> tuple[list[str], list[bool]]:
    if isinstance(nlp.tokenizer, ScanningTokenizer):
        return nlp.tokenizer.scanner.tokens(record.text)
    doc = nlp.tokenizer(record.text)
    if doc.text != record.text:
        raise InputError(f"{record.place}: the pipeline's tokenizer changes this text.")
    return [token.text for token in doc], [bool(token.whitespace_) for token in doc]


def _starts(words: list[str], spaces: list[bool]) -> list[int]:
    """Where each token starts, and then the text's length."""
    return list(accumulate(map(add, map(len, words), spaces), initial=0))


def _cut(words: list[str], spaces: list[bool], cuts: set[int]) -> tuple[list[str], list[bool]]:
    new_words, new_spaces = [], []
    for word, space, start in zip(words, spaces, _starts(words, spaces), strict=False):
        edges = [0, *(at for at in range(1, len(word)) if start + at in cuts), len(word)]
        new_words += [word[left:right] for left, right in pairwise(edges)]
        new_spaces += [False] * (len(edges) - 2) + [space]
    return new_words, new_spaces


def _fill_shard(records: Iterator[Record], nlp: Language, summary: Summary, size: float) -> Shard:
    """Takes records until it has `size` tokens."""
    shard = Shard()
    for record in records:
        user_data = {marginals.KEY: record.marginals} if record.marginals else {}
        shard.add(_tag_tokens(record, nlp, shard.strings, summary), record.categories, user_data)
        if shard.count_tokens() >= size:
            break
    return shard
