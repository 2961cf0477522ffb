"""`spacy crf tag`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_crf_ner.cli import running


def tag(
    pipeline: running.Pipeline,
    files: Annotated[list[Path] | None, typer.Argument(help="Standard input if none.")] = None,
    lines: Annotated[bool, typer.Option("--lines", help="Each line is a document.")] = False,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help="Each line is a JSON object, as in a .jsonl file.")
    ] = False,
    text_key: Annotated[str, typer.Option(help="The field that holds the text.")] = "text",
    output_key: Annotated[str, typer.Option(help="The field to add entities under.")] = "ents",
    cats_key: Annotated[str, typer.Option(help="The field to add classes under.")] = "cats",
    top: Annotated[
        int, typer.Option(min=0, help="How many classes to give, if the pipeline has classes.")
    ] = 3,
    threshold: running.Threshold = None,
    lookahead: running.Lookahead = None,
    encoding: running.Encoding = "utf-8",
    gpu_id: running.GpuId = -1,
) -> None:
    """Print JSON lines: one for each entity of running text, or for each document.

    A pipeline with classes takes each line as a document, unless --top is 0.
    """
    from spacy_crf_ner.pipeline.loading import load_pipeline, select_device
    from spacy_crf_ner.tagging.records import LineFormat, tag_lines, tag_text
    from spacy_crf_ner.tagging.sources import Source

    sources = [Source(path, encoding) for path in files or [Path("-")]]
    select_device(gpu_id)
    nlp = load_pipeline(pipeline, threshold=threshold, lookahead=lookahead)
    bad_records = 0

    def report(message: str) -> None:
        nonlocal bad_records
        bad_records += 1
        typer.echo(message, err=True)

    for source in sources:
        is_json = jsonl or source.path.suffix.lower() in (".jsonl", ".ndjson")
        layout = LineFormat(is_json, text_key, output_key, cats_key, top, threshold or 0.0).fit(nlp)
        if lines or is_json or layout.top:
            output = tag_lines(nlp, source, layout, report)
        else:
            output = tag_text(nlp, source)
        running.write_as_it_comes(output)
    if bad_records:
        typer.echo(f"Bad records left out: {bad_records:,}", err=True)
        raise typer.Exit(1)
