"""Teaching a finished pipeline the texts that were held out as its dev set.

A FAQ bot should know every question that it was given, and a tenth of a small corpus is too much
to go without. The calibration stays as the dev set chose it.
"""

import math
import random
from collections.abc import Callable, Collection, Iterable, Sequence

import torch
from spacy.language import Language
from spacy.training import Example
from thinc.api import Optimizer, get_torch_default_device, torch2xp, xp2torch

from spacy_crf_ner.nn.layer import network_of
from spacy_crf_ner.pipeline.ner.component import CrfNer
from spacy_crf_ner.pipeline.textcat.learning import gold_classes, weigh
from spacy_crf_ner.pipeline.textcat.model import classifiers
from spacy_crf_ner.pipeline.textcat.ngram_module import hinge_gradient

_BATCH, _EPOCHS = 32, 12
_MOST_TAUGHT = 100  # Held-out texts. With more, the corpus is large enough not to miss them.


def teach_entities(
    component: CrfNer,
    seen: Iterable[Example],
    held_out: Sequence[Example],
    *,
    batcher: Callable[[Iterable[Example]], Iterable[list[Example]]],
    rate: float,
    dropout: float,
) -> None:
    """Each epoch mixes the held-out examples with twice as many others, so that those are kept."""
    if len(held_out) > _MOST_TAUGHT:
        return
    seen = list(seen)
    calibrated, others = dict(component.cfg), min(len(seen), 2 * len(held_out))
    epochs = (batcher([*held_out, *random.sample(seen, others)]) for _ in range(_EPOCHS))
    batches = [batch for epoch in epochs for batch in epoch]
    optimizer = Optimizer([rate / 2 * (1 - step / len(batches)) for step in range(len(batches))])
    for batch in batches:
        component.update(batch, drop=dropout, sgd=optimizer)
        optimizer.step_schedules()
    component.cfg.update(calibrated, labels=component.cfg["labels"])


def refit_ngrams(
    nlp: Language, examples: Sequence[Example], *, rate: float, tuned: Collection[str]
) -> None:
    """Train each classifier's n-gram half again, which takes seconds. Its encoder stays.

    `rate` is the run's highest. The classifiers in `tuned` keep what they knew before it.
    """
    texts = [example.predicted.text for example in examples]
    generator, device = torch.Generator().manual_seed(0), get_torch_default_device()
    steps = _EPOCHS * math.ceil(len(examples) / _BATCH)
    for classifier in classifiers(nlp).values():
        layer = classifier.model.layers[2]
        if classifier.name not in tuned:
            network_of(layer).module.forget()
        optimizer = Optimizer([rate * (1 - step / steps) for step in range(steps)])
        for _ in range(_EPOCHS):
            for batch in torch.randperm(len(texts), generator=generator, device="cpu").split(
                _BATCH
            ):
                members = batch.tolist()
                gold = gold_classes(classifier, [examples[index] for index in members])
                truths, known = (part.to(device) for part in gold)
                margins, backprop = layer.begin_update([texts[index] for index in members])
                weights = weigh(classifier.model, truths, known)
                backprop(torch2xp(weights * hinge_gradient(xp2torch(margins), truths)))
                layer.finish_update(optimizer)
                optimizer.step_schedules()
