"""Plant one error in a tenth of some sentences, and count those among the first findings."""

import random
from collections import Counter
from dataclasses import replace

from few_labels import shuffled_sentences
from public_corpora import CORPORA, parser

from spacy_crf_ner.corpora.record import Record, Span
from spacy_crf_ner.labelling.auditing import audit
from spacy_crf_ner.pipeline.tokenizers import blank_pipeline

KINDS = ("missing", "label", "boundary")


def spoil(record: Record, span: Span, kind: str, labels: list[str], lang: str) -> list[Span]:
    """What takes the span's place. A wrong boundary has one word too many or too few."""
    if kind == "missing":
        return []
    if kind == "label":
        return [span._replace(label=random.choice([each for each in labels if each != span.label]))]
    words = [(t.idx, t.idx + len(t)) for t in blank_pipeline(lang)(record.text) if not t.is_space]
    starts, ends = ([word[side] for word in words] for side in (0, 1))
    nearest = [
        *(span._replace(start=at) for at in _neighbours(starts, span.start)),
        *(span._replace(end=at) for at in _neighbours(ends, span.end)),
    ]
    others = [each for each in record.spans if each != span]
    free = [
        new
        for new in nearest
        if new.start < new.end and not any(o.start < new.end and new.start < o.end for o in others)
    ]
    return random.sample(free, min(1, len(free)))


def _neighbours(edges: list[int], edge: int) -> list[int]:
    return [at for at in edges if at < edge][-1:] + [at for at in edges if at > edge][:1]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--sentences", type=int, default=600)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    random.seed(arguments.seed)
    records = shuffled_sentences(arguments, arguments.seed)[: arguments.sentences]
    lang, count = CORPORA[arguments.corpus].lang, len(records) // 10
    labels = sorted({span.label for record in records for span in record.spans})
    planted = {}
    marked = [index for index, record in enumerate(records) if record.spans]
    for number, index in enumerate(random.sample(marked, count)):
        record, kind = records[index], KINDS[number % len(KINDS)]
        span = random.choice(record.spans)
        spans = {*record.spans} - {span} | {*spoil(record, span, kind, labels, lang)}
        records[index], planted[record.text] = (
            replace(record, spans=tuple(sorted(spans))),
            (span, kind),
        )
    found: Counter[str] = Counter()
    for finding in audit(records, lang)[:count]:
        span, kind = planted.get(finding.record.text, (Span(0, 0, ""), ""))
        if any(
            s.start < span.end and span.start < s.end for s in [*finding.gold, *finding.suggestion]
        ):
            found[kind] += 1
            del planted[finding.record.text]
    print(f"{found.total()} of the first {count} findings are planted errors: {dict(found)}")


if __name__ == "__main__":
    main()
