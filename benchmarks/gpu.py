"""Check the GPU path against the CPU, and time it against pytorch-crf and spaCy's `ner`.

    python benchmarks/gpu.py [--gpu-id N | --dry-run]

It needs no network: the text is the English starter corpus, and BERT-base has random weights. Both
pipelines get the same documents, batches and number of training steps, train a transformer in mixed
precision, and predict in float32 at their better batch size. The exit status is 1 if the GPU and
the CPU disagree. `--dry-run` does it all at toy sizes on the CPU; its figures mean nothing.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import crf_speed
import gpu_pipelines as pipelines
import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import fix_random_seed
from thinc.api import use_ops
from transformers.utils import logging

from spacy_crf_ner.crf.lattice import Lattice
from spacy_crf_ner.errors import InputError
from spacy_crf_ner.pipeline.loading import select_device


class Plan(NamedTuple):
    device: str
    lattices: list[tuple[int, int, int]]  # Sequences, steps, tags.
    bert_shape: dict[str, int]
    documents: int
    batch_size: int  # Documents in a training step, and in the comparison with the CPU.
    steps: int
    calls: int  # The fewest for a timing. The first one warms up.


TOY_BERT = {"hidden_size": 12, "intermediate_size": 12, "num_hidden_layers": 1}
FULL = Plan("cuda", list(product([64], [128, 512], [9, 73, 157])), {}, 512, 32, 100, 3)
DRY_RUN = Plan("cpu", [(2, 4, 3)], TOY_BERT, 2, 2, 2, 1)


class Row(NamedTuple):
    name: str
    measured: str
    target: str = ""
    met: bool = True
    required: bool = False  # Agreement is. Speed depends on the card.

    def __str__(self) -> str:
        verdict = "" if self.met else "FAILED" if self.required else "missed"
        return f"{self.name:<48}{self.measured:>32}{self.target:>9}  {verdict}".rstrip()


def speed_up(name: str, theirs: float, ours: float, target: int | None) -> Row:
    measured = f"{theirs * 1e3:.1f} / {ours * 1e3:.2f} ms = {theirs / ours:5.1f}x"
    return Row(name, measured, f"{target}x" if target else "", theirs / ours >= (target or 0))


def layer_rows(plan: Plan) -> Iterator[Row]:
    for size in plan.lattices:
        seconds = crf_speed.compare(*size, plan.device, plan.calls)
        name = "pytorch-crf, {} x {}, {} tags".format(*size)
        yield speed_up(f"{name}: training", *seconds[:2], 50)
        yield speed_up(f"{name}: decoding", *seconds[2:], 30)


def entities_and_loss(nlp: Language, documents: list[Doc]) -> tuple[set[tuple], float]:
    docs = nlp.pipe(doc.text for doc in documents)
    entities = {(n, e.start, e.end, e.label_) for n, doc in enumerate(docs) for e in doc.ents}
    component, examples = nlp.get_pipe("crf_ner"), pipelines.make_examples(nlp, documents)
    scores = component.model.predict([example.predicted for example in examples])  # In float32.
    return entities, component.get_loss(examples, scores)[0]


def agreement_rows(name: str, nlp: Language, documents: list[Doc], folder: Path) -> Iterator[Row]:
    entities, loss = entities_and_loss(nlp, documents)
    nlp.to_disk(folder / name)
    in_float32 = {"components.crf_ner.model.tok2vec.int16": False} if name == "BiLSTM" else {}
    with use_ops("numpy"):
        on_cpu = spacy.load(folder / name, config=in_float32)
        expected, expected_loss = entities_and_loss(on_cpu, documents)
    differing, error = len(entities ^ expected), abs(loss / expected_loss - 1)
    measured = f"{differing} of {len(expected)}"
    yield Row(f"{name}: entities unlike the CPU's", measured, "0", not differing, True)
    yield Row(f"{name}: relative error of the loss", f"{error:.1e}", "1e-4", error <= 1e-4, True)


def time_crf_in_step(nlp: Language, batch: list[Doc], calls: int) -> float:
    """Seconds for the loss and gradients of the lattices that a training step makes."""
    with patch.object(Lattice, "loss", autospec=True, side_effect=Lattice.loss) as loss:
        nlp.update(pipelines.make_examples(nlp, batch), sgd=False)

    def repeat() -> None:
        for (lattice, target), _ in loss.call_args_list:
            names = "scores", "transitions"
            inputs = {name: getattr(lattice, name).detach().requires_grad_() for name in names}
            replace(lattice, **inputs).loss(target).sum().backward()

    assert loss.called
    return crf_speed.fastest(repeat, calls)[0]


def pipeline_rows(plan: Plan, folder: Path) -> Iterator[Row]:
    documents, unseen = pipelines.make_documents(plan.documents)
    batch, unseen = documents[: plan.batch_size], unseen[: plan.batch_size]

    def train(nlp: Language) -> float:
        return pipelines.train(nlp, documents, steps=plan.steps, batch_size=plan.batch_size)

    def predict(nlp: Language) -> float:
        return pipelines.time_prediction(nlp, documents, plan.calls)

    theirs, ours = pipelines.spacy_pipeline(None), pipelines.our_pipeline(None)
    yield speed_up("spaCy's CNN ner / BiLSTM: training step", train(theirs), train(ours), None)
    yield speed_up("spaCy's CNN ner / BiLSTM: prediction", predict(theirs), predict(ours), 5)
    yield from agreement_rows("BiLSTM", ours, unseen, folder)

    bert = folder / "random-bert"
    pipelines.save_random_bert(bert, documents, **plan.bert_shape)
    ours = pipelines.our_pipeline(bert)
    step, prediction = train(ours), predict(ours)
    yield from agreement_rows("BERT-base", ours, unseen, folder)
    share = time_crf_in_step(ours, batch, plan.calls) / step
    yield Row("BERT-base: the CRF's share of a training step", f"{share:.1%}", "5%", share < 0.05)

    del ours
    name = "spaCy's ner, both on BERT-base"
    mixed = pipelines.spacy_pipeline(bert, mixed_precision=plan.device == "cuda")
    yield speed_up(f"{name}: training step", train(mixed), step, 2)
    mixed.to_disk(folder / "peer")
    in_float32 = {"components.transformer.model.mixed_precision": False}
    theirs = spacy.load(folder / "peer", config=in_float32)
    yield speed_up(f"{name}: prediction", predict(theirs), prediction, 3)
    yield speed_up("The same, with spaCy's in float16", predict(mixed), prediction, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu-id", type=int, default=0)
    parser.add_argument("--dry-run", action="store_true")
    arguments = parser.parse_args()
    plan = DRY_RUN if arguments.dry_run else FULL
    try:
        select_device(-1 if arguments.dry_run else arguments.gpu_id)
    except InputError as error:
        raise SystemExit(str(error)) from None
    fix_random_seed(0)
    logging.disable_progress_bar()
    card = "Dry run on the CPU" if arguments.dry_run else torch.cuda.get_device_name()
    print(Row(f"{card}, torch {torch.__version__}", "theirs / ours", "target"))
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for row in chain(layer_rows(plan), pipeline_rows(plan, Path(folder))):
            print(row, flush=True)
            failed |= row.required and not row.met
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
