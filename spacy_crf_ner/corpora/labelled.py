"""One text and its class a row, for classification."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise

from spacy_crf_ner.corpora.classes import read_classified
from spacy_crf_ner.corpora.labelled_layout import Table, find_table, split_rows
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source, excerpt
from spacy_crf_ner.corpora.tables import check_width, is_total

FASTTEXT_PREFIX = "__label__"


def recognises(source: Source) -> bool:
    return find_table(source) is not None


def read(source: Source) -> Iterator[Record]:
    table = find_table(source)
    if table is None:
        raise source.error(
            1, "found no text with a class beside it. Name them with --columns text=1,label=2."
        )
    source.summary.found("columns", str(table))
    return read_classified(source, partial(_records, table=table))


def _records(source: Source, table: Table) -> Iterator[Record]:
    rows = split_rows(source, source.lines(), table.separator, table.quoted)
    for (number, fields), (_, following) in pairwise(chain(rows, [(0, [])])):
        check_width(source, number, len(fields))
        if not following and is_total(fields):
            source.repair(number, "row of totals", "left out")
            continue
        if [field.strip() for field in fields] == table.header:
            source.notice(number, "header rows")
            continue
        if number < table.first_line:
            source.repair(number, "title line", "left out")
            continue
        if (extra := len(fields) - max(table.width, len(table.header))) > 0:
            source.repair(number, "row with more separators than the others", "kept in its text")
            stop = table.text + extra + 1
            fields[table.text : stop] = [table.separator.join(fields[table.text : stop])]
        if len(fields) == 1 and table.text < table.label and table.separator != "\t":
            raise source.error(number, f"{excerpt(fields[0])} needs both a text and a class.")
        fields += [""] * (table.width - len(fields))
        text, classes = fields[table.text].strip(), [fields[table.label].strip()]
        if classes[0].startswith(FASTTEXT_PREFIX):
            while text.startswith(FASTTEXT_PREFIX):
                name, _, text = text.partition(" ")
                classes.append(name)
        categories = {name.removeprefix(FASTTEXT_PREFIX): 1.0 for name in classes if name}
        yield Record(text, (), categories, ((0, len(text)),), source.place(number))
