from dataclasses import dataclass

import pytest

from spacy_crf_ner.corpora.reading import ReadOptions, read_corpus
from spacy_crf_ner.corpora.summary import Summary


@dataclass
class Result:
    records: list
    summary: Summary

    @property
    def texts(self):
        return [record.text for record in self.records]

    @property
    def entities(self):
        return [(r.text[start:end], label) for r in self.records for start, end, label in r.spans]

    @property
    def classes(self):
        return [record.classes for record in self.records]

    def repaired(self, words):
        """The lines of the one kind of repair that mentions `words`."""
        [tally] = [tally for kind, tally in self.summary.repairs.items() if words in kind]
        return [place.line for place in tally.places]

    def noticed(self, words):
        return sum(tally.count for kind, tally in self.summary.notices.items() if words in kind)


@pytest.fixture(scope="session")
def read_paths():
    def read(paths, lang="en", **options):
        summary = Summary()
        return Result(list(read_corpus(paths, lang, ReadOptions(**options), summary)), summary)

    return read


@pytest.fixture(scope="session")
def read(tmp_path_factory, read_paths):
    """Read text or bytes as a file whose name gives no hint of its format."""
    path = tmp_path_factory.mktemp("corpus") / "corpus"

    def read(content, lang="en", **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_paths([path], lang, **options)

    return read
