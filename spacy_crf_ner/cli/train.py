"""`spacy crf train`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_crf_ner.cli.corpus_options import with_corpus_options
from spacy_crf_ner.cli.running import GpuId
from spacy_crf_ner.cli.settings import separate_settings
from spacy_crf_ner.corpora.options import ReadOptions
from spacy_crf_ner.errors import import_extra

Output = Annotated[Path, typer.Option("--output", "-o", help="Folder for model-best.")]
Dev = Annotated[list[Path] | None, typer.Option(help="Dev corpus. By default a tenth is held out.")]
Resume = Annotated[bool, typer.Option("--resume", help="Continue an interrupted run in --output.")]


@with_corpus_options
def train(
    output: Output,
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CORPUS... [--section.key VALUE ...]",
            help="Labelled files or folders, and config settings such as --training.max_epochs 5.",
        ),
    ] = None,
    lang: Annotated[
        str | None, typer.Option("--lang", "-l", help="Language code, such as en, zh or ko.")
    ] = None,
    dev: Dev = None,
    encoder: Annotated[
        str | None,
        typer.Option(help="bilstm (the default), or a transformer's Hub name or folder."),
    ] = None,
    vectors: Annotated[
        str | None, typer.Option(help="spaCy pipeline or Hub model to take word vectors from.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", help="Pipeline to fine-tune, or whose ner to replace."),
    ] = None,
    from_scratch: Annotated[
        bool,
        typer.Option("--from-scratch", help="Do not start from the ready en, zh or ko encoder."),
    ] = False,
    balance: Annotated[
        bool, typer.Option("--balance", help="Let rare classes count as much as common ones.")
    ] = False,
    resume: Resume = False,
    gpu_id: GpuId = -1,
    *,
    options: ReadOptions,
) -> None:
    """Train on labelled corpora: entities, classes, or both on one encoder."""
    import_extra("torch", extra="train")
    from spacy_crf_ner.training import launch

    corpus, settings = separate_settings(arguments or [], "train")
    request = launch.Request(
        corpus=corpus,
        output=output,
        lang=lang,
        dev=dev or (),
        encoder=encoder or None,
        vectors=vectors or None,
        source=source,
        from_scratch=from_scratch,
        balance=balance,
        resume=resume,
        gpu_id=gpu_id,
        options=options,
        overrides=settings,
    )
    report(output, launch.train(request, typer.echo))


def report(output: Path, best: Mapping[str, Any] | None) -> None:
    if best:
        typer.echo(f"Saved {output / 'model-best'}, with a dev score of {100 * best['score']:.2f}.")
