"""Which reader a file needs."""

import re
from collections import Counter
from types import ModuleType

from spacy_crf_ner.corpora.formats import brat, docbin, marks, parquet, pubtator, rasa, slash, slots
from spacy_crf_ner.corpora.formats.columns import reader as columns
from spacy_crf_ner.corpora.formats.headers import check_width
from spacy_crf_ner.corpora.formats.json import label_studio_table
from spacy_crf_ner.corpora.formats.json import records as json_records
from spacy_crf_ner.corpora.formats.labelled import reader as labelled
from spacy_crf_ner.corpora.source import Source

# Each module has `recognises(source)` and `read(source)`. The most distinctive are asked first.
READERS: dict[str, ModuleType] = {
    "spacy": docbin,
    "parquet": parquet,
    "slots": slots,
    "brat": brat,
    "json": json_records,
    "pubtator": pubtator,
    "rasa": rasa,
    "label-studio": label_studio_table,
    "marks": marks,
    "slash": slash,
    "columns": columns,
    "labelled": labelled,
}
BINARY_FORMATS = ("spacy", "parquet")
_TAG = re.compile(r"(?<![^\W_])(?:O|[BIMLEUS][-_]\w[\w.-]{0,63}|[A-Z]{2,20}[-_][BI])(?![\w-])")


def recognise(source: Source) -> str | None:
    """The name of the file's format in `READERS`, if it has one."""
    for name, reader in READERS.items():
        if reader is labelled and source.options.text_only:
            break  # Plain lines can pass for a class and a text, and would lose words.
        if reader is columns:
            _check_table(source)
        if reader.recognises(source):
            return name
    return None


def _check_table(source: Source) -> None:
    """Refuse what would pass for columns or for labelled text without being either."""
    for number, line in enumerate(source.sample, 1):
        check_width(source, number, line.rstrip().count("\t") + 1)
    # Each row of a token has as many tags as the next. Each row of a sentence does not.
    tags = [len(_TAG.findall(line)) for line in source.sample[:500] if line.strip()]
    several = Counter(count for count in tags if count >= 4)
    if several.total() > 0.4 * len(tags) and max(several.values()) < 0.7 * several.total():
        raise source.error(
            next(at for at, line in enumerate(source.sample, 1) if len(_TAG.findall(line)) >= 4),
            "this line holds the tags of a whole sentence, in a layout that is not read. Save "
            'such rows as JSON lines of {"tokens": [...], "tags": [...]}, or give the --format.',
        )
