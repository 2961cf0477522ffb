"""YAML as a tree of strings that know their lines.

The file is parsed and never loaded, so no tag in it can build an object, and `no` stays a word.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from spacy_crf_ner.corpora.source import Source
from spacy_crf_ner.errors import import_extra

MAX_YAML_CHARACTERS = 100_000_000
MAX_REPEATS = 10
"""How many times over its aliases may make a file be read."""


@dataclass
class _Budget:
    """Aliases share their nodes, so only a walk through them shows what they expand to."""

    source: Source
    left: int

    def spend(self, size: int, line: int) -> None:
        self.left -= size
        if self.left < 0:
            raise self.source.error(
                line,
                f"aliases repeat this YAML over {MAX_REPEATS} times, which is the limit. "
                "Write the values out.",
            )


class Node:
    """A `scalar`, a `sequence` or a `mapping`. What suits another `kind` comes back empty."""

    def __init__(self, node: Any, budget: _Budget) -> None:
        self._node, self._budget = node, budget
        self.kind: str = node.id
        self.line: int = node.start_mark.line + 1
        self.text: str = node.value if self.kind == "scalar" else ""
        budget.spend(len(node.value), self.line)

    def get(self, key: str) -> "Node | None":
        pairs = self._node.value if self.kind == "mapping" else ()
        found = [value for name, value in pairs if name.value == key]
        if len(found) > 1:
            line = found[1].start_mark.line + 1
            raise self._budget.source.error(line, f"{key!r} is given twice here. Merge the two.")
        return Node(found[0], self._budget) if found else None

    def items(self) -> Iterator["Node"]:
        nodes = self._node.value if self.kind == "sequence" else ()
        return (Node(node, self._budget) for node in nodes)

    def lines(self) -> Iterator[tuple[int, str]]:
        """A block scalar starts on the line after its `|`."""
        is_block = self.kind == "scalar" and self._node.style in ("|", ">")
        return enumerate(self.text.split("\n"), self.line + is_block)


def parse_yaml(source: Source) -> Node:
    yaml, text = import_extra("yaml", extra="train"), source.whole_text(limit=MAX_YAML_CHARACTERS)
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        problem = getattr(error, "problem", None) or "a control character"
        raise source.error(line + 1, f"this is not valid YAML ({problem}). Mend it.") from None
    except RecursionError:
        raise source.error(1, "this YAML nests too deeply. Simplify it.") from None
    if root is None:
        raise source.error(1, "this file is empty.")
    return Node(root, _Budget(source, MAX_REPEATS * len(text)))
