"""From the corpora that a user names to the `.spacy` files that a run trains on."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

from spacy.language import Language

from spacy_crf_ner.corpora.docs import write_docs
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.shards import change_categories
from spacy_crf_ner.corpora.splitting import count_seen_texts, split_records
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nesting import in_layers
from spacy_crf_ner.pipeline.ner.head import MOST_LAYERS
from spacy_crf_ner.text.docs import read_tokens
from spacy_crf_ner.text.words import STARTS_SENTENCE

_HELD_OUT = 10  # One text in this many.
_MOST_HELD_OUT = 5000  # Of a streamed corpus, whose dev set must still fit in memory.
_LONG_TEXT = 1000  # Characters.
_PASSAGE, _CLASSIFIED_PASSAGE, _LONGEST_PASSAGE = 64, 384, 512  # Words.
_CHECK_READING = (
    "Check that its labels are read from the right column (--columns) and kept (--labels); "
    "`spacy crf convert` shows what is found."
)


@dataclass(frozen=True)
class PreparedData:
    texts: int
    tokens: int
    labels: list[str]  # Of entities.
    classes: list[str]
    multilabel: bool
    depth: int = 1  # Of the deepest entity.


def choose_dev_set(
    train: Iterable[Record],
    dev: Iterable[Record] | None,
    *,
    streamed: bool,
    say: Callable[[str], None],
) -> tuple[Iterable[Record], list[Record]]:
    """The training and dev records. If `streamed`, a held-out set fills as the former are read."""
    held_out = list(dev or ())
    if streamed:
        return _hold_out_by_hash(train, held_out) if dev is None else train, held_out
    train = list(train)
    _require_labels(any(record.spans or record.classes for record in train))
    if dev is None and _has_one_text_a_class(train):
        say("No class has a text to spare, so the dev set is the training set, and proves nothing.")
        held_out = train
    elif dev is None:
        shares = {"train": 1 - 1 / _HELD_OUT, "dev": 1 / _HELD_OUT}
        train, held_out = split_records(train, shares).values()
        say(f"Held out {len(held_out):,} texts as the dev set.")
    elif seen := count_seen_texts(train, held_out):
        say(f"{seen:,} of {len(held_out):,} dev texts also occur in training.")
    return train, held_out


def write_data(
    train: Iterable[Record],
    dev: list[Record],
    nlp: Language,
    folder: Path,
    say: Callable[[str], None],
) -> PreparedData:
    """Write `folder/train` and `folder/dev`, in constant memory."""
    summary = Summary()
    labels: set[str] = set()
    classes: set[str] = set()
    texts = not_single = depth = 0

    def passages() -> Iterator[Record]:
        nonlocal texts, not_single, depth
        for record in map(_with_hard_classes, train):
            labels.update(span.label for span in record.spans)
            classes.update(record.categories)
            depth = max(depth, len(layers := in_layers(record.spans)))
            for _ in chain(*layers[MOST_LAYERS:]):
                summary.notice(f"spans over {MOST_LAYERS} deep, which are not learnt", record.place)
            not_single += bool(record.categories) and len(record.classes) != 1
            # Marginals are for the whole of a text, which the teacher was given as a passage.
            for passage in [record] if record.marginals else cut_into_passages(record, nlp):
                texts += 1
                yield passage

    write_docs(passages(), nlp, folder / "train", summary)
    _require_labels(bool(labels or classes))
    if len(classes) == 1 and not not_single:
        if not labels:
            raise InputError(f"Every text has the class {classes.pop()!r}. A classifier needs two.")
        say(f"Every text has the class {classes.pop()!r}, so only entities are trained.")
    if labels and not any(record.spans for record in dev):
        if not classes:
            raise InputError(f"The dev corpus holds no entities. {_CHECK_READING}")
        say("The dev set holds no entities, so only the classes choose the best checkpoint.")
    if classes and classes.isdisjoint(name for record in dev for name in record.classes):
        raise InputError(f"The dev corpus has none of the classes to be trained. {_CHECK_READING}")
    write_docs(map(_with_hard_classes, dev), nlp, folder / "dev")
    if not_single:
        say(f"{not_single:,} texts have several classes or none, so each class is judged apart.")
        _fill_in_absent(classes, folder)
    for kind, tally in summary.notices.items():
        say(f"Note: {kind}: {tally.count:,} (first at {', '.join(map(str, tally.places))})")
    return PreparedData(
        texts,
        summary.tokens,
        sorted(labels),
        sorted(classes),
        bool(not_single),
        min(depth, MOST_LAYERS),
    )


def cut_into_passages(record: Record, nlp: Language) -> Iterator[Record]:
    """A long text as several, cut at sentence ends, so that batches stay small and varied."""
    if len(record.text) < _LONG_TEXT:
        yield record
        return
    words = read_tokens([nlp.tokenizer(record.text)]).scanned.words
    inside = {at for span in record.spans for at in range(span.start + 1, span.end)}
    # A passage inherits its text's class, which holds better for a long one.
    least = _CLASSIFIED_PASSAGE if record.categories else _PASSAGE
    cuts, last = [0], 0
    for index, offset in enumerate(words.spans[:, 0].tolist()):
        enough = least if words.flags[index] & STARTS_SENTENCE else _LONGEST_PASSAGE
        if index - last >= enough and offset not in inside:
            cuts.append(offset)
            last = index
    spans, unknown = list(record.spans[::-1]), list(record.unknown[::-1])
    for start, end in pairwise([*cuts, len(record.text)]):
        own_spans, own_unknown = [], []
        while spans and spans[-1].start < end:
            span = spans.pop()
            own_spans.append(Span(span.start - start, span.end - start, span.label))
        while unknown and unknown[-1][0] < end:
            first, stop = unknown.pop()
            own_unknown.append((first - start, min(stop, end) - start))
            if stop > end:
                unknown.append((end, stop))
        text = record.text[start:end]
        yield replace(record, text=text, spans=tuple(own_spans), unknown=tuple(own_unknown))


def _hold_out_by_hash(records: Iterable[Record], held_out: list[Record]) -> Iterator[Record]:
    texts: set[str] = set()
    for record in records:
        is_chosen = zlib.crc32(record.text.encode(errors="replace")) % _HELD_OUT == 0
        if is_chosen and len(texts) < _MOST_HELD_OUT and record.text not in texts:
            texts.add(record.text)
            held_out.append(record)
        elif record.text not in texts:
            yield record


def _has_one_text_a_class(records: list[Record]) -> bool:
    classes = [name for record in records for name in record.classes]
    return len(set(classes)) == len(classes) == len(records)


def _fill_in_absent(classes: set[str], folder: Path) -> None:
    """A text with no zeros has just the classes it lists. spaCy would take the rest as unknown."""
    absent = dict.fromkeys(sorted(classes), 0.0)
    for path in folder.glob("*/*.spacy"):
        change_categories(path, lambda cats: absent | cats if cats and all(cats.values()) else cats)


def _with_hard_classes(record: Record) -> Record:
    """spaCy's `textcat` takes no score but 0 and 1."""
    has = set(record.classes)
    return replace(record, categories={name: float(name in has) for name in record.categories})


def _require_labels(has_labels: bool) -> None:
    if not has_labels:
        raise InputError(f"The training corpus holds no entities and no classes. {_CHECK_READING}")
