"""One file as its reader sees it: text, the user's options, and somewhere to report."""

import codecs
import gzip
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.corpora.record import Place
from spacy_crf_ner.corpora.summary import Summary
from spacy_crf_ner.errors import InputError, import_extra
from spacy_crf_ner.text.languages import LATIN_ENCODINGS

MAX_CHARACTERS = 10_000_000
"""The most that one line, sentence or JSON record may hold."""

MAX_EXPANSION = 200
"""How many times larger than its compressed file a corpus may be, past `_ALWAYS_EXPANDED` bytes."""

_ALWAYS_EXPANDED = 100_000_000
_GZIP_START = b"\x1f\x8b"
BLOCK_BYTES = 1 << 16
SAMPLE_BLOCKS = 2


@dataclass
class Source:
    """A corpus file. It can be read any number of times, each in constant memory."""

    path: Path
    lang: str = "xx"
    options: ReadOptions = field(default_factory=ReadOptions)
    summary: Summary = field(default_factory=Summary)

    @property
    def name(self) -> str:
        return plain_name(self.path)

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def beside(self, name: str) -> "Source | None":
        """The file of this name in the same folder, compressed or not."""
        paths = (self.path.with_name(name + ending) for ending in ("", ".gz"))
        return next((replace(self, path=path) for path in paths if path.is_file()), None)

    def starts_with(self, *signatures: bytes) -> bool:
        with self.path.open("rb") as file:
            return file.read(max(map(len, signatures))).startswith(signatures)

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        chardet = import_extra("chardet", extra="train")
        # Stretches of ASCII tell no encoding from another, and may fill the start of a file.
        blocks = self._byte_blocks()
        telling = chain(islice(blocks, 1), (block for block in blocks if not block.isascii()))
        sample = b"".join(islice(telling, 3))
        found = chardet.detect(
            sample,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=not sample.isascii(),
            compat_names=False,
            exclude_encodings=_foreign_encodings(self.lang),
            no_match_encoding="utf-8",
        )["encoding"]
        if found is None:
            raise self.error(1, "this is not a text file. If it is one, give its --encoding.")
        return "utf-8" if _is_misread_utf8(sample, found) else found

    @cached_property
    def sample(self) -> list[str]:
        """The first lines, from which the layout is recognised."""
        lines: list[str] = []
        size = 0
        for _, line in self.lines():
            lines.append(line)
            size += len(line) + 1
            if size > SAMPLE_BLOCKS * BLOCK_BYTES and len(lines) >= 5:
                break
        return lines

    @cached_property
    def first_lines(self) -> list[str]:
        """The filled lines of the first block. Unlike `sample`, it suits a line of any length."""
        return [line for line in next(self.blocks()).split("\n") if line.strip()]

    def whole_text(self, *, verbatim: bool = False, limit: int | None = None) -> str:
        """The text of a file that can only be read whole."""
        pieces, size = [], 0
        for block in self.blocks(verbatim=verbatim):
            pieces.append(block)
            size += len(block)
            self.check_size(size, 1, "file", limit)
        return "".join(pieces)

    def blocks(self, *, verbatim: bool = False) -> Iterator[str]:
        """The text in pieces, without a byte-order mark and with every line end as `\\n`.

        `verbatim` keeps the line ends, which offsets may count.
        """
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line, held, started = 1, "", False
        for data in chain(self._byte_blocks(), [b""]):
            state = decoder.getstate()
            try:
                text = held + decoder.decode(data, final=not data)
            except UnicodeError as error:
                decoder.setstate(state)
                decoder.errors = "replace"
                if isinstance(error, UnicodeDecodeError):
                    line += decoder.decode(data).partition("\ufffd")[0].count("\n")
                raise self.error(
                    line, f"this is not valid {self.encoding}. Mend it, or give the --encoding."
                ) from None
            # CRLF written in text mode on Windows becomes CR CR LF, and a block may end inside it.
            cut = max(len(text.rstrip("\r")), len(text) - 2) if data else len(text)
            text, held = text[:cut], text[cut:]
            if not verbatim:
                text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
            line += text.count("\n")
            yield text if started else text.removeprefix("\ufeff")
            started = started or bool(text)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and text, without its line end."""
        number, unfinished, size = 1, [], 0
        for block in self.blocks():
            # Files that were joined end to end keep their byte-order marks.
            block = block if size else block.removeprefix("\ufeff")
            first, *rest = block.replace("\n\ufeff", "\n").split("\n")
            unfinished.append(first)
            size += len(first)
            self.check_size(size, number, "line")
            if rest:
                yield from enumerate(["".join(unfinished), *rest[:-1]], number)
                number, unfinished, size = number + len(rest), rest[-1:], len(rest[-1])
        if size:
            yield number, "".join(unfinished)

    def rehearsal(self) -> "Source":
        """The same file for a first look, whose repairs are not reported twice."""
        twin = replace(self, summary=Summary())
        if "encoding" in vars(self):  # A binary file has none to detect.
            twin.encoding = self.encoding
        return twin

    def check_size(self, size: int, line: int, what: str, limit: int | None = None) -> None:
        if size > (limit := limit or MAX_CHARACTERS):
            raise self.error(
                line, f"this {what} is over the limit of {limit:,} characters. Split it."
            )

    def check_gzip(self) -> None:
        """Unpacking is far quicker than reading records, so a fault in it is looked for first."""
        if self.starts_with(_GZIP_START):
            deque(self._byte_blocks(), maxlen=0)

    def check_expansion(self, expanded: int, compressed: int) -> None:
        if expanded > max(_ALWAYS_EXPANDED, MAX_EXPANSION * compressed):
            raise self.error(
                1,
                f"this file expands more than {MAX_EXPANSION} times, which is the limit. If it is "
                "a corpus, save it as uncompressed text.",
            )

    def place(self, line: int) -> Place:
        return Place(str(self.path), line)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.place(line)}: {message}")

    def repair(self, line: int, fault: str, remedy: str) -> None:
        """Report a fault that the caller goes on to mend, or raise under `--strict`."""
        if self.options.strict:
            raise self.error(line, f"{fault}. Mend it, or drop --strict to have it {remedy}.")
        self.summary.repair(f"{fault}, {remedy}", self.place(line))

    def notice(self, line: int, kind: str) -> None:
        self.summary.notice(kind, self.place(line))

    def _byte_blocks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            blocks = self._expand(file) if self.starts_with(_GZIP_START) else None
            yield from blocks or iter(partial(file.read, BLOCK_BYTES), b"")

    def _expand(self, file: BinaryIO) -> Iterator[bytes]:
        try:
            with gzip.open(file) as expanded:
                while block := expanded.read(BLOCK_BYTES):
                    self.check_expansion(expanded.tell(), file.tell())
                    yield block
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise self.error(1, "this gzip file is cut short or damaged. Copy it again.") from None


def plain_name(path: Path) -> str:
    """A file's name without `.gz`."""
    return path.stem if path.suffix.lower() == ".gz" else path.name


