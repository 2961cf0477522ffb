"""`spacy crf distill`: the BiLSTM learns from text that a teacher has labelled, and from gold."""

import random
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example

from spacy_crf_ner.corpora.docs import to_doc
from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.corpora.reading import read_corpus
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.encoders.transformer.network import piece_network
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.loading import crf_components, load_pipeline, select_device
from spacy_crf_ner.pipeline.ner.recognizer import Recognizer
from spacy_crf_ner.text.languages import UNSPACED_LANGUAGES
from spacy_crf_ner.training.augment.punctuation import attach_punctuation
from spacy_crf_ner.training.augment.swapping import swap_mentions
from spacy_crf_ner.training.distill.choosing import by_doubt, shuffled, within
from spacy_crf_ner.training.distill.teacher import Teacher
from spacy_crf_ner.training.history import Evaluation
from spacy_crf_ner.training.launch import Request, Say, train
from spacy_crf_ner.training.preparation import choose_dev_set, cut_into_passages

CACHE = "teacher-cache"
_ENOUGH_CHARACTERS = 500_000
_MOST_COPIES = 4
_SWAPPED = 0.7
_FIRST_PART = 3  # Of a budget, one part in this many is spent at random.
_CANDIDATES = 4  # For each text that is chosen. The very hardest of all would be mostly noise.
# A student will meet names, and ways of writing them, that its text does not have.
_PRACTICE: dict[str, Any] = {"training.batcher.invent": 0.15, "training.batcher.recase": 0.1}
_LENGTHS = ("training.max_steps", "training.eval_frequency")
_BRIEF = {"training.max_epochs": 2, "components.crf_ner.model.tok2vec.adversarial": 0.0}


def distill(
    teacher_name: str,
    texts: Sequence[Path],
    request: Request,
    *,
    copies: int | None = None,
    budget: int | None = None,
    say: Say = print,
) -> Evaluation | None:
    """Train a student into `request.output`. `request.corpus` is the gold data, if there is any.

    copies: How many more versions of each text, with mentions swapped, the teacher labels. By
        default, some if there is little text.
    budget: The most characters of the text that the teacher labels.
    """
    if request.options.nested:
        raise InputError("A student learns only the outermost entities. Leave out --nested.")
    select_device(request.gpu_id)
    teacher = Teacher(teacher_name, request.output / CACHE)
    if request.output.resolve() / "model-best" == Path(teacher_name).resolve():
        raise InputError(f"The student would replace {teacher_name}. Give another --output.")
    vectors = request.vectors
    if vectors is None and piece_network(teacher.nlp):
        vectors = teacher_name
    practice = {} if "training.batcher.@batchers" in request.overrides else _PRACTICE
    request = replace(
        request,
        lang=teacher.nlp.lang,
        vectors=vectors or None,
        from_scratch=True,
        overrides=practice | request.overrides,
    )
    lesson = _Lesson(teacher, texts, request, copies, budget, say)
    return train(replace(request, gather=lesson.gather), say)


