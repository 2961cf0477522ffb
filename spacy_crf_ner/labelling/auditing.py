"""`spacy crf audit`: each part of a corpus is judged by a model that trained on the others."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language

from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.corpora.splitting import split_records, text_key
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.labelling.findings import Finding, class_findings, entity_findings
from spacy_crf_ner.labelling.usage import Usage
from spacy_crf_ner.pipeline.loading import crf_components, load_pipeline
from spacy_crf_ner.training.launch import Request, Say, train
from spacy_crf_ner.training.preparation import choose_dev_set, cut_into_passages

# A short run has no time to learn the corpus's mistakes by heart.
_SHARE_OF_EPOCHS = 0.5
_SETTINGS = {"system.prune": False, "training.logger.@loggers": "spacy_crf_ner.SilentLogger.v1"}


def audit(
    records: Sequence[Record], lang: str, *, folds: int = 5, gpu_id: int = -1, say: Say = print
) -> list[Finding]:
    """The likeliest errors first. Copies of a text are in one fold, so none vouches for itself."""
    if (distinct := len(set(map(text_key, records)))) < 2 * folds:
        raise InputError(
            f"An audit in {folds} folds needs at least {2 * folds} different texts, and the corpus "
            f"has {distinct}. If they are long documents, give fewer --folds."
        )
    parts = split_records(records, {str(fold): 1 / folds for fold in range(folds)})
    of_entities = Usage((each, span) for each in records for span in each.spans)
    of_classes = Usage(
        (each, Span(0, len(each.text), name))
        for each in records
        for name in each.classes
        if len(each.classes) == 1
    )
    findings: list[Finding] = []
    for number, judged in enumerate(parts.values(), 1):
        others = [record for part in parts.values() if part is not judged for record in part]
        say(
            f"Fold {number} of {folds}: training on {len(others):,} texts to judge {len(judged):,}."
        )
        findings += _judge(_train(others, lang, gpu_id), judged, of_entities, of_classes)
    return sorted(findings, key=lambda each: (-each.score, each.record.place))


def _train(records: list[Record], lang: str, gpu_id: int) -> Language:
    def gather(nlp: Language, *_: Iterable[Record] | None) -> tuple[list[Record], list[Record]]:
        passages = (each for record in records for each in cut_into_passages(record, nlp))
        own, dev = choose_dev_set(passages, None, streamed=False, say=lambda _: None)
        return list(own), dev

    with TemporaryDirectory() as folder:
        request = Request(
            corpus=(),
            output=Path(folder),
            lang=lang,
            gpu_id=gpu_id,
            gather=gather,
            effort=_SHARE_OF_EPOCHS,
            overrides=_SETTINGS,
        )
        train(request, lambda _: None)
        return load_pipeline(Path(folder, "model-best"))


def _judge(
    nlp: Language, records: list[Record], of_entities: Usage, of_classes: Usage
) -> Iterator[Finding]:
    for component in crf_components(nlp):
        recognizer = component.recognizer()
        for record in records:
            if record.marks_entities:
                yield from entity_findings(recognizer, record, of_entities)
    yield from class_findings(nlp, [each for each in records if each.categories], of_classes)