def _is_misread_utf8(sample: bytes, encoding: str) -> bool:
    """chardet rules out UTF-8 at one bad byte, and its next best would garble every other letter.

    Bytes are valid UTF-8 by chance up to a third of the time in Chinese or Thai encodings, and
    hardly ever in Latin ones.
    """
    valid = sample.decode("utf-8", "ignore")
    invalid_bytes = len(sample) - len(valid.encode())
    letter_bytes = len(valid.encode()) - len(valid.encode("ascii", "ignore"))
    weight = 20 if encoding in LATIN_ENCODINGS else 1
    return not encoding.startswith("utf") and weight * letter_bytes >= max(invalid_bytes, 1)


def _foreign_encodings(lang: str) -> list[str] | None:
    """Other languages' encodings, of the width that `lang` has or of one byte.

    Almost any bytes are valid in these, so only statistics would tell them from the right one.
    """
    known = import_extra("chardet.registry", extra="train").REGISTRY.values()
    widths = {info.is_multibyte_cjk for info in known if lang in info.languages}
    foreign = (info for info in known if info.languages and lang not in info.languages)
    rivals = [info.name for info in foreign if info.is_multibyte_cjk in {False, *widths}]
    return rivals if widths else None


def excerpt(value: object) -> str:
    """A value as an error message quotes it."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