@dataclass
class _Lesson:
    """Makes the student's training and dev records."""

    teacher: Teacher
    paths: Sequence[Path]
    request: Request
    copies: int | None
    budget: int | None
    say: Say
    labels: set[str] = field(default_factory=set)  # The student's. Empty for all the teacher's.

    def gather(
        self, student: Language, corpus: Iterable[Record], given: Iterable[Record] | None
    ) -> tuple[list[Record], list[Record]]:
        gold, dev = self._gold(corpus, given)
        seen = {_squeeze(record.text) for record in dev}
        texts = self._texts(student, seen)
        is_over = self.budget is not None and sum(map(len, texts)) > self.budget
        first = within(shuffled(texts), (self.budget or 0) // _FIRST_PART) if is_over else texts
        taught = self._label(first, student)
        if not any(record.spans for record in taught):
            raise InputError(
                "The teacher finds no entities in the text, or the dev set already holds all of "
                f"it. Its components: {', '.join(self.teacher.nlp.pipe_names) or 'none'}."
            )
        if not dev:
            self.say(
                "With no gold data, the dev score is the student's agreement with the teacher."
            )
            parts = choose_dev_set(taught, None, streamed=False, say=self.say)
            taught, dev = list(parts[0]), parts[1]
        if self.budget and is_over:
            left = self.budget - sum(map(len, first))
            candidates = within(shuffled(texts)[len(first) :], _CANDIDATES * left)
            ranked = by_doubt(candidates, self._first_student(gold + taught, dev))
            taught += self._label(within(ranked, left), student)
        elif copies := self._copies(taught + gold):
            swapped = _swapped(taught + gold, student, copies)
            taught += self._label([text for text in swapped if _is_new(text, seen)], student)
        return gold + taught, dev

    def _gold(
        self, corpus: Iterable[Record], given: Iterable[Record] | None
    ) -> tuple[list[Record], list[Record]]:
        gold = [replace(record, categories={}) for record in corpus]
        if gold:
            parts = choose_dev_set(gold, given, streamed=False, say=self.say)
            gold, dev = list(parts[0]), parts[1]
        else:
            dev = list(given or ())
        marked = {span.label for record in gold + dev for span in record.spans}
        self.labels = marked or set((self.request.options.labels or {}).values())
        _check_labels(self.labels, self.teacher.nlp)
        if self.labels:
            self.say(f"The student's labels are {', '.join(sorted(self.labels))}.")
        return gold, dev

    def _texts(self, student: Language, seen: set[str]) -> list[str]:
        whole = _read(self.paths, student, self.request.options, self.say)
        texts = (text for text in whole if _squeeze(text) not in seen)
        return [each for text in texts for each in _passages(text, student) if _is_new(each, seen)]

    def _label(self, texts: list[str], student: Language) -> list[Record]:
        taught = self.teacher.label(texts, student, self.say)
        return [_keep_labels(record, self.labels) for record in taught] if self.labels else taught

    def _copies(self, records: list[Record]) -> int:
        if self.copies is not None:
            return self.copies
        size = sum(len(record.text) for record in records)
        return 0 if self.budget else min(_MOST_COPIES, _ENOUGH_CHARACTERS // size)

    def _first_student(self, records: list[Record], dev: list[Record]) -> Recognizer:
        """It is kept in the cache, so that a later run chooses the same texts."""
        self.say("A first student learns from these, to choose the rest of the text.")
        overrides = {k: v for k, v in self.request.overrides.items() if k not in _LENGTHS}
        request = replace(
            self.request,
            corpus=(),
            dev=(),
            gather=lambda *_: (records, dev),
            output=self.teacher.cached(f"student-{self.budget}"),
            overrides=overrides | _BRIEF,
            resume=True,
        )
        train(request, lambda _: None)
        return crf_components(load_pipeline(request.output / "model-best"))[0].recognizer()


def _check_labels(gold: set[str], teacher: Language) -> None:
    """The teacher's text would teach that entities of a label which it lacks are O."""
    known = {label for labels in teacher.pipe_labels.values() for label in labels}
    if known and (lacking := sorted(gold - known)):
        raise InputError(
            f"The teacher never marks {', '.join(lacking)}, which the gold data has. Rename or "
            "drop gold labels with --labels, as in --labels PER=PERSON,ORG."
        )


def _keep_labels(record: Record, labels: set[str]) -> Record:
    return replace(record, spans=tuple(span for span in record.spans if span.label in labels))


def _squeeze(text: str) -> str:
    return "".join(text.split())


def _is_new(text: str, seen: set[str]) -> bool:
    """Whether the text has words, and is not among those `seen`, which it then joins."""
    key = _squeeze(text)
    is_new = bool(key) and key not in seen
    seen.add(key)
    return is_new


def _read(paths: Sequence[Path], student: Language, given: ReadOptions, say: Say) -> Iterator[str]:
    summary, options = Summary(), ReadOptions(encoding=given.encoding, text_only=True)
    yield from (record.text for record in read_corpus(paths, student.lang or "", options, summary))
    say(f"Text, whose own labels are ignored: {', '.join(map(str, paths))}\n{summary}\n")


def _passages(text: str, student: Language) -> Iterator[str]:
    record = Record(text)
    # As the augmenter does for gold data, but before the teacher sees the tokens.
    if student.lang not in UNSPACED_LANGUAGES and zlib.crc32(text.encode()) % 2:
        record = attach_punctuation(record)
    return (passage.text for passage in cut_into_passages(record, student))


def _swapped(records: list[Record], student: Language, copies: int) -> Iterator[str]:
    passages = (each for record in records for each in cut_into_passages(record, student))
    examples = [
        Example(student.make_doc(each.text), to_doc(each, student))
        for each in passages
        if each.spans
    ]
    generator = random.Random(0)  # The same copies each time, so that the cache holds them.
    for _ in range(copies):
        for old, new in zip(examples, swap_mentions(examples, _SWAPPED, generator), strict=True):
            if new is not old:
                yield new.text
