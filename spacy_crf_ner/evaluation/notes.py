"""What a reader must know to take the scores rightly."""

from collections.abc import Iterator, Sequence
from itertools import islice

from spacy_crf_ner.corpora.summary import NAMES_SHOWN, PLACES_SHOWN
from spacy_crf_ner.evaluation.result import Result

_LONGEST_QUOTE = 40


def notes(result: Result) -> Iterator[str]:
    predictions = result.predictions
    if result.entities:
        yield from _misaligned(result)
        if unjudged := sum(each.unjudged for each in predictions):
            yield (
                "Predictions not judged, being in unlabelled text or of a label that --labels "
                f"leaves out: {unjudged:,}."
            )
        predicted = {span.label for each in predictions for span in each.entities}
        rows = result.entities.per_label
        if foreign := [label for label in rows if not rows[label].support]:
            yield (
                f"Labels that were predicted but are not in the corpus: {_list(foreign)}. They "
                "count as errors. --labels OLD=NEW,... renames the corpus's labels and scores only "
                "those."
            )
        if unused := [label for label in rows if label not in predicted]:
            yield f"Labels that are in the corpus but were never predicted: {_list(unused)}."
    elif any(each.record.spans for each in predictions):
        yield "The corpus's entities are not scored, because the pipeline sets none."
    elif not result.categories:
        yield "Neither the corpus nor the pipeline marks anything, so there are no scores."
    if not result.categories and any(each.record.classes for each in predictions):
        yield "The corpus's categories are not scored, because the pipeline sets none."


def _misaligned(result: Result) -> Iterator[str]:
    if count := sum(len(each.misaligned) for each in result.predictions):
        examples = (
            f"“{each.record.text[start:end][:_LONGEST_QUOTE]}” at {each.record.place}"
            for each in result.predictions
            for start, end, _ in sorted(each.misaligned)
        )
        yield (
            "Gold entities that start or end inside one of the pipeline's tokens, and so count as "
            f"misses: {count:,} of {result.verdicts.support:,}. "
            f"The first: {', '.join(islice(examples, PLACES_SHOWN))}."
        )


def _list(labels: Sequence[str]) -> str:
    more = len(labels) - NAMES_SHOWN
    return ", ".join(labels[:NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
