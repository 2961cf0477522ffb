"""A pipeline that labels text for a student, and never the same text twice."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from rich.console import Console
from rich.progress import track
from spacy.language import Language
from spacy.tokens import Doc

from spacy_crf_ner.atomic import replacing
from spacy_crf_ner.batching import batch_in_order
from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.nesting import outermost
from spacy_crf_ner.pipeline.loading import load_pipeline
from spacy_crf_ner.pipeline.ner.alternatives import tag_probabilities
from spacy_crf_ner.pipeline.ner.gold import Annotation
from spacy_crf_ner.pipeline.ner.marginals import Marginals
from spacy_crf_ner.streaming.eligibility import streamed_component
from spacy_crf_ner.text.docs import read_tokens

_CHARACTERS_PER_FILE = 20_000
_NAME_LENGTH = 24


class Teacher:
    def __init__(self, name: str, cache: Path) -> None:
        self.nlp = nlp = load_pipeline(name)
        self._cache = cache
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, Path(nlp.path or name).rglob("*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self._prefix = digest.hexdigest()[:_NAME_LENGTH]
        self._known: dict[bytes, Any] | None = None
        try:
            self._crf: Any = streamed_component(nlp)
        except InputError:  # Other components have a say, so only the final entities will do.
            self._crf = None

    def label(
        self, texts: Sequence[str], student: Language, say: Callable[[str], None]
    ) -> list[Record]:
        """The texts with the teacher's entities and, for the student's tokens, its marginals."""
        if self._known is None:
            self._known = dict(self._read_cache())
        missing = [text for text in texts if _key(text) not in self._known]
        cached = len(texts) - len(missing)
        say(f"The teacher labels {len(texts):,} texts, of which {cached:,} are in {self._cache}.")
        batches, console = list(batch_in_order(missing, len, _CHARACTERS_PER_FILE)), Console()
        quiet = not console.is_terminal
        for batch in track(batches, "Labelling", console=console, transient=True, disable=quiet):
            labelled = list(zip(map(_key, batch), self._run(batch, student), strict=True))
            name = f"{labelled[0][0].hex()[:_NAME_LENGTH]}.msgpack.z"
            with replacing(self.cached(name)) as draft:
                draft.write_bytes(zlib.compress(srsly.msgpack_dumps(labelled)))
            self._known.update(labelled)
        outputs = [self._known[_key(text)] for text in texts]
        return [
            Record(text, tuple(Span(*span) for span in spans), marginals=marginals)
            for text, (spans, marginals) in zip(texts, outputs, strict=True)
        ]

    def cached(self, name: str) -> Path:
        """A place in the cache that belongs to this teacher."""
        return self._cache / f"{self._prefix}-{name}"

    def _read_cache(self) -> Iterator[Any]:
        for path in sorted(self._cache.glob(f"{self._prefix}-*.msgpack.z")):
            try:
                saved: Any = srsly.msgpack_loads(zlib.decompress(path.read_bytes()), use_list=False)
            except (zlib.error, ValueError) as error:
                raise InputError(f"{path} is damaged. Delete it, and run again.") from error
            yield from saved

    def _run(self, texts: list[str], student: Language) -> Iterator[tuple[list[Any], Any]]:
        if self._crf is None:
            for text, doc in zip(texts, self.nlp.pipe(texts), strict=True):
                yield _entities(text, doc), None
            return
        recognizer = self._crf.recognizer()
        scanned, batches = recognizer.score_texts(texts)
        scores = list(batches)
        found = recognizer.place(scanned, recognizer.decode(scores))
        values = tag_probabilities(recognizer, scores)
        theirs = read_tokens(list(map(student.make_doc, texts))).scanned.by_text()
        for places, words, (start, end) in zip(found, theirs, pairwise(scanned.edges), strict=True):
            is_alike = np.array_equal(words.spans, scanned.words.spans[start:end])
            marginals = tuple(Marginals.pack(recognizer.labels.names, values[start:end]))
            yield outermost(place[:3] for place in places), marginals if is_alike else None


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _entities(text: str, doc: Doc) -> list[tuple[int, int, str]]:
    """Offsets go by way of the text without whitespace, which some tokenizers change."""
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    found = Annotation.of(doc)
    if found.edges[-1] != len(offsets):
        raise InputError(f"The teacher's tokenizer adds or drops characters of {text[:60]!r}.")
    return [(offsets[start], offsets[end - 1] + 1, label) for start, end, label in found.entities]
