"""Dropping, renaming and merging a trained pipeline's labels. No weight changes."""

from collections.abc import Mapping
from typing import Any

from spacy.language import Language

from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.loading import crf_components
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.pipeline.textcat.model import GROUPS, classifiers


def relabel(nlp: Language, names: Mapping[str, str]) -> None:
    """Give each listed label its new name. A component that has one of them loses the unlisted."""
    components = [*crf_components(nlp), *classifiers(nlp).values()]
    known = [label for component in components for label in component.labels]
    if unknown := [label for label in names if label not in known]:
        raise InputError(
            f"The pipeline has no label {', '.join(unknown)}. Those that can be changed are: "
            f"{', '.join(known) or 'none, as it has no crf_ner and no classifier of ours'}."
        )
    for component in components:
        if not names.keys().isdisjoint(component.labels):
            (_relabel_entities if isinstance(component, CrfNer) else _relabel_classes)(
                component, names
            )
    for name in names.values():
        nlp.vocab.strings.add(name)
    nlp.meta.pop("performance", None)  # It was measured on the old labels.


def _relabel_entities(component: CrfNer, names: Mapping[str, str]) -> None:
    cfg = component.cfg
    if unmasked := cfg.get("unmasked_labels"):  # A merged label is masked if any part of it was.
        masked = {names.get(label) for label in component.labels if label not in unmasked}
        cfg["unmasked_labels"] = sorted(
            {names[label] for label in unmasked if label in names} - masked
        )
    cfg["labels"] = [label and names.get(label) for label in cfg["labels"]]


def _relabel_classes(classifier: Any, names: Mapping[str, str]) -> None:
    old, attrs = classifier.labels, classifier.model.attrs
    new = list(dict.fromkeys(names[label] for label in old if label in names))
    if len(new) < 2 and not attrs["multi_label"]:
        raise InputError("A classifier that gives each text one class needs at least two.")
    if len(new) < len(old):
        numbers = [new.index(names[label]) if label in names else -1 for label in old]
        attrs[GROUPS] = [-1 if at < 0 else numbers[at] for at in attrs.get(GROUPS, range(len(old)))]
    classifier.cfg["labels"] = new
    if positive := classifier.cfg.get("positive_label"):
        classifier.cfg["positive_label"] = names.get(positive)
