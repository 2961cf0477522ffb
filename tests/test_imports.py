import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import spacy_crf_ner

PACKAGE = Path(spacy_crf_ner.__file__).parent
# Each may import only those before it.
ORDER = """
    errors batching labels nesting tags kernel_cache jit locking scratch checksums atomic text
    crf nn ready encoders pipeline streaming redaction tagging corpora evaluation configs export
    training labelling cli
""".split()
PREDICTING = """
import sys
sys.modules["torch"] = None  # As if it were not installed.
import catalogue
points = catalogue.Registry._get_entry_points  # Nor spacy-transformers, which needs it.
catalogue.Registry._get_entry_points = lambda self: [
    point for point in points(self) if not point.value.startswith("spacy_transformers")
]
import spacy, spacy_crf_ner

text = "Pat Jones visited Seoul."
for path in sys.argv[1:]:
    nlp = spacy.load(path)
    doc = nlp(text)
    assert doc.ents or doc.cats
    if "crf_ner" in nlp.pipe_names:
        assert len(nlp.get_pipe("crf_ner").alternatives(doc, 2)) == 2
        assert len(next(spacy_crf_ner.find_entities(nlp, [text]))) == len(doc.ents)
        assert ("".join(spacy_crf_ner.redact(nlp, text)) != text) == bool(doc.ents)
    assert spacy.load(path).from_bytes(nlp.to_bytes())(text).to_json() == doc.to_json()
print(*sorted({name.split(".")[1] for name in sys.modules if name.startswith("spacy_crf_ner.")}))
for use in (lambda: spacy_crf_ner.CRF, nlp.initialize):
    try:
        use()
    except ImportError as error:
        print(str(error).split()[-1])
"""


def imports():
    """For each module, those of ours that it imports anywhere, in functions and for types too."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
        if path.name != "__init__.py"
    }
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                graph[name] |= {node.module, *(f"{node.module}.{each.name}" for each in node.names)}
            elif isinstance(node, ast.Import):
                graph[name] |= {each.name for each in node.names}
    return {name: used & paths.keys() for name, used in graph.items()}


def test_packages_import_in_one_direction():
    def rank(module):
        return ORDER.index(module.split(".")[1])

    pairs = [(name, other) for name, used in imports().items() for other in used]
    assert len(pairs) > 500
    assert [(name, other) for name, other in pairs if rank(other) > rank(name)] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


def test_prediction_needs_no_torch_and_no_training_code(model_path, classifier_path, starter):
    [joint] = starter.glob("intents-en.*")
    paths = [classifier_path("faq-en.csv"), classifier_path(joint.name), model_path()]
    command = [sys.executable, "-c", PREDICTING, *paths]
    used, *extras = subprocess.check_output(command, text=True).splitlines()
    assert "pipeline" in used
    assert set(used.split()).isdisjoint({"training", "export", "corpora", "evaluation"})
    assert extras == ["'spacy-crf-ner[crf]'", "'spacy-crf-ner[train]'"]
