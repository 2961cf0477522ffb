"""`spacy crf suggest`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from spacy_crf_ner.cli.corpus_options import parse_labels
from spacy_crf_ner.cli.running import GpuId, Pipeline
from spacy_crf_ner.corpora.options import ReadOptions

_MOST_SUGGESTIONS = 10_000


class Tool(StrEnum):
    LABEL_STUDIO = "label-studio"
    DOCCANO = "doccano"
    PRODIGY = "prodigy"


def suggest(
    pipeline: Pipeline,
    text: Annotated[list[Path], typer.Argument(help="Unlabelled files or folders.")],
    format: Annotated[Tool, typer.Option(help="The tool that will import the file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    count: Annotated[
        int, typer.Option(min=1, max=_MOST_SUGGESTIONS, help="How many texts to pick.")
    ] = 100,
    labelled: Annotated[
        list[Path] | None, typer.Option(help="A corpus whose texts are not to be picked again.")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(help="Guess only these, under new names.", metavar="OLD=NEW,..."),
    ] = None,
    text_key: Annotated[
        str | None, typer.Option(help="The key of the text in JSON records.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Detected if not given.")] = None,
    gpu_id: GpuId = -1,
) -> None:
    """Pick the sentences that a model is least sure of, with its guesses, for you to label."""
    from spacy_crf_ner.cli.result_files import result_files, write_objects
    from spacy_crf_ner.corpora.reading import read_corpus
    from spacy_crf_ner.export.relabelling import relabel
    from spacy_crf_ner.labelling import suggesting
    from spacy_crf_ner.labelling.tasks import make_tasks
    from spacy_crf_ner.pipeline.loading import load_pipeline, select_device

    select_device(gpu_id)
    nlp = load_pipeline(pipeline)
    if labels is not None:
        relabel(nlp, parse_labels(labels))
    lang, columns = nlp.lang or "xx", {"text": text_key} if text_key else {}
    options = ReadOptions(encoding=encoding, columns=columns, text_only=True)
    with result_files([output], [*text, *(labelled or ())]) as drafts:
        known = read_corpus(labelled, lang, ReadOptions(text_only=True)) if labelled else ()
        picked = suggesting.suggest(nlp, read_corpus(text, lang, options), count, labelled=known)
        tasks = list(make_tasks(nlp, picked, format))
        write_objects(tasks, drafts[output], seal_in="meta", as_array=format is Tool.LABEL_STUDIO)
    shortfall = " The text has no more that are new and distinct." * (len(picked) < count)
    typer.echo(f"Wrote {len(picked):,} texts to {output}.{shortfall}")
