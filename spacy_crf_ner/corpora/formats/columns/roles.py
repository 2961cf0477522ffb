"""What the values in a column of a token-per-line file say about its role."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from spacy_crf_ner.corpora.formats.notation import PLACEHOLDERS, find_notation
from spacy_crf_ner.tags import parse_tag

Column = Sequence[str]

_PHRASE_LABELS = frozenset(("NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "NC", "VC", "PC"))
_NUMBER = re.compile(r"\d{1,9}(?:\.0+)?|\d(?:\.\d{1,9})?[Ee]\+0\d")
_ID = re.compile(r"[A-Za-z]{0,8}[_-]?\d[\d_.:-]*")
# CoNLL-U numbers a contraction 2-3, above the rows of its words, and an elided word 3.1.
NO_WORD_INDEX = re.compile(r"\d{1,9}-\d{1,9}|\d+\.[1-9]\d*")
_DECORATIONS = {
    "positions": re.compile(r"(?s)(\D|\d)\d{1,2}"),  # Weibo: a character's place in its word
    "language codes": re.compile(r"(?s)[a-z]{2,3}:(.*)"),  # WikiANN
}


def is_tag(text: str) -> bool:
    return parse_tag(text) is not None or text in PLACEHOLDERS or text == "0"


def to_number(text: str) -> int | None:
    return round(float(text)) if _NUMBER.fullmatch(text.strip()) else None


def labels_in(column: Column) -> set[str]:
    return {tag.label for text in set(column) if (tag := parse_tag(text)) and tag.role != "O"}


def has_bare_labels(column: Column) -> bool:
    """Whether the tags have no role letter, as in `PERSON`, or are numbers."""
    others = sum(not is_tag(text) for text in column)
    tags = sum(text not in ("O", "o", "0") and is_tag(text) for text in column)
    return others > tags or (others > 0 and find_notation(column).is_bare and "" not in column)


def has_blank_outside(column: Column) -> bool:
    """Whether only the entities' cells are filled in."""
    filled = set(column) - {""}
    return "" in column and all((tag := parse_tag(text)) and tag.label for text in filled)


def rank_tag_columns(columns: Sequence[Column], numbered: bool) -> list[int]:
    """The columns that hold tags, the likeliest to hold entities first."""
    ranked = []
    for at, column in enumerate(columns):
        labels, outside = labels_in(column), column.count("O") + column.count("o")
        labels.discard("")  # The word "I" makes no column of tags.
        tags = sum(map(is_tag, column))
        blanks = column.count("") if has_blank_outside(column) else 0
        if labels and not (outside or blanks) and PLACEHOLDERS.isdisjoint(column):
            tags *= not find_notation(column).is_bare  # Classes such as `e-mail` are no tags.
        if tags + blanks >= (0.9 if len(column) > 20 else 0.6) * len(column) and (
            labels or outside
        ):
            phrases = _are_phrases(labels)
            # Phrases, and words with their parts of speech, leave hardly a token outside.
            covers_all = tags == len(column) > 5 and not outside and PLACEHOLDERS.isdisjoint(column)
            ranked.append((3 if phrases or covers_all else 0 if labels else 2, at == 0, at))
        elif outside >= 0.3 * len(column):
            ranked.append((1, at == 0, at))
        elif numbered and _is_numeric(column):
            ranked.append((4, False, -at))
    return [abs(at) for *_, at in sorted(ranked)]


def is_layer(column: Column, bare_labels: bool) -> bool:
    """Whether a further column of tags holds entities, or so far only `O`."""
    values = set(column)
    has_outside = not values.isdisjoint(("O", "o", "", *PLACEHOLDERS))
    are_tags = bare_labels or all(map(is_tag, values - {""}))
    return has_outside and are_tags and not _are_phrases(labels_in(column))


def are_stacked_tags(fields: Sequence[str]) -> bool:
    """Whether these are the tags of an entity and of those inside it, unlike `B-12 O`."""
    named = [tag for tag in map(parse_tag, fields) if tag and tag.label[:1].isalpha()]
    return len(named) + fields.count("O") == len(fields) and fields[0] != "O" != fields[1]


def _are_phrases(labels: set[str]) -> bool:
    return len(labels & _PHRASE_LABELS) > 1 or (bool(labels) and labels <= _PHRASE_LABELS)


def pick_token_column(columns: Sequence[Column], candidates: list[int]) -> int | None:
    """The first column of words that has at least half the variety of the most varied."""
    variety = {
        at: len(set(columns[at]))
        for at in candidates
        if not (_is_numeric(columns[at]) or _are_ids(columns[at]) or is_sentence_id(columns[at]))
    }
    return next((at for at in variety if 2 * variety[at] >= max(variety.values())), None)


def find_decoration(tokens: Column) -> tuple[str, re.Pattern[str]] | None:
    """What every token carries that is no part of the text, and a pattern for the rest."""
    if len(tokens) < 10 or _is_numeric(tokens):
        return None
    found = (item for item in _DECORATIONS.items() if all(map(item[1].fullmatch, tokens)))
    return next(found, None)


def count_runs(column: Column) -> int:
    return sum(1 for _ in groupby(filter(None, column)))


def is_sentence_id(column: Column) -> bool:
    """Whether a value lasts for some rows, or is given once for them, and never comes back."""
    runs = count_runs(column)
    return bool(column[0]) and runs == len(set(column) - {""}) and runs <= len(column) / 2


def count_restarts(column: Column) -> int:
    """How often a column of rising numbers starts again, or 0 if it is no such column."""
    if not _is_numeric([text for text in column if not NO_WORD_INDEX.fullmatch(text)]):
        return 0
    numbers = [number for number in map(to_number, column) if number is not None]
    falls = [after for before, after in pairwise(numbers) if after < before]
    return len(falls) if sum(number <= 1 for number in falls) >= 0.9 * len(falls) else 0


def numbers_conllu_words(column: Column) -> bool:
    """Whether numbers stand among ranges or elided words, which one sentence is enough to show."""
    others = [text for text in column if not text.isdecimal()]
    return 0 < len(others) <= len(column) / 2 and all(map(NO_WORD_INDEX.fullmatch, others))


def _are_ids(column: Column) -> bool:
    return all(map(_ID.fullmatch, column))


def _is_numeric(column: Column) -> bool:
    return sum(to_number(text) is not None for text in column) >= 0.9 * len(column)
