"""Text from files and pipes, handed on as soon as it arrives."""

import codecs
import re
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy_crf_ner.errors import InputError

LONGEST_LINE = 50_000_000
_BYTES_AT_ONCE = 65_536
_BUSY_BYTES_PER_SECOND = 1e6
_UNDECODED = re.compile(r"[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Source:
    """A file or, for `-`, standard input.

    An empty piece of it is a pause: the next may be long in coming, so hold no output back.
    """

    path: Path
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise InputError(f"Unknown --encoding {self.encoding!r}.") from None
        if self.is_file and (self.path.is_dir() or not self.path.exists()):
            raise InputError(f"{self.path}: there is no such file.")

    @property
    def is_file(self) -> bool:
        return self.path != Path("-")

    @property
    def is_json_lines(self) -> bool:
        return self.path.suffix.lower() in (".jsonl", ".ndjson")

    @property
    def is_parquet(self) -> bool:
        return self.path.suffix.lower() == ".parquet"

    def __str__(self) -> str:
        return str(self.path) if self.is_file else "<stdin>"

    def text(self) -> Iterator[str]:
        """Running text. Bytes that are not text end it, since names would be missed among them."""
        line = 1
        for chunk in self._decode():
            if (fault := first_undecoded(chunk)) is not None:
                yield chunk[:fault]
                line += chunk.count("\n", 0, fault)
                raise InputError(f"{self}:{line}: {self.decoding_fault}")
            line += chunk.count("\n")
            yield chunk

    def lines(self) -> Iterator[list[str | None]]:
        """The lines that each read completes, without their ends. One that is too long is None."""
        return _split_lines(self._decode())

    @property
    def decoding_fault(self) -> str:
        return f"this is not {self.encoding} text. Name its encoding, as in --encoding gb18030."

    def _decode(self) -> Iterator[str]:
        is_utf8 = codecs.lookup(self.encoding).name == "utf-8"
        decoder = codecs.getincrementaldecoder("utf-8-sig" if is_utf8 else self.encoding)
        decode = decoder(errors="surrogateescape").decode
        try:
            for data in self._read():
                if (text := decode(data)) or not data:
                    yield text
            if text := decode(b"", True):
                yield text
        except UnicodeError:
            raise InputError(f"{self}: {self.decoding_fault}") from None

    def _read(self) -> Iterator[bytes]:
        may_wait = not (self.is_file and self.path.is_file())
        if may_wait:
            yield b""
        with self.path.open("rb") if self.is_file else nullcontext(sys.stdin.buffer) as file:
            while data := file.read1(_BYTES_AT_ONCE):  # type: ignore[union-attr]
                yield data
                # A busy writer gets time to refill the pipe; one that sent a line gets little.
                if may_wait and not _has_more(file, len(data) / _BUSY_BYTES_PER_SECOND):
                    yield b""


def _has_more(file: Any, seconds: float) -> bool:
    try:
        return bool(select.select([file], [], [], seconds)[0])
    except OSError:  # Windows can ask this only of sockets.
        return False


def first_undecoded(text: str) -> int | None:
    """Where the first stray byte is, or the first NUL, which UTF-16 read as UTF-8 is full of."""
    match = _UNDECODED.search(text)
    return match.start() if match else None


def _split_lines(chunks: Iterable[str]) -> Iterator[list[str | None]]:
    parts: list[str] = []
    length = 0

    def finish(last: str) -> str | None:
        fits = length + len(last) <= LONGEST_LINE
        return "".join([*parts, last]).removesuffix("\r") if fits else None

    for chunk in chunks:
        if not chunk:
            yield []
        *complete, rest = chunk.split("\n")
        if complete:
            yield [finish(complete[0]), *(line.removesuffix("\r") for line in complete[1:])]
            parts, length = [], 0
        length += len(rest)
        if length <= LONGEST_LINE:
            parts.append(rest)
    if length:
        yield [finish("")]
