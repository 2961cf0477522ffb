"""What a user can say about a corpus that its content does not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from spacy_crf_ner.errors import InputError

FORMATS = (
    *("columns", "marks", "slash", "json", "labelled", "label-studio", "slots", "spacy"),
    *("brat", "pubtator", "rasa", "parquet"),
)
OFFSET_COUNTS = ("characters", "utf-16", "crlf-as-one", "utf-16+crlf-as-one")
TOKENS = "tokens"
OFFSET_UNITS = (*OFFSET_COUNTS, TOKENS)
EXCLUSIVE, INCLUSIVE = ENDS = ("exclusive", "inclusive")
COLUMN_ROLES = ("token", "tag", "sentence", "text", "label", "spans")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a corpus. What is left unset is recognised from each file's content.

    format: One of `FORMATS`.
    encoding: A Python codec name.
    offsets: What the offsets of spans count, as one of `OFFSET_UNITS`.
    ends: Whether a span in JSON or Parquet includes its end offset, as one of `ENDS`.
    labels: New names for labels. Labels that are not listed are dropped.
    columns: For each of `COLUMN_ROLES`, a column's number (from 1) or name, or a JSON key.
    tag_names, class_names: The names of tags and classes that the corpus gives as numbers from 0.
    nested: Keep spans that lie inside others, instead of only the outermost.
    partial: Treat text outside the spans as unknown instead of `O`.
    strict: Raise where a repair would be made.
    """

    format: str | None = None
    encoding: str | None = None
    offsets: str | None = None
    ends: str | None = None
    labels: Mapping[str, str] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    tag_names: Sequence[str] = ()
    class_names: Sequence[str] = ()
    nested: bool = False
    partial: bool = False
    strict: bool = False
    text_only: bool = False  # No labels are needed, so plain text will do.

    def __post_init__(self) -> None:
        for name, choices in (("format", FORMATS), ("offsets", OFFSET_UNITS), ("ends", ENDS)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"Unknown --{name} {value!r}. Use one of: {', '.join(choices)}.")
        for role in self.columns:
            if role not in COLUMN_ROLES:
                raise InputError(
                    f"Unknown role {role!r} in --columns. Use one of: {', '.join(COLUMN_ROLES)}."
                )
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise InputError(
                f"Unknown --encoding {self.encoding!r}. Use a Python codec name, such as utf-8, "
                "gb18030, big5, cp949 or cp1252."
            ) from None
