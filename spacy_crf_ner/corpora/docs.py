"""Records to reference Docs, in memory and on disk."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import cast

import numpy
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, LENGTH, ORTH, SPACY
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from thinc.types import Ints2d

from spacy_crf_ner.atomic import replacing
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError

SHARD_TOKENS = 250_000
MISALIGNED = "spans that start or end inside a token, which training treats as unknown"
_MISSING, _INSIDE, _OUTSIDE, _BEGIN = range(4)


def to_doc(record: Record, nlp: Language, summary: Summary | None = None) -> Doc:
    """A reference Doc with the record's text, and exactly its spans as `doc.ents`.

    The tokens are `nlp`'s, except that one is split where a span starts or ends inside it.
    `summary` is told of such spans, and counts the tokens.
    """
    doc = nlp.tokenizer(record.text)
    if doc.text != record.text:
        raise InputError(f"{record.place}: the pipeline's tokenizer changes this text.")
    starts, ends = _token_edges(doc)
    edges = set(starts.tolist()) | set(ends.tolist()) if record.spans else set()
    misaligned = [span for span in record.spans if not {span.start, span.end} <= edges]
    if summary is not None:
        summary.tokens += len(doc)
        for _ in misaligned:
            summary.notice(MISALIGNED, record.place)
    if misaligned:
        doc = _split_tokens(doc, record.text, {edge for span in misaligned for edge in span[:2]})
        starts, ends = _token_edges(doc)

    tags = numpy.zeros((len(doc), 2), dtype="uint64")
    tags[:, 0] = _OUTSIDE
    for start, end in record.unknown:
        tags[ends.searchsorted(start, "right") : starts.searchsorted(end), 0] = _MISSING
    for start, end, label in record.spans:
        first, stop = starts.searchsorted(start), starts.searchsorted(end)
        tags[first:stop, 0] = _INSIDE
        tags[first:stop, 1] = doc.vocab.strings.add(label)
        tags[first, 0] = _BEGIN
    doc.from_array([ENT_IOB, ENT_TYPE], cast(Ints2d, tags))
    doc.cats = dict(record.categories)
    return doc


def write_docs(
    records: Iterable[Record], nlp: Language, path: Path, summary: Summary | None = None
) -> None:
    """Write a `.spacy` file or, for any other name, a folder of shards in constant memory.

    What was at `path` is replaced only on success.
    """
    if path.suffix == ".spacy":
        check_replaceable(path, folder=False)
        with replacing(path) as temporary:
            whole = _new_bin()
            for shard in _shards(iter(records), nlp, summary):
                whole.merge(shard)
            whole.to_disk(temporary)
        return
    check_replaceable(path, folder=True)
    with replacing(path) as temporary:
        temporary.mkdir(exist_ok=True)
        for number, shard in enumerate(_shards(iter(records), nlp, summary)):
            shard.to_disk(temporary / f"shard-{number:05}.spacy")


def check_replaceable(path: Path, *, folder: bool) -> None:
    """Refuse to replace anything but an earlier conversion."""
    if not path.exists():
        return
    if path.is_dir() != folder:
        raise InputError(f"{path} is in the way. --output takes FILE.spacy or a folder.")
    if folder and not all(entry.match("shard-*.spacy") for entry in path.iterdir()):
        raise InputError(
            f"{path} holds files other than shards, which writing there would lose or mix in. "
            "Give --output a new folder, or a file name that ends in .spacy."
        )


def _token_edges(doc: Doc) -> tuple[numpy.ndarray, numpy.ndarray]:
    starts, lengths = doc.to_array([IDX, LENGTH]).astype("int64").T.copy()
    return starts, starts + lengths


def _split_tokens(doc: Doc, text: str, cuts: set[int]) -> Doc:
    words, spaces = [], []
    for token in doc:
        start, end = token.idx, token.idx + len(token)
        edges = [start, *(at for at in range(start + 1, end) if at in cuts), end]
        words += [text[left:right] for left, right in pairwise(edges)]
        spaces += [False] * (len(edges) - 2) + [bool(token.whitespace_)]
    return Doc(doc.vocab, words=words, spaces=spaces)


def _new_bin() -> DocBin:
    return DocBin(attrs=["ENT_IOB", "ENT_TYPE"])


def _shards(records: Iterator[Record], nlp: Language, summary: Summary | None) -> Iterator[DocBin]:
    for first in records:
        shard, size = _new_bin(), 0
        # The zone forgets each shard's words, so the vocabulary does not grow with the corpus.
        with nlp.memory_zone():
            for record in chain([first], records):
                doc = to_doc(record, nlp, summary)
                # `DocBin.add` looks up nine strings a token, which takes longer than all the rest.
                shard.tokens.append(doc.to_array(shard.attrs))
                shard.spaces.append(doc.to_array([SPACY]).astype(bool).reshape(-1, 1))
                shard.flags.append({"has_unknown_spaces": False})
                shard.cats.append(doc.cats)
                shard.span_groups.append(b"")
                size += len(doc)
                if size >= SHARD_TOKENS:
                    break
            named = [shard.attrs.index(ORTH), shard.attrs.index(ENT_TYPE)]
            keys = numpy.unique(numpy.concatenate(shard.tokens)[:, named])
            shard.strings.update(nlp.vocab.strings[key] for key in keys.tolist())
        yield shard
