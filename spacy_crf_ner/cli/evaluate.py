"""`spacy crf evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_crf_ner.cli.corpus_options import with_corpus_options
from spacy_crf_ner.cli.running import GpuId
from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.errors import import_extra


@with_corpus_options
def evaluate(
    pipeline: Annotated[str, typer.Argument(help="en, zh or ko, or any spaCy pipeline.")],
    corpus: Annotated[list[Path], typer.Argument(help="Labelled files or folders.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the scores to this JSON file.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page with the scores and every error.")
    ] = None,
    gpu_id: GpuId = -1,
    *,
    options: ReadOptions,
) -> None:
    """Score a pipeline's entities and categories on labelled corpora."""
    from spacy_crf_ner.cli.result_files import result_files, short_name, write_report, write_scores
    from spacy_crf_ner.corpora.reading import read_corpus
    from spacy_crf_ner.corpora.summary import Summary
    from spacy_crf_ner.evaluation.report.page import render_report
    from spacy_crf_ner.evaluation.result import evaluate as evaluate_records
    from spacy_crf_ner.evaluation.terminal import format_result
    from spacy_crf_ner.pipeline.loading import load_pipeline, select_device
    from spacy_crf_ner.training.history import read_history

    if report is not None:  # Fail before a long run, not after it.
        import_extra("jinja2", extra="train")
        import_extra("matplotlib", extra="train")
    select_device(gpu_id)
    nlp, summary = load_pipeline(pipeline), Summary()
    records = list(read_corpus(corpus, nlp.lang or "xx", options, summary))
    outputs = [path for path in (output, report) if path is not None]
    labels = None if options.labels is None else set(options.labels.values())
    with result_files(outputs, {*corpus, *(record.place.path for record in records)}) as drafts:
        typer.echo(f"{summary}\n")
        result = evaluate_records(nlp, records, labels=labels)
        if output is not None:
            write_scores(result.to_json(), drafts[output])
        if report is not None:
            history, names = read_history(nlp.meta), ", ".join(map(short_name, corpus))
            title = short_name(Path(pipeline))
            page = render_report(result, nlp, pipeline=title, corpus=names, history=history)
            write_report(page, drafts[report])
    typer.echo(format_result(result))
    if outputs:
        typer.echo(f"{'Written':<10} {', '.join(map(str, outputs))}")
