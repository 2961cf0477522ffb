"""Writing `.spacy` files, in the format that spaCy documents at https://spacy.io/api/docbin.

Making Docs for `DocBin.add` would take several times as long.
"""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import srsly
from spacy.attrs import ENT_IOB, ENT_TYPE, ORTH
from spacy.strings import StringStore

_ATTRS = [ORTH, ENT_IOB, ENT_TYPE]
_NO_GROUPS = b""  # `DocBin.add` stores some bytes even for none, so this tells our files from its.
_SIGNATURE = "spacy_crf_ner"  # And this field tells those that have groups.


class Tokens(NamedTuple):
    """A reference Doc's columns, of which `tags` holds ENT_IOB and ENT_TYPE, and its groups."""

    words: list[str]
    spaces: list[bool]
    tags: np.ndarray
    groups: bytes


class Shard:
    """The Docs of one file. Their labels must be in `strings`."""

    def __init__(self) -> None:
        self.strings = StringStore()
        self._tokens, self._spaces = bytearray(), bytearray()
        self._lengths: list[int] = []
        self._cats: list[dict[str, float]] = []
        self._groups: list[bytes] = []
        self._user_data: list[bytes | None] = []

    def count_tokens(self) -> int:
        return len(self._spaces)

    def add(self, tokens: Tokens, cats: Mapping[str, float], user_data: dict[str, Any]) -> None:
        words, spaces, tags, groups = tokens
        rows = np.empty((len(words), len(_ATTRS)), np.uint64)
        rows[:, 0] = np.fromiter(map(self.strings.add, words), np.uint64, len(words))
        rows[:, 1:] = tags
        self._tokens += rows.tobytes()
        self._spaces.extend(spaces)
        self._lengths.append(len(words))
        self._cats.append(dict(cats))
        self._groups.append(groups)
        self._user_data.append(srsly.msgpack_dumps(user_data) if user_data else None)

    def write(self, path: Path) -> None:
        fields: dict[str, Any] = {
            "version": "0.1",
            "attrs": _ATTRS,
            "tokens": self._tokens,
            "spaces": self._spaces,
            "lengths": np.array(self._lengths, np.int32).tobytes(),
            "strings": sorted(self.strings),
            "cats": self._cats,
            "flags": [{"has_unknown_spaces": False}] * len(self._lengths),
            "span_groups": self._groups,
        }
        if any(self._groups):
            fields[_SIGNATURE] = True
        _write(fields | ({"user_data": self._user_data} if any(self._user_data) else {}), path)


def is_shard(path: Path) -> bool:
    """Whether `Shard` wrote this file."""
    try:
        fields = _read(path)
        is_ours = _SIGNATURE in fields or set(fields["span_groups"]) <= {_NO_GROUPS}
        return fields["attrs"] == _ATTRS and is_ours
    except (zlib.error, ValueError, KeyError, TypeError):
        return False


def change_categories(path: Path, change: Callable[[dict[str, float]], dict[str, float]]) -> None:
    fields = _read(path)
    _write(fields | {"cats": list(map(change, fields["cats"]))}, path)


def _read(path: Path) -> dict[str, Any]:
    return srsly.msgpack_loads(zlib.decompress(path.read_bytes()))


def _write(fields: dict[str, Any], path: Path) -> None:
    path.write_bytes(zlib.compress(srsly.msgpack_dumps(fields)))
