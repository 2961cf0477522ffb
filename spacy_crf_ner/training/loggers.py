"""Loggers for `[training.logger]`: a progress bar with time left, and TensorBoard."""

import os
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from spacy.language import Language

from spacy_crf_ner.errors import import_extra
from spacy_crf_ner.training.history import STEPS_KEY

StepInfo = dict[str, Any] | None  # spaCy passes None for a step that was not evaluated.
Hooks = tuple[Callable[[StepInfo], None], Callable[[], None]]
Logger = Callable[[Language, IO[str], IO[str]], Hooks]


class _Progress:
    """A row for each evaluation and, on a terminal, a bar below the rows."""

    def __init__(self, nlp: Language, stdout: IO[str]) -> None:
        from rich.console import Console
        from rich.progress import Progress

        training = nlp.config.interpolate()["training"]
        self._scores = [name for name, on in training["score_weights"].items() if on is not None]
        # spaCy counts steps from zero, and runs the step numbered `max_steps` too.
        self._total = training["max_steps"] + 1 if training["max_steps"] else None
        self._first_step = self._step = nlp.meta.get(STEPS_KEY, 0)
        self._started = time.monotonic()
        console = Console(file=stdout, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(console=console, transient=True, disable=not console.is_terminal)
        self._task = self._bar.add_task("Training", total=self._total, completed=self._step)
        self._print("epoch", "step", "loss", *self._scores, "elapsed", "left")
        self._bar.start()

    def log_step(self, info: StepInfo) -> None:
        self._step += 1
        self._bar.advance(self._task)
        if info is None:
            return
        elapsed = time.monotonic() - self._started
        steps_timed = self._step - self._first_step
        left = "?"
        if self._total and steps_timed > 1:
            left = _clock(elapsed / steps_timed * (self._total - self._step))
        scores = [f"{100 * (info['other_scores'].get(name) or 0):.2f}" for name in self._scores]
        loss = f"{sum(info['losses'].values()):.1f}"
        self._print(info["epoch"] + 1, self._step, loss, *scores, _clock(elapsed), left)

    def finalize(self) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def _print(self, *cells: object) -> None:
        self._bar.console.print(" ".join(f"{cell:>9}" for cell in cells))


class _EventFile:
    """TensorBoard's own writer works in a thread, where a full disk prints a traceback."""

    def __init__(self, folder: Path) -> None:
        import_extra("tensorboard", extra="tensorboard")
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._append(file_version="brain.Event:2")

    def add(self, step: int, scalars: dict[str, float]) -> None:
        values = [{"tag": tag, "simple_value": value} for tag, value in scalars.items()]
        self._append(step=step, summary={"value": values})

    def _append(self, **fields: Any) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def make_progress_logger() -> Logger:
    """Prints each evaluation with the time left, and shows a progress bar on a terminal."""

    def set_up(nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr) -> Hooks:
        progress = _Progress(nlp, stdout)
        return progress.log_step, progress.finalize

    return set_up


def make_silent_logger() -> Callable[..., Any]:
    """Shows nothing."""
    return lambda *_, **__: (lambda info: None, lambda: None)


def make_tensorboard_logger(log_dir: str) -> Logger:
    """The progress logger, and losses and dev scores written to `log_dir` for TensorBoard."""

    def set_up(nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr) -> Hooks:
        events = _EventFile(Path(log_dir))
        progress = _Progress(nlp, stdout)

        def log_step(info: StepInfo) -> None:
            progress.log_step(info)
            if info is None:
                return
            groups = {"loss": info["losses"], "dev": info["other_scores"]}
            scalars = {
                f"{group}/{name}": value
                for group, values in groups.items()
                for name, value in values.items()
                if isinstance(value, int | float)
            }
            events.add(info["step"] + 1, scalars)

        return log_step, progress.finalize

    return set_up
