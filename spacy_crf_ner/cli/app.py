"""Hangs our commands under `spacy crf`. Every `spacy` command imports this, so it stays light."""

import functools
import io
import os
import sys
from collections.abc import Callable
from typing import Any

import typer
from spacy.cli import app as spacy_app

from spacy_crf_ner.cli.audit import audit
from spacy_crf_ner.cli.convert import convert
from spacy_crf_ner.cli.distill import distill
from spacy_crf_ner.cli.evaluate import evaluate
from spacy_crf_ner.cli.importing import import_
from spacy_crf_ner.cli.quantize import quantize
from spacy_crf_ner.cli.redact import redact
from spacy_crf_ner.cli.relabel import relabel
from spacy_crf_ner.cli.restore import restore
from spacy_crf_ner.cli.suggest import suggest
from spacy_crf_ner.cli.tag import tag
from spacy_crf_ner.cli.train import train
from spacy_crf_ner.errors import InputError

_CLOSED_PIPE, _INTERRUPTED = 141, 130

app = typer.Typer(name="crf", help="Train and run CRF entity recognisers.", no_args_is_help=True)


def _flush_or_drop_output() -> None:
    """Python flushes at exit, where a closed pipe or a full disk would be reported again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _without_traceback(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Chinese labels on a Windows pipe.
        try:
            command(*args, **kwargs)
        except BrokenPipeError:
            _flush_or_drop_output()
            raise typer.Exit(_CLOSED_PIPE) from None
        except KeyboardInterrupt:
            raise typer.Exit(_INTERRUPTED) from None
        except (InputError, OSError) as error:
            _flush_or_drop_output()
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from None

    return run


app.command()(_without_traceback(convert))
app.command(context_settings={"ignore_unknown_options": True})(_without_traceback(train))
app.command()(_without_traceback(evaluate))
app.command()(_without_traceback(audit))
app.command()(_without_traceback(suggest))
app.command()(_without_traceback(relabel))
app.command()(_without_traceback(tag))
app.command()(_without_traceback(redact))
app.command()(_without_traceback(restore))
app.command("import")(_without_traceback(import_))
app.command()(_without_traceback(quantize))
app.command(context_settings={"ignore_unknown_options": True})(_without_traceback(distill))
spacy_app.add_typer(app)
