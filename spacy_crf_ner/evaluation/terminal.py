"""A result as plain text."""

from collections.abc import Sequence

from rich.cells import cell_len

from spacy_crf_ner.evaluation.notes import notes
from spacy_crf_ner.evaluation.result import Result
from spacy_crf_ner.evaluation.scores import Scores


def format_result(result: Result) -> str:
    """Scores are percentages."""
    tasks = {"Entities": result.entities, "Categories": result.categories}
    tables = [_table(title, scores) for title, scores in tasks.items() if scores]
    facts = []
    if result.categories and result.categories.accuracy is not None:
        meaning = " (texts with every class right)" * result.multilabel
        facts.append(("Accuracy", f"{100 * result.categories.accuracy:.2f}{meaning}"))
    if inner := result.inner:
        recall = f"{100 * inner.recall:.2f} recall of the {inner.support:,} spans inside another"
        facts.append(("Inner", recall))
    if counts := result.count_mistakes():
        facts.append(("Errors", ", ".join(f"{n:,} {kind.value}" for kind, n in counts.items())))
    if (error := result.calibration_error) is not None:
        facts.append(("ECE", f"{100 * error:.2f} (expected calibration error, in points)"))
    words, characters = result.words_per_second, result.characters_per_second
    facts.append(("Speed", f"{words:,.0f} words per second ({characters:,.0f} characters)"))
    facts += [("Note", _printable(note)) for note in notes(result)]
    return "\n\n".join([*tables, "\n".join(f"{topic:<10} {fact}" for topic, fact in facts)])


def _table(title: str, scores: Scores) -> str:
    rows = [(_printable(label), score) for label, score in scores.per_label.items()]
    rows += scores.averages.items()
    width = max(cell_len(name) for name, _ in rows)

    def line(name: str, cells: Sequence[str]) -> str:
        return name + " " * (width - cell_len(name)) + "".join(f"{cell:>11}" for cell in cells)

    lines = [
        line(name, [*(f"{100 * value:.2f}" for value in score[:3]), f"{score.support:,}"])
        for name, score in rows
    ]
    header = line(title, ("Precision", "Recall", "F1", "Support"))
    rule = "-" * cell_len(header)
    labels = len(scores.per_label)
    return "\n".join([header, rule, *lines[:labels], rule, *lines[labels:]])


def _printable(text: str) -> str:
    """A corpus must not send escape codes to the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
