"""`spacy crf audit`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from spacy_crf_ner.cli.corpus_options import with_corpus_options
from spacy_crf_ner.cli.running import GpuId
from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.errors import InputError, import_extra


@with_corpus_options
def audit(
    corpus: Annotated[list[Path], typer.Argument(help="Labelled files or folders.")],
    lang: Annotated[str, typer.Option("--lang", "-l", help="The language, such as en, zh or ko.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The findings, as JSON lines.")],
    report: Annotated[Path | None, typer.Option(help="Also write them as an HTML page.")] = None,
    folds: Annotated[
        int, typer.Option(min=2, max=20, help="How many models are trained. Fewer is faster.")
    ] = 5,
    gpu_id: GpuId = -1,
    *,
    options: ReadOptions,
) -> None:
    """List the labels of a corpus that are most likely to be wrong. The corpus is not changed."""
    import_extra("torch", extra="train")
    from spacy_crf_ner.cli.result_files import result_files, short_name, write_objects, write_report
    from spacy_crf_ner.corpora.reading import read_corpus
    from spacy_crf_ner.corpora.summary import Summary
    from spacy_crf_ner.labelling import auditing
    from spacy_crf_ner.labelling.page import render_audit

    if options.nested:
        raise InputError("An audit judges only the outermost entities. Leave out --nested.")
    if report is not None:  # Fail before a long run, not after it.
        import_extra("jinja2", extra="train")
    summary = Summary()
    records = list(read_corpus(corpus, lang, options, summary))
    typer.echo(f"{summary}\n")
    with result_files(
        [output, report], {*corpus, *(each.place.path for each in records)}
    ) as drafts:
        findings = auditing.audit(records, lang, folds=folds, gpu_id=gpu_id, say=typer.echo)
        write_objects([each.to_json() for each in findings], drafts[output])
        if report is not None:
            names = ", ".join(map(short_name, corpus))
            page = render_audit(findings, corpus=names, texts=len(records), lang=lang)
            write_report(page, drafts[report])
    kinds = Counter(each.kind.value for each in findings).most_common()
    typer.echo(f"\n{'Findings':<10} {', '.join(f'{n:,} {kind}' for kind, n in kinds) or 'none'}")
    typer.echo(f"{'Written':<10} {', '.join(map(str, drafts))}")
