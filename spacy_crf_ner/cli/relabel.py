"""`spacy crf relabel`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_crf_ner.cli.corpus_options import parse_labels
from spacy_crf_ner.cli.running import Pipeline
from spacy_crf_ner.errors import InputError


def relabel(
    pipeline: Pipeline,
    labels: Annotated[
        str,
        typer.Option(
            help="The labels to keep, with new names, as in PERSON=PER,GPE=LOC,LOC.",
            metavar="OLD=NEW,...",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new pipeline's folder.")],
) -> None:
    """Write a copy of a pipeline with labels dropped, renamed or merged. It needs no training."""
    from spacy_crf_ner.export import relabelling
    from spacy_crf_ner.export.output_folder import pipeline_output
    from spacy_crf_ner.pipeline.loading import load_pipeline

    names, nlp = parse_labels(labels), load_pipeline(pipeline)
    if nlp.path and output.resolve().is_relative_to(nlp.path.resolve()):
        raise InputError(f"{output} holds the original pipeline. Give another --output.")
    with pipeline_output(output) as draft:
        relabelling.relabel(nlp, names)
        nlp.to_disk(draft)
    for name, own in nlp.pipe_labels.items():
        typer.echo(f"{name:<10} {', '.join(own)}")
    typer.echo(f"{'Written':<10} {output}")
