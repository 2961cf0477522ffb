"""Parquet, as datasets on the Hugging Face Hub are saved. Its rows are read as JSON records."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from spacy_crf_ner.corpora.formats.json import records as json_records
from spacy_crf_ner.corpora.formats.json.stream import Item
from spacy_crf_ner.corpora.record import Record
from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.errors import import_extra

_SIGNATURE = b"PAR1"
_ROWS_AT_ONCE = 64
_LISTS = ("Sequence", "List", "LargeList")

type _Names = list[str] | dict[str, _Names]
"""The names of the numbers in a value, or of those under each of its keys."""


def recognises(source: Source) -> bool:
    if source.path.suffix.lower() == ".parquet":
        return True
    if not source.starts_with(_SIGNATURE):
        return False
    with source.path.open("rb") as file:
        file.seek(-len(_SIGNATURE), os.SEEK_END)
        return file.read() == _SIGNATURE


def read(source: Source) -> Iterator[Record]:
    return json_records.read_items(source, _rows)


def _rows(source: Source) -> Iterator[tuple[int, Item]]:
    arrow = import_extra("pyarrow", extra="train")
    parquet = import_extra("pyarrow.parquet", extra="train")
    number, expanded, compressed = 0, 0, source.path.stat().st_size
    try:
        with parquet.ParquetFile(source.path, pre_buffer=False, buffer_size=1 << 20) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            source.check_expansion(sum(group.total_byte_size for group in groups), compressed)
            names = _read_names(source, file.schema_arrow.metadata or {})
            for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                # A column of repeated values is larger than the metadata says.
                expanded += batch.nbytes
                source.check_expansion(expanded, compressed)
                for row in batch.to_pylist():
                    number += 1
                    size = sum(len(cell) for cell in row.values() if isinstance(cell, str | list))
                    source.check_size(size, number, "row")
                    yield number, _name_numbers(source, number, row, names)
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        raise source.error(
            number + 1, f"this cannot be read as Parquet ({error}). Download or copy it again."
        ) from None


def _read_names(source: Source, metadata: dict[bytes, bytes]) -> _Names:
    """The names that the user gives take the place of the file's."""
    names = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            is_class = isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
            given = source.options.class_names if is_class else source.options.tag_names
            if not given and (found := _find_names(feature)):
                names[column] = found
    return names


def _find_names(feature: Any) -> _Names:
    match feature:
        case {"_type": "ClassLabel", "names": list(names)}:
            return list(map(str, names))
        case [inner]:
            return _find_names(inner)
        case {"_type": str(kind), "feature": inner} if kind in _LISTS:
            return _find_names(inner)
        case dict():
            return {key: found for key, inner in feature.items() if (found := _find_names(inner))}
    return {}


def _name_numbers(source: Source, row: int, value: Any, names: _Names) -> Any:
    match value, names:
        case int(number), list():
            if number >= len(names):
                raise source.error(row, f"the file's metadata has no name for the number {number}.")
            return names[number] if number >= 0 else None  # A test set hides its labels as -1.
        case list(items), _:
            return [_name_numbers(source, row, item, names) for item in items]
        case dict(cells), dict():
            for key in names.keys() & cells.keys():
                cells[key] = _name_numbers(source, row, cells[key], names[key])
    return value
