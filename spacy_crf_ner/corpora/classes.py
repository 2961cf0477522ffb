"""What can be said of a file's classes only after seeing them all."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from spacy_crf_ner.corpora.names import read_names
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source, excerpt

CLASS_FILES = ("class.txt", "classes.txt")
_LIST = re.compile(r"""\[\s*[][({'"]|\[\s*\d+[,\s]|\{\s*['"]""")
_NUMBER = re.compile(r"(-?\d+)(?:\.0+)?")


def read_classified(
    source: Source, records: Callable[[Source], Iterator[Record]]
) -> Iterator[Record]:
    """Records with numbered classes named, and with absent classes at 0 if a text can have several.

    spaCy takes a class that a multi-label Doc does not mention as unknown, not as absent.
    """
    first_lines: dict[str, int] = {}
    has_spans = multilabel = False
    for record in records(source.rehearsal()):
        has_spans = has_spans or bool(record.spans)
        multilabel = multilabel or len(record.classes) > 1
        for name in record.categories:
            if _LIST.match(name):
                raise source.error(
                    record.place.line,
                    f"{excerpt(name)} is a list written as text, not a class. Save lists in JSON "
                    "lines, or name the class's column with --columns label=.",
                )
            first_lines.setdefault(name, record.place.line)
    names = _name_classes(source, first_lines)
    for record in records(source):
        categories = {names[name]: score for name, score in record.categories.items()}
        # Where a record gives its own zeros, what it leaves out is unknown on purpose.
        if multilabel and all(categories.values()):
            categories = dict.fromkeys(names.values(), 0.0) | categories
        if has_spans or not names:
            yield replace(record, categories=categories)
        elif categories:
            yield replace(record, categories=categories, unknown=((0, len(record.text)),))
        else:
            source.repair(record.place.line, "record without a class", "left out")


def _name_classes(source: Source, first_lines: dict[str, int]) -> dict[str, str]:
    """Each class as written, and its name. Data frames write the number 8 as 8.0."""
    numbered = {name: match[1] for name in first_lines if (match := _NUMBER.fullmatch(name))}
    names = source.options.class_names
    if numbered and len(numbered) == len(first_lines) and not names:
        beside = (source.path.with_name(name) for name in CLASS_FILES)
        if path := next((path for path in beside if path.is_file()), None):
            names = read_names(path)
            source.summary.found("names", f"classes are named by {path}")
    if not names:
        return {name: numbered.get(name, name) for name in first_lines}
    first = int("0" not in numbered.values() and str(len(names)) in numbered.values())
    if first:
        source.summary.found("rule", "classes are numbered from 1")
    by_number = {str(number): name for number, name in enumerate(names, first)}
    for written, number in numbered.items():
        if number not in by_number and number not in names:
            raise source.error(
                first_lines[written],
                f"class number {number} is not among the {len(names)} names. "
                "List them all, in order, with --class-names.",
            )
    return {name: by_number.get(numbered.get(name, name), name) for name in first_lines}
